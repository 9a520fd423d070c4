/* XMP, which is where PDF 2.0 keeps its metadata. */
#include "extract/extract.h"

typedef struct {
    mr_extraction *job;
    const char *name; /* That of the property being read, or NULL. */
    size_t depth, property_depth;
    mr_buf value;
} reader;

static void on_start(void *data, const xmlChar *prefix, const xmlChar *name, int count,
                     const xmlChar **attributes)
{
    static const char *const names[][3] = {{"dc", "title", "dc:title"},
                                           {"dc", "creator", "dc:creator"},
                                           {"dc", "description", "dc:description"},
                                           {"xmp", "CreateDate", "dcterms:created"}};
    reader *self = data;
    self->depth++;
    self->value.len = 0;
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        if (xmlStrEqual(prefix, BAD_CAST names[i][0]) && xmlStrEqual(name, BAD_CAST names[i][1]) &&
            !mr_has_metadata(self->job, names[i][2])) {
            self->name = names[i][2];
            self->property_depth = self->depth;
        }
    }
}

/* Authors are a list. Other values are the same text in several languages, of which one will do. */
static void on_end(void *data)
{
    reader *self = data;
    if (self->name &&
        (g_str_equal(self->name, "dc:creator") || !mr_has_metadata(self->job, self->name)))
        (g_str_has_prefix(self->name, "dcterms") ? mr_put_date : mr_put_metadata)(
            self->job, self->name, mr_buf_str(&self->value));
    self->value.len = 0;
    if (self->depth-- == self->property_depth)
        self->name = NULL;
}

static void on_text(void *data, mr_str text)
{
    mr_buf_append(&((reader *)data)->value, text);
}

void mr_put_xmp(mr_extraction *job, mr_str packet)
{
    static const mr_xml_events events = {on_start, on_end, on_text};
    reader self = {job};
    mr_error ignored; /* What comes before a fault is kept. */
    mr_xml_parse_document(job->xml, (mr_str){packet.ptr, mr_utf8_valid_prefix(packet)}, &events,
                          &self, &ignored);
    mr_buf_free(&self.value);
}
