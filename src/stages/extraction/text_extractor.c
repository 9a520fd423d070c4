/* TextExtractor: the text and metadata of a file, whatever its format. */
#include <unistd.h>

#include "millrace/text.h"
#include "stages/extraction/extractor.h"
#include "stages/extraction/protocol.h"
#include "stages/extraction/tika_config.h"
#include "stages/files/file_field.h"

typedef struct {
    bool enabled;
    int64_t pool_size;
    mr_str_list jvm_arguments;
    int64_t pulse;
} fork_settings;

typedef struct {
    mr_file_fields fields;
    mr_str text_field;
    mr_str prefix;
    mr_str names_field;
    mr_field_filter filter;
    int64_t text_limit;
    mr_str_map hints;
    mr_str tika_config;
    mr_str fetcher_class;
    fork_settings fork;
    mr_extractor extractor;
} text_extractor;

#define UNUSED "Accepted for Lucille's configs; it has no effect."

static const mr_option fork_options[] = {
    {.name = "enabled",
     .type = MR_OPT_BOOL,
     .tuning = true,
     .help = UNUSED,
     .offset = offsetof(fork_settings, enabled)},
    {.name = "poolSize",
     .type = MR_OPT_INT,
     .tuning = true,
     .help = UNUSED,
     .offset = offsetof(fork_settings, pool_size)},
    {.name = "jvmArgs",
     .type = MR_OPT_STRING_LIST,
     .tuning = true,
     .help = UNUSED,
     .offset = offsetof(fork_settings, jvm_arguments)},
    {.name = "serverPulseMillis",
     .type = MR_OPT_INT,
     .tuning = true,
     .help = UNUSED,
     .offset = offsetof(fork_settings, pulse)},
    {0},
};

static const mr_option options[] = {
    {.name = "filePathField",
     .type = MR_OPT_FIELD,
     .help = "Field that holds the file's location. Give this or byteArrayField. Documents without "
             "it pass unchanged.",
     .offset = offsetof(text_extractor, fields.path_field)},
    {.name = "byteArrayField",
     .type = MR_OPT_FIELD,
     .help = "Field that holds the file's bytes, or their base64.",
     .offset = offsetof(text_extractor, fields.content_field)},
    {.name = "textField",
     .type = MR_OPT_FIELD,
     .default_value = "text",
     .help = "Field that the text is added to.",
     .offset = offsetof(text_extractor, text_field)},
    {.name = "metadataPrefix",
     .type = MR_OPT_STRING,
     .default_value = "tika",
     .help = "Put before each metadata name, with an underscore unless it is empty.",
     .offset = offsetof(text_extractor, prefix)},
    {.name = "fieldNamesField",
     .type = MR_OPT_FIELD,
     .help = "Field that the names of the metadata fields are added to.",
     .offset = offsetof(text_extractor, names_field)},
    {.name = "whitelist",
     .type = MR_OPT_STRING_LIST,
     .help = "The only metadata to keep, by names without the prefix, such as `dc_title`.",
     .offset = offsetof(text_extractor, filter.whitelist)},
    {.name = "blacklist",
     .type = MR_OPT_STRING_LIST,
     .help = "Metadata to leave out, by the same names.",
     .offset = offsetof(text_extractor, filter.blacklist)},
    {.name = "textContentLimit",
     .type = MR_OPT_INT,
     .default_value = "-1",
     .min = "-1",
     .max = "2147483647",
     .help = "Most characters of text to keep; -1 keeps all.",
     .offset = offsetof(text_extractor, text_limit)},
    {.name = "parseTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "2m",
     .min = "1",
     .tuning = true,
     .help = "A file that takes longer to parse fails.",
     .offset = offsetof(text_extractor, extractor.time_limit)},
    {.name = "memoryLimit",
     .type = MR_OPT_SIZE,
     .default_value = "2GiB",
     .min = "32MiB",
     .tuning = true,
     .help = "Most memory for each parser process. A file that needs more fails, as does one that "
             "is larger than a quarter of this.",
     .offset = offsetof(text_extractor, extractor.memory_limit)},
    {.name = "metadataFields",
     .type = MR_OPT_STRING_MAP,
     .help = "Metadata names, each with the field that supplies it. `resourceName` and "
             "`Content-Type` are hints to the format.",
     .offset = offsetof(text_extractor, hints)},
    {.name = "tikaConfigPath",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help =
         "A Tika config file. The types that it excludes, or gives to EmptyParser, have no text.",
     .offset = offsetof(text_extractor, tika_config)},
    {.name = "fork",
     .type = MR_OPT_OBJECT,
     .options = fork_options,
     .help = "Lucille's child processes. Here every worker has one.",
     .offset = offsetof(text_extractor, fork)},
    {.name = "fetcherClass",
     .type = MR_OPT_STRING,
     .help = "A Java class, which cannot be used here.",
     .offset = offsetof(text_extractor, fetcher_class)},
    {0},
};

static void free_arguments(void *arguments)
{
    g_ptr_array_unref(arguments);
}

static void prepare_arguments(text_extractor *stage, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    const mr_limits *limits = mr_setup_limits(setup);
    const char *program = mr_module_file(arena, MR_EXTRACT_PROGRAM);
    if (access(program, X_OK) != 0)
        mr_setup_error(setup, NULL,
                       "%s is missing: the `modules` folder belongs beside the program", program);
    /* A UTF-16 unit takes at most three bytes. */
    int64_t numbers[] = {stage->text_limit < 0 ? -1 : 3 * stage->text_limit + 4,
                         MIN(limits->max_record_bytes, INT32_MAX), limits->max_depth,
                         stage->extractor.memory_limit};
    GPtrArray *arguments = g_ptr_array_new();
    mr_setup_defer(setup, free_arguments, arguments);
    g_ptr_array_add(arguments, (void *)program);
    g_ptr_array_add(arguments, MR_VERSION);
    for (size_t i = 0; i < MR_COUNT(numbers); i++)
        g_ptr_array_add(arguments,
                        (void *)mr_arena_printf(arena, "%" G_GINT64_FORMAT, numbers[i]).ptr);
    if (stage->tika_config.ptr)
        mr_tika_config_read(setup, "tikaConfigPath", stage->tika_config, arguments);
    g_ptr_array_add(arguments, NULL);
    stage->extractor.arguments = (const char *const *)arguments->pdata;
    stage->extractor.reply_limit = (size_t)MAX(limits->max_record_bytes, 1 << 20);
}

static void prepare(void *self, mr_setup *setup)
{
    text_extractor *stage = self;
    if (!stage->fields.path_field.ptr == !stage->fields.content_field.ptr)
        mr_setup_error(setup, NULL, "give exactly one of filePathField and byteArrayField");
    if (stage->fetcher_class.ptr)
        mr_setup_error(setup, "fetcherClass",
                       "a Java class cannot be loaded; fetch the file in an earlier stage and give "
                       "byteArrayField");
    if (stage->prefix.len)
        stage->prefix = mr_arena_concat(mr_setup_arena(setup), stage->prefix, MR_STR("_"));
    stage->fields.stores = mr_setup_stores(setup);
    prepare_arguments(stage, setup);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    text_extractor *stage = self;
    stage->extractor.cancel = stage->fields.cancel = mr_run_cancel(run);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    mr_extractor_stop(&((text_extractor *)self)->extractor);
    return MR_OK;
}

static mr_str clean_name(mr_arena *arena, mr_str name)
{
    mr_str clean = mr_arena_copy(arena, mr_text_lower(arena, mr_text_trim(name)));
    g_strdelimit((char *)clean.ptr, " -:", '_');
    return clean;
}

static mr_str hint(const text_extractor *stage, mr_doc *doc, mr_str name)
{
    for (size_t i = 0; i < stage->hints.count; i++) {
        if (mr_str_equal_nocase(stage->hints.keys[i], name))
            return mr_doc_text(doc, stage->hints.values[i]);
    }
    return MR_STR_NONE;
}

/* `written` is the set of the fields so far. */
static mr_status add_metadata(const text_extractor *stage, mr_doc *doc, mr_str name, mr_str value,
                              GHashTable *written, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    mr_str clean = clean_name(arena, name);
    mr_str field = mr_arena_concat(arena, stage->prefix, clean);
    /* Without a prefix, a page's <meta name="id"> would name a reserved field. */
    if (!value.ptr || !clean.len || mr_field_is_reserved(field) ||
        !mr_filter_keeps(&stage->filter, clean))
        return MR_OK;
    MR_TRY(mr_doc_set_or_add(doc, field, mr_value_string(arena, value), err));
    if (stage->names_field.ptr && g_hash_table_add(written, (void *)field.ptr))
        return mr_doc_set_or_add(doc, stage->names_field, mr_value_string(arena, field), err);
    return MR_OK;
}

static mr_status store(const text_extractor *stage, mr_doc *doc, const mr_extracted *found,
                       mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    mr_str text = stage->text_limit < 0 ? found->text
                  : stage->text_limit == 0
                      ? MR_STR("")
                      : mr_utf16_prefix(found->text, (size_t)stage->text_limit);
    MR_TRY(mr_doc_set_or_add(doc, stage->text_field,
                             mr_value_string(arena, mr_arena_copy(arena, text)), err));
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < stage->hints.count; i++) {
        /* The type that was found replaces the one that was advertised. */
        const mr_value *values = mr_str_equal_nocase(stage->hints.keys[i], MR_STR("Content-Type"))
                                     ? NULL
                                     : mr_doc_get(doc, stage->hints.values[i]);
        for (size_t k = 0; k < mr_value_count(values); k++)
            MR_TRY(add_metadata(stage, doc, stage->hints.keys[i],
                                mr_value_text(mr_value_at(values, k), arena), written, err));
    }
    for (size_t i = 0; i + 1 < mr_value_count(found->metadata); i += 2)
        MR_TRY(add_metadata(stage, doc, mr_value_text(mr_value_at(found->metadata, i), arena),
                            mr_value_text(mr_value_at(found->metadata, i + 1), arena), written,
                            err));
    return MR_OK;
}

/* `*input` is NULL when the document has no file. */
static mr_status open_file(const text_extractor *stage, mr_doc *doc, mr_origin *origin,
                           mr_input **input, uint64_t *size, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    if (stage->fields.path_field.ptr) {
        MR_TRY(mr_file_fields_location(&stage->fields, doc, &origin->name, err));
        return origin->name ? mr_file_fields_open(&stage->fields, origin, arena, input, size, err)
                            : MR_OK;
    }
    const mr_value *value = mr_doc_first(doc, stage->fields.content_field);
    if (!value)
        return MR_OK;
    mr_str bytes = mr_value_as_bytes(value, arena);
    if (!bytes.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT, "field '%s' is %s that is neither bytes nor base64",
                       stage->fields.content_field.ptr, mr_value_type_name(value));
    /* A connector's documents say where their bytes came from. */
    mr_str name = hint(stage, doc, MR_STR("resourceName"));
    name = name.ptr ? name : mr_doc_text(doc, MR_STR("file_path"));
    origin->name =
        (name.ptr ? mr_arena_copy(arena, name)
                  : mr_arena_printf(arena, "field '%s'", stage->fields.content_field.ptr))
            .ptr;
    *input = mr_input_from_bytes(origin, bytes);
    *size = bytes.len;
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    text_extractor *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    mr_origin origin = {0};
    mr_input *input = NULL;
    uint64_t size = 0;
    MR_TRY(open_file(stage, doc, &origin, &input, &size, err));
    if (!input)
        return MR_OK;
    mr_str name = hint(stage, doc, MR_STR("resourceName"));
    mr_extracted found;
    mr_status status = mr_extractor_read(
        &stage->extractor, input, size, name.ptr ? name : mr_str_from(origin.name),
        hint(stage, doc, MR_STR("Content-Type")), arena, &found, err);
    mr_input_close(input);
    if (status != MR_OK)
        return mr_error_prefix(err, "%s", origin.name);
    for (size_t i = 0; i < mr_value_count(found.warnings); i++) {
        mr_str warning = mr_value_text(mr_value_at(found.warnings, i), arena);
        mr_log(MR_LOG_WARN, "TextExtractor", "%s: %.*s", origin.name, MR_STR_ARG(warning));
    }
    return store(stage, doc, &found, err);
}

const mr_stage_def mr_stage_text_extractor = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "TextExtractor",
            .summary = "Extract the text and metadata of a PDF, Office, OpenDocument, EPUB, RTF, "
                       "HTML, XML, e-mail, text or archive file.",
            .example =
                "filePathField: file_path, whitelist: [dc_title, dc_creator, dcterms_created]",
            .options = options,
            .size = sizeof(text_extractor),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
