/* RemoveDuplicateValues: keep the first of equal values in a list. */
#include <stdlib.h>

#include "stages/common/mapping.h"
#include "stages/common/text_set.h"
#include "stages/common/values.h"

typedef struct {
    const mr_value *given;
    mr_str_map mapping;
    mr_buf key;
} remove_duplicate_values;

static const mr_option options[] = {
    {.name = "fieldMapping",
     .type = MR_OPT_MAP,
     .required = true,
     .non_empty = true,
     .help = "Each list field to the field that its distinct values are appended to; to itself, or "
             "null, to change it in place.",
     .offset = offsetof(remove_duplicate_values, given)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    remove_duplicate_values *stage = self;
    mr_arena *arena = mr_setup_arena(setup);
    size_t count = mr_value_member_count(stage->given);
    mr_str *sources = mr_arena_alloc(arena, count * sizeof *sources);
    mr_str *targets = mr_arena_alloc(arena, count * sizeof *targets);
    for (size_t i = 0; i < count; i++) {
        const mr_value *target = mr_value_member_at(stage->given, i);
        sources[i] = mr_arena_copy(arena, mr_value_member_name(stage->given, i));
        targets[i] = mr_value_kind(target) == MR_NULL
                         ? sources[i]
                         : mr_mapping_target(setup, sources[i], target);
        if (!targets[i].ptr)
            return;
    }
    stage->mapping = (mr_str_map){sources, targets, count};
    mr_mapping_check_order(setup, "fieldMapping", stage->mapping, true);
}

static mr_status stop(void *self, mr_error *err)
{
    remove_duplicate_values *stage = self;
    mr_buf_free(&stage->key);
    return MR_OK;
}

/* A value's key is bytes that only equal values share. */

static void append_key(mr_buf *key, const mr_value *value, mr_arena *arena);

static void append_size(mr_buf *key, size_t size)
{
    mr_buf_append(key, (mr_str){(const char *)&size, sizeof size});
}

static void append_text(mr_buf *key, mr_str text)
{
    append_size(key, text.len);
    mr_buf_append(key, text);
}

typedef struct {
    mr_str name;
    const mr_value *value;
} member;

static int compare_names(const void *left, const void *right)
{
    mr_str a = ((const member *)left)->name;
    mr_str b = ((const member *)right)->name;
    return a.len == b.len ? memcmp(a.ptr, b.ptr, a.len) : a.len < b.len ? -1 : 1;
}

/* The order of members makes no difference. */
static void append_members(mr_buf *key, const mr_value *object, mr_arena *arena)
{
    size_t count = mr_value_member_count(object);
    member *members = mr_arena_alloc(arena, count * sizeof *members);
    for (size_t i = 0; i < count; i++)
        members[i] = (member){mr_value_member_name(object, i), mr_value_member_at(object, i)};
    qsort(members, count, sizeof *members, compare_names);
    append_size(key, count);
    for (size_t i = 0; i < count; i++) {
        append_text(key, members[i].name);
        append_key(key, members[i].value, arena);
    }
}

static void append_key(mr_buf *key, const mr_value *value, mr_arena *arena)
{
    mr_kind kind = mr_value_kind(value);
    mr_buf_put(key, (char)kind);
    if (kind == MR_OBJECT) {
        append_members(key, value, arena);
    } else if (kind == MR_ARRAY) {
        append_size(key, mr_value_count(value));
        for (size_t i = 0; i < mr_value_count(value); i++)
            append_key(key, mr_value_at(value, i), arena);
    } else if (kind == MR_DOUBLE || kind == MR_FLOAT) {
        double number = mr_value_as_double(value);
        mr_buf_append(key, (mr_str){(const char *)&number, sizeof number});
    } else {
        append_text(key, kind == MR_BYTES ? mr_value_as_bytes(value, arena)
                                          : mr_value_text(value, arena));
    }
}

/* A string is its own key, and the others start with a byte that UTF-8 never has. */
static mr_str key_of(remove_duplicate_values *stage, const mr_value *value, mr_arena *arena)
{
    if (mr_value_kind(value) == MR_STRING)
        return mr_value_text(value, arena);
    stage->key.len = 0;
    mr_buf_put(&stage->key, '\xFF');
    append_key(&stage->key, value, arena);
    return mr_arena_copy(arena, mr_buf_str(&stage->key));
}

static const mr_value *distinct_values(remove_duplicate_values *stage, const mr_value *list,
                                       mr_arena *arena)
{
    mr_text_set seen = mr_text_set_new(arena, mr_value_count(list));
    mr_builder distinct = {arena};
    for (size_t i = 0; i < mr_value_count(list); i++) {
        if (mr_text_set_add(&seen, key_of(stage, mr_value_at(list, i), arena)))
            mr_builder_add(&distinct, mr_value_at(list, i));
    }
    return mr_builder_array(&distinct);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    remove_duplicate_values *stage = self;
    for (size_t i = 0; i < stage->mapping.count; i++) {
        mr_str source = stage->mapping.keys[i];
        mr_str target = stage->mapping.values[i];
        const mr_value *list = mr_doc_get(doc, source);
        if (!list || mr_value_kind(list) != MR_ARRAY)
            continue;
        const mr_value *distinct = distinct_values(stage, list, mr_doc_arena(doc));
        if (mr_str_equal(source, target)) {
            if (mr_value_count(distinct) == mr_value_count(list))
                continue;
            MR_TRY(mr_doc_remove(doc, source, err));
        }
        MR_TRY(mr_merge_into_field(doc, target, distinct, err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_remove_duplicate_values = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "RemoveDuplicateValues",
            .summary =
                "Remove repeated values from lists. Types count: 1, 1.0 and \"1\" all differ.",
            .example = "fieldMapping { tags: tags, authors: distinct_authors }",
            .options = options,
            .size = sizeof(remove_duplicate_values),
            .prepare = prepare,
        },
    .stop = stop,
    .process = process,
};
