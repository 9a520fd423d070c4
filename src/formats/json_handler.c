/* JsonFileHandler: a document from each JSON object of a file. */
#include "formats/json_handler.h"

#include <glib.h>

#include "formats/encoding.h"
#include "formats/json_framer.h"
#include "millrace/json.h"
#include "millrace/text.h"

typedef struct {
    const mr_json_handler *handler;
    char *id_start; /* What goes before a record's number, if ids come from positions. */
    char name[];
} json_file;

const mr_option mr_json_options[] = {
    {.type = MR_OPT_GROUP, .options = mr_id_rule_options, .offset = offsetof(mr_json_handler, ids)},
    {.name = "whitelist",
     .type = MR_OPT_STRING_LIST,
     .help = "Keep only these top-level keys. It must include those that make the id.",
     .offset = offsetof(mr_json_handler, filter.whitelist)},
    {.name = "blacklist",
     .type = MR_OPT_STRING_LIST,
     .help = "Leave out these top-level keys, even if they are on the whitelist.",
     .offset = offsetof(mr_json_handler, filter.blacklist)},
    MR_ENCODING_OPTION(offsetof(mr_json_handler, encoding)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    mr_json_handler *handler = self;
    handler->limits = *mr_setup_limits(setup);
    mr_id_rule_prepare(&handler->ids, setup);
    mr_setup_encoding(setup, handler->encoding.ptr);
    for (size_t i = 0; i < handler->ids.fields.count; i++) {
        mr_str field = handler->ids.fields.items[i];
        const char *key =
            mr_str_list_has(handler->filter.blacklist, field) ? "blacklist" : "whitelist";
        if (!mr_filter_keeps(&handler->filter, field))
            mr_setup_error(setup, key, "the %s would remove '%s', which makes the id", key,
                           field.ptr);
    }
}

static bool is_integer(mr_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isdigit(text.ptr[i]) && text.ptr[i] != '-')
            return false;
    return text.len;
}

static mr_status set_id(const mr_id_rule *rule, mr_doc *doc, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    mr_str *values = mr_arena_alloc(arena, rule->fields.count * sizeof *values);
    for (size_t i = 0; i < rule->fields.count; i++) {
        const mr_value *value = mr_doc_get(doc, rule->fields.items[i]);
        values[i] = mr_value_text(value, arena);
        if (!rule->configured && values[i].ptr && mr_value_kind(value) != MR_STRING &&
            !is_integer(values[i]))
            return mr_fail(err, MR_ERR_DOCUMENT, "'id' is %s, expected text or a whole number",
                           mr_value_type_name(value));
    }
    mr_str id;
    MR_TRY(mr_id_rule_apply(rule, values, arena, &id, err));
    mr_doc_set_id(doc, id);
    return MR_OK;
}

static mr_status set_id_from_position(const json_file *file, uint64_t number, mr_doc *doc,
                                      mr_error *err)
{
    const mr_value *own = mr_doc_get(doc, MR_STR("id"));
    if (own && !mr_doc_has(doc, MR_STR(MR_SOURCE_ID_FIELD)))
        MR_TRY(mr_doc_set(doc, MR_STR(MR_SOURCE_ID_FIELD), own, err));
    mr_doc_set_id(
        doc, mr_arena_printf(mr_doc_arena(doc), "%s%" G_GUINT64_FORMAT, file->id_start, number));
    return MR_OK;
}

static mr_status publish_doc(const json_file *file, const mr_record *record, mr_doc *doc,
                             mr_publisher *publisher, mr_error *err)
{
    const mr_json_handler *handler = file->handler;
    MR_TRY(file->id_start ? set_id_from_position(file, record->number, doc, err)
                          : set_id(&handler->ids, doc, err));
    const mr_field_filter *filter = &handler->filter;
    if (filter->whitelist.count || filter->blacklist.count) {
        mr_doc_filter(doc, filter);
        if (!mr_filter_keeps(filter, MR_STR("___children")))
            mr_doc_set_children(doc, NULL);
    }
    return mr_publish(publisher, doc, err);
}

/* Fails unless the text is one object and nothing more. */
static mr_status parse(const mr_json_handler *handler, mr_str text, mr_publisher *publisher,
                       mr_doc **doc, mr_error *err)
{
    mr_json_scan scan = {.max_depth = (size_t)handler->limits.max_depth};
    if (mr_json_parse_doc(mr_publisher_arena(publisher), text, &scan, doc, err) == MR_OK) {
        if (MR_LIKELY(scan.offset == text.len))
            return MR_OK;
        mr_fail(err, MR_ERR_DOCUMENT, "text follows the JSON object");
    }
    MR_TRY(mr_encoding_check(handler->encoding.ptr, text, err));
    MR_TRY(mr_encoding_check_nul(text, err));
    return err->status;
}

/* Decodes each value of a record that is not one good object, so that a bad one fails alone. */
static mr_status decode_parts(const json_file *file, mr_json_framer *framer,
                              mr_publisher *publisher, mr_error *err)
{
    for (;;) {
        mr_json_frame frame;
        mr_record part;
        MR_TRY(mr_json_next_record(framer, &frame, &part, err));
        if (frame != MR_JSON_RECORD)
            return MR_OK;
        mr_doc *doc;
        mr_status status = parse(file->handler, part.bytes, publisher, &doc, err);
        if (status == MR_OK)
            status = publish_doc(file, &part, doc, publisher, err);
        if (status == MR_ERR_DOCUMENT)
            status = mr_publish_failure(publisher, file->name, &part, err, err);
        MR_TRY(status);
    }
}

static mr_status decode_record(const void *state, void **local, const mr_record *record,
                               mr_publisher *publisher, mr_error *err)
{
    const json_file *file = state;
    mr_doc *doc;
    if (MR_LIKELY(parse(file->handler, record->bytes, publisher, &doc, err) == MR_OK))
        return publish_doc(file, record, doc, publisher, err);
    if (file->id_start || record->number != MR_JSON_TRUSTED_LINE)
        return err->status;

    mr_input *line = mr_input_from_bytes(&(mr_origin){file->name}, record->bytes);
    mr_json_framer framer = {line, record->bytes.len, record->line};
    mr_status status = decode_parts(file, &framer, publisher, err);
    mr_input_close(line);
    return status;
}

static void free_file(void *file)
{
    g_free(((json_file *)file)->id_start);
    g_free(file);
}

static const mr_decoder record_decoder = {.decode = decode_record, .free_state = free_file};

static mr_status publish_records(const json_file *file, mr_json_framer *framer, mr_source *source,
                                 mr_publisher *publisher, mr_error *err)
{
    for (uint64_t position = 1;; position++) {
        mr_json_frame frame;
        mr_record record;
        MR_TRY(mr_json_next_record(framer, &frame, &record, err));
        if (file->id_start)
            record.number = position;
        if (MR_LIKELY(frame == MR_JSON_RECORD)) {
            MR_TRY(mr_publish_record(publisher, source, &record, err));
            continue;
        }
        if (frame == MR_JSON_END)
            return MR_OK;
        if (frame == MR_JSON_TOO_LONG)
            mr_fail_too_long(&file->handler->limits, err);
        else
            mr_fail(err, MR_ERR_DOCUMENT, "the file ends inside its array; it may be cut short");
        MR_TRY(mr_publish_failure(publisher, file->name, &record, err, err));
    }
}

static mr_status read_json(const void *self, mr_input *input, mr_publisher *publisher,
                           mr_error *err)
{
    const mr_json_handler *handler = self;
    MR_TRY(mr_input_start_text(input, handler->encoding.ptr, err));
    const char *stem = NULL;
    if (handler->ids.by_position)
        MR_TRY(mr_input_id_stem(input, "idField", &stem, err));
    size_t name_size = strlen(mr_input_name(input)) + 1;
    json_file *file = g_malloc(sizeof *file + name_size);
    file->handler = handler;
    file->id_start =
        stem ? g_strdup_printf("%.*s%s-", MR_STR_ARG(handler->ids.prefix), stem) : NULL;
    memcpy(file->name, mr_input_name(input), name_size);

    mr_source *source = mr_source_open(publisher, file->name, &record_decoder, file);
    mr_json_framer framer = {input, (size_t)handler->limits.max_record_bytes, .line = 1,
                             .trust_lines = !stem};
    mr_status status = publish_records(file, &framer, source, publisher, err);
    mr_source_close(source);
    return status;
}

const mr_handler_def mr_handler_json = {
    .component =
        {
            MR_HANDLER_ABI,
            .name = "JsonFileHandler",
            .alias = "JSONFileHandler",
            .summary = "Make a document from each object of a JSON or JSON Lines file.",
            .example = "idFields: [region, sku], blacklist: [internal_notes]",
            .options = mr_json_options,
            .size = sizeof(mr_json_handler),
            .prepare = prepare,
        },
    .extensions = (const char *const[]){"json", "jsonl", NULL},
    .read = read_json,
};
