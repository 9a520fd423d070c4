/* CopyFields: copy values to other fields or nested paths. */
#include "stages/common/mapping.h"
#include "stages/common/values.h"

typedef struct {
    mr_str source, dest;
    const mr_path *from, *to;
} copy;

typedef struct {
    const mr_value *mapping;
    bool is_nested;
    mr_update_mode update_mode;
    copy *copies;
    size_t count;
} copy_fields;

static const mr_option options[] = {
    {.name = "fieldMapping",
     .type = MR_OPT_MAP,
     .required = true,
     .non_empty = true,
     .help = "Each source to a destination or a list of them, applied in the order written. "
             "Numbers and booleans arrive as text.",
     .offset = offsetof(copy_fields, mapping)},
    {.name = "isNested",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Take both sides as paths, such as \"a.b[0].c\". Values then keep their types, and "
             "always overwrite.",
     .offset = offsetof(copy_fields, is_nested)},
    MR_UPDATE_MODE_OPTION(offsetof(copy_fields, update_mode)),
    {0},
};

/* One entry for each destination. */
static mr_str_map flatten(const mr_value *mapping, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    size_t most = 0;
    for (size_t i = 0; i < mr_value_member_count(mapping); i++)
        most += mr_value_count(mr_value_member_at(mapping, i));
    mr_str *sources = mr_arena_alloc(arena, most * sizeof *sources);
    mr_str *dests = mr_arena_alloc(arena, most * sizeof *dests);
    size_t count = 0;
    for (size_t i = 0; i < mr_value_member_count(mapping); i++) {
        mr_str source = mr_arena_copy(arena, mr_value_member_name(mapping, i));
        const mr_value *targets = mr_value_member_at(mapping, i);
        for (size_t j = 0; j < mr_value_count(targets); j++) {
            dests[count] = mr_mapping_target(setup, source, mr_value_at(targets, j));
            sources[count] = source;
            count += dests[count].ptr != NULL;
        }
    }
    return (mr_str_map){sources, dests, count};
}

/* Returns whether the copy can be made. */
static bool parse_paths(copy *entry, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    mr_error err;
    if (mr_path_parse(arena, entry->source, &entry->from, &err) != MR_OK ||
        mr_path_parse(arena, entry->dest, &entry->to, &err) != MR_OK) {
        mr_setup_error(setup, "fieldMapping", "%s", err.message);
        return false;
    }
    if (!mr_field_is_reserved(mr_path_field(entry->to)))
        return true;
    mr_setup_warn(setup, "fieldMapping", "nothing is copied to '%s', since that field is reserved",
                  entry->dest.ptr);
    return false;
}

static void prepare(void *self, mr_setup *setup)
{
    copy_fields *stage = self;
    mr_str_map pairs = flatten(stage->mapping, setup);
    mr_mapping_check_order(setup, "fieldMapping", pairs, true);
    stage->copies = mr_arena_alloc(mr_setup_arena(setup), pairs.count * sizeof(copy));
    for (size_t i = 0; i < pairs.count; i++) {
        copy entry = {pairs.keys[i], pairs.values[i]};
        if (!stage->is_nested || parse_paths(&entry, setup))
            stage->copies[stage->count++] = entry;
    }
}

static mr_status copy_nested(const copy *entry, mr_doc *doc, mr_error *err)
{
    const mr_value *value;
    MR_TRY(mr_doc_get_path(doc, entry->from, &value, err));
    if (!value || mr_doc_set_path(doc, entry->to, value, err) == MR_OK)
        return MR_OK;
    /* A key applied to a list is passed over, and is the one fault that reading meets too. */
    if (mr_doc_get_path(doc, entry->to, &value, err) == MR_OK)
        return err->status;
    mr_log(MR_LOG_WARN, "CopyFields", "'%s' is not copied: %s", entry->source.ptr, err->message);
    return MR_OK;
}

static mr_status copy_texts(const copy *entry, mr_update_mode mode, mr_doc *doc, mr_error *err)
{
    const mr_value *values = mr_doc_get(doc, entry->source);
    if (!values)
        return MR_OK;
    mr_builder texts = {mr_doc_arena(doc)};
    if (mr_value_kind(values) != MR_ARRAY)
        return mr_doc_update(doc, entry->dest, mode, mr_scalar_as_string(values, texts.arena), err);
    for (size_t i = 0; i < mr_value_count(values); i++)
        mr_builder_add(&texts, mr_scalar_as_string(mr_value_at(values, i), texts.arena));

    /* An update would merge a list that comes first with the values after it. */
    bool starts_with_list = texts.count > 0 && mr_value_kind(mr_value_at(values, 0)) == MR_ARRAY;
    if (starts_with_list && (mode == MR_UPDATE_OVERWRITE || !mr_doc_has(doc, entry->dest)))
        return mr_doc_set(doc, entry->dest, mr_builder_array(&texts), err);
    return mr_doc_update(doc, entry->dest, mode, mr_builder_array(&texts), err);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const copy_fields *stage = self;
    for (size_t i = 0; i < stage->count; i++)
        MR_TRY(stage->is_nested ? copy_nested(&stage->copies[i], doc, err)
                                : copy_texts(&stage->copies[i], stage->update_mode, doc, err));
    return MR_OK;
}

const mr_stage_def mr_stage_copy_fields = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "CopyFields",
            .summary = "Copy fields as text, or nested values with their types.",
            .example = "fieldMapping { title: [title_sort, title_suggest], sku: code }",
            .options = options,
            .size = sizeof(copy_fields),
            .prepare = prepare,
        },
    .process = process,
};
