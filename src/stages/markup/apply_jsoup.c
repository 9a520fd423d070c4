/* ApplyJSoup: extract text, attributes and markup from HTML with CSS selectors. */
#include "formats/html/charset.h"
#include "formats/html/content.h"
#include "formats/html/selector.h"
#include "millrace/store.h"
#include "millrace/text.h"
#include "stages/markup/source_text.h"

typedef struct {
    mr_str field;
    const mr_selector *selector;
    mr_html_reader *read; /* NULL for an attribute. */
    mr_str attribute;
} extraction;

typedef struct {
    mr_str path_field;
    mr_str bytes_field;
    mr_str string_field;
    mr_str charset;
    const mr_value *destinations;

    mr_str source; /* Whichever of the three fields was given. */
    extraction *extractions;
    size_t count;
    mr_limits limits;
    const mr_stores *stores;
    mr_cancel *cancel;

    mr_html_parser *parser;
    mr_arena *scratch;
    mr_buf buffer;
} apply_jsoup;

static const mr_option options[] = {
    {.name = "stringField",
     .type = MR_OPT_FIELD,
     .help = "Field that holds the HTML as text. Give this, byteArrayField or filePathField.",
     .offset = offsetof(apply_jsoup, string_field)},
    {.name = "byteArrayField",
     .type = MR_OPT_FIELD,
     .help = "Field that holds the HTML as bytes or base64.",
     .offset = offsetof(apply_jsoup, bytes_field)},
    {.name = "filePathField",
     .type = MR_OPT_FIELD,
     .help = "Field that holds the path or URI of an HTML file.",
     .offset = offsetof(apply_jsoup, path_field)},
    {.name = "charset",
     .type = MR_OPT_STRING,
     .help = "Encoding of bytes or a file that has no byte-order mark. The default is the one that "
             "the page's meta tag declares, else UTF-8.",
     .offset = offsetof(apply_jsoup, charset)},
    {.name = "destinationFields",
     .type = MR_OPT_MAP,
     .required = true,
     .help = "Maps each field to write to {selector, type, attribute}. The type is text, html, "
             "outerHtml or attribute; the last needs the attribute's name, and abs:href gives "
             "href as an absolute URL. A field is left alone when nothing matches.",
     .offset = offsetof(apply_jsoup, destinations)},
    {0},
};

static mr_str setting(mr_setup *setup, const mr_value *entry, const char *key)
{
    mr_arena *arena = mr_setup_arena(setup);
    mr_str text = mr_value_text(mr_value_member(entry, mr_str_from(key)), arena);
    return text.ptr ? mr_arena_copy(arena, text) : text;
}

/* Returns whether the entry can give results. */
static bool prepare_extraction(mr_setup *setup, const mr_value *entry, extraction *wanted)
{
    static const struct {
        const char *type;
        mr_html_reader *read;
    } types[] = {{"text", mr_html_text},
                 {"html", mr_html_inner},
                 {"outerHtml", mr_html_outer},
                 {"attribute", NULL}};
    const char *key = "destinationFields";
    mr_str type = setting(setup, entry, "type");
    mr_str selector = setting(setup, entry, "selector");
    mr_error err;
    mr_check_destination(setup, key, wanted->field);
    if (!type.ptr || !selector.ptr) {
        mr_setup_error(setup, key, "'%.*s' needs a 'type' and a 'selector'",
                       MR_STR_ARG(wanted->field));
        return false;
    }
    if (mr_selector_compile(setup, selector.ptr, &wanted->selector, &err) != MR_OK)
        mr_setup_error(setup, key, "'%.*s': %s", MR_STR_ARG(wanted->field), err.message);
    wanted->attribute = setting(setup, entry, "attribute");
    for (size_t i = 0; i < MR_COUNT(types); i++) {
        if (strcmp(type.ptr, types[i].type) != 0)
            continue;
        wanted->read = types[i].read;
        if (!wanted->read && !wanted->attribute.ptr)
            mr_setup_error(setup, key, "'%.*s' needs an 'attribute'", MR_STR_ARG(wanted->field));
        return true;
    }
    mr_setup_warn(
        setup, key,
        "'%.*s' is never written: its type '%s' is not text, attribute, html or outerHtml",
        MR_STR_ARG(wanted->field), type.ptr);
    return false;
}

static void prepare(void *self, mr_setup *setup)
{
    apply_jsoup *stage = self;
    stage->limits = *mr_setup_limits(setup);
    stage->stores = mr_setup_stores(setup);
    if (!!stage->path_field.ptr + !!stage->bytes_field.ptr + !!stage->string_field.ptr != 1)
        mr_setup_error(setup, NULL,
                       "give exactly one of 'filePathField', 'byteArrayField' and 'stringField'");
    stage->source = stage->path_field.ptr    ? stage->path_field
                    : stage->bytes_field.ptr ? stage->bytes_field
                                             : stage->string_field;
    if (stage->charset.ptr && !mr_html_charset_is_known(stage->charset.ptr))
        mr_setup_error(setup, "charset", "unknown charset '%s'", stage->charset.ptr);

    size_t entries = mr_value_member_count(stage->destinations);
    stage->extractions = mr_arena_zero(mr_setup_arena(setup), entries * sizeof(extraction));
    for (size_t i = 0; i < entries; i++) {
        extraction *wanted = &stage->extractions[stage->count];
        wanted->field = mr_value_member_name(stage->destinations, i);
        stage->count +=
            prepare_extraction(setup, mr_value_member_at(stage->destinations, i), wanted);
    }
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    apply_jsoup *stage = self;
    MR_TRY(mr_html_parser_new((size_t)stage->limits.max_depth, &stage->parser, err));
    stage->scratch = mr_arena_new();
    stage->cancel = mr_run_cancel(run);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    apply_jsoup *stage = self;
    mr_html_parser_free(stage->parser);
    mr_arena_free(stage->scratch);
    mr_buf_free(&stage->buffer);
    return MR_OK;
}

static mr_status read_file(apply_jsoup *stage, const char *path, mr_str *bytes, mr_error *err)
{
    mr_store_call call = {stage->cancel, stage->scratch};
    mr_stream stream;
    uint64_t size;
    MR_TRY(mr_stores_open(stage->stores, &call, mr_str_from(path), &stream, &size, err));
    mr_input *input = mr_input_from_stream(&(mr_origin){path}, &stream);
    mr_status status = mr_input_read_all(input, size, &stage->limits, bytes, err);
    if (status == MR_OK)
        *bytes = mr_arena_copy(stage->scratch, *bytes);
    mr_input_close(input);
    return status;
}

static mr_status read_source(apply_jsoup *stage, const mr_value *value, mr_str *text, mr_error *err)
{
    mr_str bytes = MR_STR_NONE;
    if (stage->bytes_field.ptr) {
        MR_TRY(mr_source_bytes(value, stage->scratch, &bytes, err));
    } else {
        *text = mr_value_text(value, stage->scratch);
        if (stage->string_field.ptr)
            return MR_OK;
        if (memchr(text->ptr, '\0', text->len))
            return mr_fail(err, MR_ERR_DOCUMENT, "a path cannot hold a NUL character");
        if (read_file(stage, mr_arena_copy(stage->scratch, *text).ptr, &bytes, err) != MR_OK)
            return mr_error_prefix(err, "file '%s'", mr_text_excerpt(*text).text);
    }
    return mr_html_decode(stage->parser, stage->scratch, bytes, stage->charset.ptr, text, err);
}

/* Absent when the element has nothing to give. */
static mr_str result_of(const extraction *wanted, const mr_html_page *page,
                        const mr_html_node *element)
{
    if (!wanted->read)
        return mr_html_read_attribute(element, wanted->attribute, page->base, page->buffer);
    if (wanted->read == mr_html_text && !mr_html_has_text(element))
        return MR_STR_NONE;
    return wanted->read(element, page->buffer);
}

static mr_status extract(const apply_jsoup *stage, const extraction *wanted,
                         const mr_html_page *page, mr_doc *doc, mr_error *err)
{
    const bool *matched;
    MR_TRY(mr_selector_match(wanted->selector, page, &matched, err));
    mr_builder results = {mr_doc_arena(doc)};
    size_t size = 0; /* Nested matches repeat their content, so it can far exceed the page's. */
    for (size_t i = 0; i < page->tree.count; i++) {
        mr_str result = matched[i] ? result_of(wanted, page, &page->tree.nodes[i]) : MR_STR_NONE;
        if (!result.ptr)
            continue;
        size += result.len;
        if (size > (size_t)stage->limits.max_record_bytes)
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the results for '%.*s' are larger than limits.maxRecordBytes",
                           MR_STR_ARG(wanted->field));
        mr_builder_add_text(&results, mr_arena_copy(results.arena, result));
    }
    return mr_doc_update(doc, wanted->field, MR_UPDATE_OVERWRITE, mr_builder_array(&results), err);
}

static mr_status extract_all(apply_jsoup *stage, const mr_value *value, mr_doc *doc, mr_error *err)
{
    mr_html_page page = {.arena = stage->scratch, .buffer = &stage->buffer};
    mr_str text = MR_STR("");
    MR_TRY(read_source(stage, value, &text, err));
    MR_TRY(mr_html_parse(stage->parser, mr_without_byte_order_mark(text), &page.tree, err));
    page.base = mr_html_base(&page.tree);
    for (size_t i = 0; i < stage->count; i++)
        MR_TRY(extract(stage, &stage->extractions[i], &page, doc, err));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    apply_jsoup *stage = self;
    const mr_value *value = mr_doc_first(doc, stage->source);
    if (!value)
        return MR_OK;
    mr_status status = extract_all(stage, value, doc, err);
    mr_arena_reset(stage->scratch);
    return status == MR_OK ? MR_OK : mr_error_prefix(err, "field '%s'", stage->source.ptr);
}

const mr_stage_def mr_stage_apply_jsoup = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ApplyJSoup",
            .summary = "Extract text, attributes or markup from HTML with CSS selectors.",
            .example = "stringField: html, destinationFields {title {type: text, selector: h1}, "
                       "links {type: attribute, selector: \"a[href]\", attribute: href}}",
            .options = options,
            .size = sizeof(apply_jsoup),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
