/* ApplyJSONata: replace a document, or one of its values, by the result of an expression. */
#include "formats/jsonata/jsonata.h"
#include "millrace/json.h"
#include "millrace/stage.h"
#include "millrace/text.h"

/* A field of this name if the document has one, else a nested path. */
typedef struct {
    mr_str name;
    const mr_path *path; /* NULL when the name is not a valid one. */
} place;

typedef struct {
    mr_str text;
    place source;
    place destination;
    mr_str dest;
    mr_jsonata_limits limits;
    mr_jsonata *expression;
    mr_jsonata_evaluator *evaluator;
} apply_jsonata;

static const mr_option options[] = {
    {.name = "expression",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "The JSONata expression.",
     .offset = offsetof(apply_jsonata, text)},
    {.name = "source",
     .type = MR_OPT_FIELD,
     .help = "Field or nested path to use as the input. Without it the result replaces the whole "
             "document, and must keep `id` and `run_id`.",
     .offset = offsetof(apply_jsonata, source.name)},
    {.name = "destination",
     .type = MR_OPT_FIELD,
     .help = "Field or nested path that gets the result, unless that is null or nothing. "
             "The default is `source`.",
     .offset = offsetof(apply_jsonata, destination.name)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .help =
         "Like `destination`, but a source text that is a JSON object or array is parsed first.",
     .offset = offsetof(apply_jsonata, dest)},
    {.name = "timeout",
     .type = MR_OPT_DURATION,
     .default_value = "\"5 s\"",
     .min = "1",
     .help = "The most processor time for one document.",
     .offset = offsetof(apply_jsonata, limits.milliseconds)},
    {.name = "maxDepth",
     .type = MR_OPT_INT,
     .default_value = "10000",
     .min = "1",
     .help = "The deepest nesting of operations. A level of recursion takes about three.",
     .offset = offsetof(apply_jsonata, limits.depth)},
    {.name = "maxMemory",
     .type = MR_OPT_SIZE,
     .default_value = "256MiB",
     .min = "1MiB",
     .help = "The most memory for one document, and the largest result.",
     .offset = offsetof(apply_jsonata, limits.bytes)},
    {0},
};

static void prepare_place(place *where, mr_setup *setup)
{
    mr_error ignored;
    mr_path_parse(mr_setup_arena(setup), where->name, &where->path, &ignored);
}

static void prepare_places(apply_jsonata *stage, mr_setup *setup)
{
    const char *key = stage->dest.ptr ? "dest" : "destination";
    if (stage->dest.ptr && stage->destination.name.ptr)
        mr_setup_error(setup, "dest", "give dest or destination, not both");
    if (stage->dest.ptr)
        stage->destination.name = stage->dest;
    if (!stage->source.name.ptr) {
        if (stage->destination.name.ptr)
            mr_setup_warn(setup, key, "%s is ignored without a source", key);
        return;
    }
    if (!stage->destination.name.ptr)
        stage->destination.name = stage->source.name;
    prepare_place(&stage->source, setup);
    prepare_place(&stage->destination, setup);
    const mr_path *path = stage->destination.path;
    if (path && mr_field_is_reserved(mr_path_field(path)))
        mr_setup_error(setup, mr_setup_has(setup, key) ? key : "source",
                       "the result cannot go to the reserved field '%.*s'",
                       MR_STR_ARG(mr_path_field(path)));
}

static void prepare(void *self, mr_setup *setup)
{
    apply_jsonata *stage = self;
    prepare_places(stage, setup);
    stage->limits.result_depth = mr_setup_limits(setup)->max_depth;
    mr_error err;
    if (mr_jsonata_compile(stage->text, &stage->expression, &err) == MR_OK)
        mr_setup_defer(setup, mr_jsonata_free, stage->expression);
    else
        mr_setup_error(setup, "expression", "%s", err.message);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    apply_jsonata *stage = self;
    stage->evaluator = mr_jsonata_evaluator_new(stage->expression, stage->limits);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    apply_jsonata *stage = self;
    mr_jsonata_evaluator_free(stage->evaluator);
    return MR_OK;
}

/* One value */

static bool is_field(const place *where, const mr_doc *doc)
{
    return !where->path || mr_doc_has(doc, where->name);
}

static const mr_value *parsed_if_json(const apply_jsonata *stage, mr_arena *arena,
                                      const mr_value *value)
{
    if (mr_value_kind(value) != MR_STRING)
        return value;
    mr_str text = mr_text_trim(mr_value_text(value, arena));
    mr_json_scan scan = {(size_t)stage->limits.result_depth};
    const mr_value *parsed;
    mr_error ignored;
    bool is_json = text.len && (*text.ptr == '{' || *text.ptr == '[') &&
                   mr_json_parse(arena, text, &scan, &parsed, &ignored) == MR_OK;
    return is_json && scan.offset == text.len ? parsed : value;
}

static mr_status transform_value(const apply_jsonata *stage, mr_doc *doc, mr_error *err)
{
    const mr_value *value = mr_doc_get(doc, stage->source.name);
    if (!is_field(&stage->source, doc))
        MR_TRY(mr_doc_get_path(doc, stage->source.path, &value, err));
    if (!value)
        return MR_OK;
    if (stage->dest.ptr)
        value = parsed_if_json(stage, mr_doc_arena(doc), value);
    MR_TRY(mr_jsonata_evaluate(stage->evaluator, mr_doc_arena(doc), value, &value, err));
    if (!value || mr_value_kind(value) == MR_NULL)
        return MR_OK;
    if (is_field(&stage->destination, doc))
        return mr_doc_set(doc, stage->destination.name, value, err);
    return mr_doc_set_path(doc, stage->destination.path, value, err);
}

/* The whole document */

static mr_status check_result(mr_doc *doc, const mr_value *result, mr_error *err)
{
    if (!result || mr_value_kind(result) != MR_OBJECT)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "without a source the result must be an object, not %s",
                       result ? mr_value_type_name(result) : "nothing");
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        if (mr_field_is_reserved(name) &&
            !mr_jsonata_equal(mr_doc_arena(doc), mr_doc_get(doc, name),
                              mr_value_member(result, name)))
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the result must keep the reserved field '%.*s' as it is",
                           MR_STR_ARG(name));
    }
    return MR_OK;
}

static mr_status add_member(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err)
{
    if (mr_field_is_reserved(name) && mr_doc_has(doc, name))
        return MR_OK;
    if (mr_str_equal(name, MR_STR("___dropped")))
        mr_doc_drop(doc);
    else if (mr_str_equal(name, MR_STR("___skipped")))
        mr_doc_skip(doc);
    else if (mr_str_equal(name, MR_STR("___children")))
        mr_doc_set_children(doc, value);
    else
        return mr_doc_set(doc, name, value, err);
    return MR_OK;
}

/* As far as the result has the document's fields in order, those that are the same are left alone,
   and so stay in wire form. */
static mr_status replace_fields(mr_doc *doc, const mr_value *result, mr_error *err)
{
    size_t next = 0, count = mr_value_member_count(result);
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        while (next < count && mr_field_is_reserved(mr_value_member_name(result, next)) &&
               mr_doc_has(doc, mr_value_member_name(result, next)))
            next++;
        if (mr_field_is_reserved(name))
            continue;
        if (next == count || !mr_str_equal(name, mr_value_member_name(result, next))) {
            MR_TRY(mr_doc_remove(doc, name, err));
            continue;
        }
        const mr_value *value = mr_value_member_at(result, next++);
        if (value != mr_doc_get(doc, name))
            MR_TRY(mr_doc_set(doc, name, value, err));
    }
    for (; next < count; next++)
        MR_TRY(add_member(doc, mr_value_member_name(result, next), mr_value_member_at(result, next),
                          err));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const apply_jsonata *stage = self;
    if (stage->source.name.ptr)
        return transform_value(stage, doc, err);
    const mr_value *result;
    MR_TRY(mr_jsonata_evaluate(stage->evaluator, mr_doc_arena(doc), mr_doc_to_object(doc), &result,
                               err));
    MR_TRY(check_result(doc, result, err));
    return replace_fields(doc, result, err);
}

const mr_stage_def mr_stage_apply_jsonata = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ApplyJSONata",
            .summary = "Transform a document, or one of its values, with a JSONata expression.",
            .example = "source: items, destination: total, expression: \"$sum($.(price * count))\"",
            .options = options,
            .size = sizeof(apply_jsonata),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
