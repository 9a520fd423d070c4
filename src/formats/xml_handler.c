/* XMLFileHandler: a document from each element at one path of a file. */
#include "formats/xml_handler.h"

#include "formats/xml_framer.h"
#include "formats/xml_select.h"

typedef struct {
    const mr_xml_handler *handler;
    char *doctype;
    char *id_stem;
    char *stem_problem; /* Why there is no `id_stem`. */
} xml_file;

/* One worker's, for one file. */
typedef struct {
    mr_xml_parser *parser;
    mr_xpath *xpath;
    mr_buf id;
} xml_reader;

const mr_option mr_xml_options[] = {
    {.name = "xmlRootPath",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "The path of the elements that become documents, such as /catalog/book. It is not "
             "XPath: names, prefixes included, match as written.",
     .offset = offsetof(mr_xml_handler, record_path)},
    {.name = "xmlIdPath",
     .type = MR_OPT_STRING,
     .help = "The path of the element whose text is the id, such as /catalog/book/isbn.",
     .offset = offsetof(mr_xml_handler, id_path)},
    {.name = "xpathIdPath",
     .type = MR_OPT_STRING,
     .help = "In place of xmlIdPath: XPath 1.0 that gives the id, starting from the document's "
             "element, such as @isbn.",
     .offset = offsetof(mr_xml_handler, id_xpath)},
    {.name = "outputField",
     .type = MR_OPT_FIELD,
     .default_value = "xml",
     .help = "The field that gets the element's source text.",
     .offset = offsetof(mr_xml_handler, output_field)},
    {.name = "skipEmptyId",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help =
         "Drop an element whose id is empty. Otherwise its id is the file's name and its number.",
     .offset = offsetof(mr_xml_handler, skip_empty_id)},
    MR_ENCODING_OPTION(offsetof(mr_xml_handler, encoding)),
    {0},
};

static bool check_literal_path(mr_setup *setup, const char *key, mr_str path, const char *advice)
{
    bool is_literal = path.len > 1 && path.ptr[0] == '/' && path.ptr[path.len - 1] != '/' &&
                      !strstr(path.ptr, "//") && !strpbrk(path.ptr, "@*[( ");
    if (!is_literal)
        mr_setup_error(
            setup, key,
            "'%s' must be a plain path of element names from the root, such as /catalog/book%s",
            key, advice);
    return is_literal;
}

static void prepare_id_path(mr_xml_handler *handler, mr_setup *setup)
{
    mr_str root = handler->record_path;
    mr_str path = handler->id_path;
    if (!mr_str_starts_with(path, root) || (path.len > root.len && path.ptr[root.len] != '/')) {
        mr_setup_error(setup, "xmlIdPath", "'xmlIdPath' must lie within xmlRootPath, as in %s/id",
                       root.ptr);
        return;
    }
    mr_str *steps = mr_arena_alloc(mr_setup_arena(setup), path.len * sizeof *steps);
    handler->id_steps.items = steps;
    for (const char *slash = path.ptr + (strrchr(root.ptr, '/') - root.ptr); *slash;) {
        const char *name = slash + 1;
        slash = strchrnul(name, '/');
        steps[handler->id_steps.count++] = mr_str_between(name, slash);
    }
}

static void prepare(void *self, mr_setup *setup)
{
    mr_xml_handler *handler = self;
    xmlInitParser();
    handler->limits = *mr_setup_limits(setup);
    handler->id_prefix = mr_setup_id_prefix(setup);
    mr_setup_encoding(setup, handler->encoding.ptr);
    if (mr_field_is_reserved(handler->output_field))
        mr_setup_error(setup, "outputField", "field '%s' is reserved", handler->output_field.ptr);

    bool has_root = check_literal_path(setup, "xmlRootPath", handler->record_path, "");
    mr_xpath *xpath = NULL;
    mr_error err;
    if (!handler->id_path.ptr == !handler->id_xpath.ptr)
        mr_setup_error(setup, NULL, "give exactly one of 'xmlIdPath' and 'xpathIdPath'");
    else if (handler->id_xpath.ptr &&
             mr_xpath_compile(handler->id_xpath.ptr, &xpath, &err) != MR_OK)
        mr_setup_error(setup, "xpathIdPath", "%s", err.message);
    else if (handler->id_path.ptr &&
             check_literal_path(setup, "xmlIdPath", handler->id_path,
                                "/isbn; for an attribute, use xpathIdPath: \"@name\"") &&
             has_root)
        prepare_id_path(handler, setup);
    mr_xpath_free(xpath);
}

static void free_reader(void *local)
{
    xml_reader *reader = local;
    mr_xml_parser_free(reader->parser);
    mr_xpath_free(reader->xpath);
    mr_buf_free(&reader->id);
    free(reader);
}

static mr_status open_reader(const xml_file *file, void **local, mr_error *err)
{
    const mr_xml_handler *handler = file->handler;
    xml_reader *reader = mr_alloc_apart(sizeof *reader);
    mr_status status = mr_xml_parser_new(mr_str_from(file->doctype),
                                         (size_t)handler->limits.max_depth, &reader->parser, err);
    if (status == MR_OK && handler->id_xpath.ptr)
        status = mr_xpath_compile(handler->id_xpath.ptr, &reader->xpath, err);
    if (status == MR_OK)
        *local = reader;
    else
        free_reader(reader);
    return status;
}

static mr_status decode_record(const void *state, void **local, const mr_record *record,
                               mr_publisher *publisher, mr_error *err)
{
    const xml_file *file = state;
    const mr_xml_handler *handler = file->handler;
    MR_TRY(mr_encoding_check(handler->encoding.ptr, record->bytes, err));
    if (!*local)
        MR_TRY(open_reader(file, local, err));
    xml_reader *reader = *local;
    reader->id.len = 0;
    MR_TRY(reader->xpath
               ? mr_xml_select_xpath(reader->parser, record, reader->xpath, &reader->id, err)
               : mr_xml_select_path(reader->parser, record, handler->id_steps, &reader->id, err));

    bool is_skipped = reader->id.len == 0 && handler->skip_empty_id;
    if (reader->id.len == 0 && !file->id_stem && !is_skipped)
        return mr_fail(err, MR_ERR_DOCUMENT, "%s", file->stem_problem);
    if (reader->id.len == 0)
        mr_buf_printf(&reader->id, "%s-%" G_GUINT64_FORMAT, file->id_stem ? file->id_stem : "",
                      record->number);

    mr_arena *arena = mr_publisher_arena(publisher);
    mr_doc *doc =
        mr_doc_new(arena, mr_arena_concat(arena, handler->id_prefix, mr_buf_str(&reader->id)));
    MR_TRY(mr_doc_set_text(doc, handler->output_field, record->bytes, err));
    if (is_skipped)
        mr_doc_drop(doc);
    return mr_publish(publisher, doc, err);
}

static void free_file(void *state)
{
    xml_file *file = state;
    g_free(file->doctype);
    g_free(file->id_stem);
    g_free(file->stem_problem);
    g_free(file);
}

static const mr_decoder record_decoder = {decode_record, free_reader, free_file};

/* At the first record, when the DOCTYPE is known. If that is invalid, it fails the file once. */
static mr_status open_source(const mr_xml_handler *handler, const mr_xml_framer *framer,
                             mr_publisher *publisher, mr_source **source, mr_error *err)
{
    mr_xml_parser *trial = NULL;
    if (framer->doctype.len)
        MR_TRY(mr_xml_parser_new(mr_buf_str(&framer->doctype), 1, &trial, err));
    mr_xml_parser_free(trial);

    xml_file *file = g_new(xml_file, 1);
    *file = (xml_file){handler, g_strndup(framer->doctype.data, framer->doctype.len)};
    const char *stem;
    if (mr_input_id_stem(framer->input, "xmlIdPath", &stem, err) == MR_OK)
        file->id_stem = g_strdup(stem);
    else
        file->stem_problem = g_strdup(err->message);
    *source = mr_source_open(publisher, mr_input_name(framer->input), &record_decoder, file);
    return MR_OK;
}

static mr_status publish_records(const mr_xml_handler *handler, mr_xml_framer *framer,
                                 mr_publisher *publisher, mr_source **source, mr_error *err)
{
    const char *name = mr_input_name(framer->input);
    for (uint64_t number = 1;; number++) {
        mr_xml_frame frame;
        mr_record record;
        mr_status status = mr_xml_next_record(framer, &frame, &record, err);
        if (status != MR_OK)
            return status == MR_ERR_DOCUMENT
                       ? mr_publish_failure(publisher, name, &record, err, err)
                       : status;
        if (frame == MR_XML_END && number == 1 && framer->near_miss.len)
            mr_log(MR_LOG_WARN, "XMLFileHandler",
                   "%s has no element at xmlRootPath %s; it has %.*s.", name,
                   handler->record_path.ptr, MR_STR_ARG(mr_buf_str(&framer->near_miss)));
        if (frame == MR_XML_END)
            return MR_OK;
        if (!*source)
            MR_TRY(open_source(handler, framer, publisher, source, err));
        record.number = number;
        if (frame == MR_XML_TOO_LONG)
            mr_fail_too_long(&handler->limits, err);
        MR_TRY(frame == MR_XML_RECORD ? mr_publish_record(publisher, *source, &record, err)
                                      : mr_publish_failure(publisher, name, &record, err, err));
    }
}

static mr_status read_xml(const void *self, mr_input *input, mr_publisher *publisher, mr_error *err)
{
    const mr_xml_handler *handler = self;
    MR_TRY(mr_input_start_text(input, handler->encoding.ptr, err));
    mr_xml_framer framer = {input, handler->record_path, &handler->limits, .line = 1};
    mr_source *source = NULL;
    mr_status status = publish_records(handler, &framer, publisher, &source, err);
    mr_source_close(source);
    mr_xml_framer_clear(&framer);
    return status;
}

const mr_handler_def mr_handler_xml = {
    .component =
        {
            MR_HANDLER_ABI,
            .name = "XMLFileHandler",
            .summary =
                "Make a document from the source text of each element at one path of an XML file.",
            .example = "xmlRootPath: \"/catalog/book\", xpathIdPath: \"@isbn\"",
            .options = mr_xml_options,
            .size = sizeof(mr_xml_handler),
            .prepare = prepare,
        },
    .extensions = (const char *const[]){"xml", NULL},
    .read = read_xml,
};
