/* XML files: all their text, unless they are office documents saved as one file. */
#include "extract/charset.h"
#include "extract/markup.h"

static const mr_markup_rule dublin_core[] = {
    {"title", MR_WORDS | MR_APART, "dc:title"},
    {"creator", MR_WORDS | MR_APART, "dc:creator"},
    {"subject", MR_WORDS | MR_APART, "dc:subject"},
    {"description", MR_WORDS | MR_APART, "dc:description"},
    {"publisher", MR_WORDS | MR_APART, "dc:publisher"},
    {"language", MR_WORDS | MR_APART, "dc:language"},
    {"date", MR_WORDS | MR_APART | MR_DATE, "dcterms:created"},
    {0},
};

typedef struct {
    mr_markup markup; /* First, so that its events take this for it. */
    const char *type;
} xml_file;

static void choose_by_root(xml_file *file, const xmlChar *prefix, const xmlChar *name, mr_str type)
{
    mr_extraction *job = file->markup.job;
    if (xmlStrEqual(name, BAD_CAST "document") && mr_str_starts_with(type, MR_STR(OPEN_DOCUMENT))) {
        file->markup = (mr_markup){job, mr_open_document_text_rules};
        size_t length = strlen(OPEN_DOCUMENT);
        file->type = mr_arena_printf(job->arena, OPEN_DOCUMENT "flat.%.*s",
                                     (int)(type.len - length), type.ptr + length)
                         .ptr;
    } else if (xmlStrEqual(name, BAD_CAST "wordDocument") ||
               (xmlStrEqual(prefix, BAD_CAST "pkg") && xmlStrEqual(name, BAD_CAST "package"))) {
        file->markup = (mr_markup){job, mr_office_text_rules};
        file->type = prefix && *prefix == 'p' ? "application/vnd.ms-word2006ml"
                                              : "application/vnd.ms-wordml";
    } else {
        file->type = xmlStrEqual(name, BAD_CAST "svg") ? "image/svg+xml" : "application/xml";
    }
}

static void on_start(void *data, const xmlChar *prefix, const xmlChar *name, int count,
                     const xmlChar **attributes)
{
    xml_file *file = data;
    if (!file->type)
        choose_by_root(file, prefix, name, mr_xml_attribute(count, attributes, "mimetype"));
    mr_markup_events.start(data, prefix, name, count, attributes);
}

mr_status mr_read_xml(mr_extraction *job, const mr_file *file, mr_error *err)
{
    mr_str text;
    const char *charset = mr_charset_choose(job, file->bytes, mr_charset_of_xml(job, file->bytes));
    MR_TRY(mr_charset_decode(job, file->bytes, charset, &text, err));
    size_t before = job->text.len;
    xml_file self = {{job, dublin_core, MR_WORDS | MR_APART, "dc"}};
    mr_xml_events events = {on_start, mr_markup_events.end, mr_markup_events.text};
    mr_status status = mr_xml_parse_document(job->xml, text, &events, &self, err);
    mr_markup_free(&self.markup);
    mr_end_block(job);
    if (status == MR_OK && self.markup.rules == mr_open_document_text_rules) {
        mr_markup properties = {job, mr_open_document_property_rules};
        status = mr_xml_parse_document(job->xml, text, &mr_markup_events, &properties, err);
        mr_markup_free(&properties);
    }
    if (status == MR_OK && !mr_extract_accept(job, self.type))
        job->text.len = before;
    return status;
}
