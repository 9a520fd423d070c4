/* XPathExtractor: extract text from XML with XPath. */
#include <glib.h>

#include "formats/xml_plain.h"
#include "formats/xml_select.h"
#include "millrace/text.h"
#include "stages/markup/source_text.h"

typedef struct {
    const char *expression;
    const mr_value *fields;
} extraction;

typedef struct {
    mr_str source;
    const mr_value *mapping;

    extraction *extractions;
    size_t count;
    mr_limits limits;

    mr_xpath **compiled; /* libxml2 writes to an expression as it evaluates it. */
    mr_xml_parser *parser;
    mr_xml_tree tree;
} xpath_extractor;

static const mr_option options[] = {
    {.name = "xmlField",
     .type = MR_OPT_FIELD,
     .default_value = "xml",
     .help = "Field that holds the XML. If it is malformed, that is logged and the document passes "
             "unchanged.",
     .offset = offsetof(xpath_extractor, source)},
    {.name = "fieldMapping",
     .type = MR_OPT_MAP,
     .required = true,
     .help = "Maps each XPath 1.0 expression to a list of fields, to which the text of every node "
             "that it selects is added.",
     .offset = offsetof(xpath_extractor, mapping)},
    {0},
};

static bool is_list_of_names(const mr_value *fields)
{
    for (size_t i = 0; i < mr_value_count(fields); i++) {
        if (!mr_value_is_scalar(mr_value_at(fields, i)))
            return false;
    }
    return mr_value_kind(fields) == MR_ARRAY;
}

/* libxml2 looks functions up only when it calls them, so this also tries an empty document. */
static void check_expression(mr_setup *setup, const char *expression)
{
    mr_xpath *xpath = NULL;
    mr_xml_tree empty = {0};
    mr_error err;
    mr_xml_tree_reset(&empty);
    if (mr_xpath_compile(expression, &xpath, &err) != MR_OK)
        mr_setup_error(setup, "fieldMapping", "%s", err.message);
    else if (mr_xpath_select_all(xpath, &empty, SIZE_MAX, &(mr_builder){empty.arena}, &err) !=
             MR_OK)
        mr_setup_error(setup, "fieldMapping", "'%s': %s", expression, err.message);
    mr_xpath_free(xpath);
    mr_xml_tree_clear(&empty);
}

static void prepare(void *self, mr_setup *setup)
{
    xpath_extractor *stage = self;
    mr_arena *arena = mr_setup_arena(setup);
    xmlInitParser();
    stage->limits = *mr_setup_limits(setup);
    stage->count = mr_value_member_count(stage->mapping);
    stage->extractions = mr_arena_alloc(arena, stage->count * sizeof(extraction));
    for (size_t i = 0; i < stage->count; i++) {
        const char *expression = mr_arena_copy(arena, mr_value_member_name(stage->mapping, i)).ptr;
        const mr_value *fields = mr_value_member_at(stage->mapping, i);
        stage->extractions[i] = (extraction){expression, fields};
        check_expression(setup, expression);
        if (!is_list_of_names(fields)) {
            mr_setup_error(setup, "fieldMapping",
                           "'%s' must map to a list of fields, such as [title]", expression);
            continue;
        }
        for (size_t j = 0; j < mr_value_count(fields); j++)
            mr_check_destination(setup, "fieldMapping",
                                 mr_value_text(mr_value_at(fields, j), arena));
    }
}

static mr_status stop(void *self, mr_error *err)
{
    xpath_extractor *stage = self;
    for (size_t i = 0; i < stage->count; i++)
        mr_xpath_free(stage->compiled[i]);
    g_free((void *)stage->compiled);
    mr_xml_parser_free(stage->parser);
    mr_xml_tree_clear(&stage->tree);
    return MR_OK;
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    xpath_extractor *stage = self;
    stage->compiled = g_new0(mr_xpath *, stage->count);
    mr_status status =
        mr_xml_parser_new(MR_STR_NONE, (size_t)stage->limits.max_depth, &stage->parser, err);
    for (size_t i = 0; i < stage->count && status == MR_OK; i++)
        status = mr_xpath_compile(stage->extractions[i].expression, &stage->compiled[i], err);
    if (status != MR_OK)
        stop(self, err);
    return status;
}

static mr_status extract(xpath_extractor *stage, size_t index, mr_doc *doc, mr_error *err)
{
    const extraction *wanted = &stage->extractions[index];
    mr_builder found = {mr_doc_arena(doc)};
    if (mr_xpath_select_all(stage->compiled[index], &stage->tree,
                            (size_t)stage->limits.max_record_bytes, &found, err) != MR_OK)
        return mr_error_prefix(err, "field '%s': '%s'", stage->source.ptr, wanted->expression);
    const mr_value *texts = mr_builder_array(&found);
    for (size_t i = 0; i < mr_value_count(wanted->fields); i++) {
        mr_str field = mr_value_text(mr_value_at(wanted->fields, i), mr_doc_arena(doc));
        MR_TRY(mr_doc_update(doc, field, MR_UPDATE_APPEND, texts, err));
    }
    return MR_OK;
}

static mr_status parse(xpath_extractor *stage, mr_str text, mr_error *err)
{
    mr_xml_tree_reset(&stage->tree);
    if (mr_xml_read_plain(text, (size_t)stage->limits.max_depth, &stage->tree))
        return MR_OK;
    mr_xml_tree_reset(&stage->tree);
    return mr_xml_parse_document(stage->parser, text, &mr_xml_tree_events, &stage->tree, err);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    xpath_extractor *stage = self;
    mr_str text = mr_doc_text(doc, stage->source);
    if (!text.ptr)
        return MR_OK;
    if (parse(stage, mr_text_trim(mr_without_byte_order_mark(text)), err) != MR_OK) {
        mr_error_prefix(err, "field '%s'", stage->source.ptr);
        if (mr_xml_parser_met_limit(stage->parser))
            return err->status;
        mr_log(MR_LOG_ERROR, "XPathExtractor", "Nothing was extracted from %s", err->message);
        return MR_OK;
    }
    for (size_t i = 0; i < stage->count; i++)
        MR_TRY(extract(stage, i, doc, err));
    return MR_OK;
}

const mr_stage_def mr_stage_xpath_extractor = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "XPathExtractor",
            .summary = "Extract text from XML with XPath. Names match as written, prefix and all.",
            .example = "fieldMapping {\"/book/title\": [title], \"//author/@name\": [authors]}",
            .options = options,
            .size = sizeof(xpath_extractor),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
