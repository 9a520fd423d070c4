/* ParseJson: turn a field's JSON text into fields. */
#include "formats/jsonpath/jsonpath.h"
#include "millrace/json.h"
#include "millrace/text.h"
#include "stages/markup/source_text.h"

typedef struct {
    mr_str source;
    bool is_base64;
    mr_str_map paths;
    mr_update_mode update_mode;

    bool has_paths;
    const mr_jsonpath **compiled;
    size_t max_depth;

    bool has_warned;
} parse_json;

static const mr_option options[] = {
    {.name = "src",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field that holds the JSON. It is kept.",
     .offset = offsetof(parse_json, source)},
    {.name = "sourceIsBase64",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "The field holds bytes or base64, such as a file's content, in UTF-8.",
     .offset = offsetof(parse_json, is_base64)},
    {.name = "jsonFieldPaths",
     .type = MR_OPT_STRING_MAP,
     .help = "Maps each field to write to a JSONPath. Without it, the JSON must be an object, and "
             "each member that does not have a reserved name becomes a field.",
     .offset = offsetof(parse_json, paths)},
    MR_UPDATE_MODE_OPTION(offsetof(parse_json, update_mode)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    parse_json *stage = self;
    const char *key = "jsonFieldPaths";
    stage->max_depth = (size_t)mr_setup_limits(setup)->max_depth;
    stage->has_paths = mr_setup_has(setup, key);
    stage->compiled = (const mr_jsonpath **)mr_arena_zero(mr_setup_arena(setup),
                                                          stage->paths.count * sizeof(void *));
    for (size_t i = 0; i < stage->paths.count; i++) {
        mr_str field = stage->paths.keys[i];
        mr_str path = stage->paths.values[i];
        mr_error err;
        if (mr_text_is_blank(field) || mr_text_is_blank(path))
            mr_setup_error(setup, key, "'%s' has a blank field name or path", key);
        else if (mr_jsonpath_compile(setup, path.ptr, &stage->compiled[i], &err) != MR_OK)
            mr_setup_error(setup, key, "'%s': %s", field.ptr, err.message);
        else
            mr_check_destination(setup, key, field);
    }
}

/* An array is written as one value, not as its elements. */
static mr_status write_value(const parse_json *stage, mr_doc *doc, mr_str field,
                             const mr_value *value, mr_error *err)
{
    if (mr_value_kind(value) == MR_ARRAY) {
        mr_builder one = {mr_doc_arena(doc)};
        mr_builder_add(&one, value);
        value = mr_builder_array(&one);
    }
    return mr_doc_update(doc, field, stage->update_mode, value, err);
}

static mr_status write_members(parse_json *stage, mr_doc *doc, const mr_value *root, mr_error *err)
{
    if (mr_value_kind(root) != MR_OBJECT)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the JSON is %s; without jsonFieldPaths it must be an object",
                       mr_value_type_name(root));
    for (size_t i = 0; i < mr_value_member_count(root); i++) {
        mr_str name = mr_value_member_name(root, i);
        if (mr_field_is_editable(name)) {
            MR_TRY(write_value(stage, doc, name, mr_value_member_at(root, i), err));
        } else if (!stage->has_warned) {
            stage->has_warned = true;
            mr_log(MR_LOG_WARN, "ParseJson",
                   "Passing over the member '%.*s', here and in later documents: no field can be "
                   "given a reserved or empty name. Use jsonFieldPaths to keep it.",
                   MR_STR_ARG(name));
        }
    }
    return MR_OK;
}

static mr_status write_paths(const parse_json *stage, mr_doc *doc, const mr_value *root,
                             size_t size, mr_error *err)
{
    for (size_t i = 0; i < stage->paths.count; i++) {
        const mr_value *found;
        if (mr_jsonpath_read(stage->compiled[i], root, size, mr_doc_arena(doc), &found, err) !=
            MR_OK)
            return mr_error_prefix(err, "'%s'", stage->paths.values[i].ptr);
        if (found && mr_value_kind(found) != MR_NULL)
            MR_TRY(write_value(stage, doc, stage->paths.keys[i], found, err));
    }
    return MR_OK;
}

static mr_status parse(parse_json *stage, mr_doc *doc, const mr_value *source, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    mr_str text;
    if (stage->is_base64)
        MR_TRY(mr_source_bytes(source, arena, &text, err));
    else if (mr_value_is_scalar(source))
        text = mr_value_text(source, arena);
    else
        return mr_fail(err, MR_ERR_DOCUMENT, "expected JSON as text, found %s",
                       mr_value_type_name(source));
    mr_json_scan scan = {stage->max_depth};
    const mr_value *root;
    MR_TRY(mr_json_parse(arena, mr_without_byte_order_mark(text), &scan, &root, err));
    return stage->has_paths ? write_paths(stage, doc, root, text.len, err)
                            : write_members(stage, doc, root, err);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    parse_json *stage = self;
    const mr_value *source = mr_doc_first(doc, stage->source);
    if (!source || parse(stage, doc, source, err) == MR_OK)
        return MR_OK;
    return mr_error_prefix(err, "field '%s'", stage->source.ptr);
}

const mr_stage_def mr_stage_parse_json = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ParseJson",
            .summary = "Parse a field's JSON text, and write all its members or those that "
                       "JSONPath expressions select.",
            .example = "src: payload, jsonFieldPaths {title: \"$.book.title\", authors: "
                       "\"$.book.authors[*].name\"}",
            .options = options,
            .size = sizeof(parse_json),
            .prepare = prepare,
        },
    .process = process,
};
