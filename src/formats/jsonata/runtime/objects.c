/* Building and searching objects, and rebuilding whole values. */
#include <inttypes.h>

#include "formats/jsonata/runtime/values.h"

enum {
    LARGE_OBJECT = 64,
    SEARCHES_BEFORE_INDEXING = 16,
    BYTES_A_VALUE = 2, /* The least that one takes when it is written. */
};

mr_field *jn_slot(jn_run *run, mr_table *table, mr_str name)
{
    if (!table->fields)
        mr_table_init(table, run->arena, 8);
    jn_spend(run, 2 + name.len / JN_BYTES_A_STEP);
    return mr_table_ensure(table, run->arena, name);
}

void jn_put(jn_run *run, mr_table *table, mr_str name, jn_value value)
{
    if (value)
        jn_slot(run, table, name)->value = value;
}

void jn_put_members(jn_run *run, mr_table *table, jn_value object)
{
    size_t count = mr_value_member_count(object);
    if (!table->fields)
        mr_table_init(table, run->arena, count + 4);
    for (size_t i = 0; i < count; i++)
        jn_put(run, table, mr_field_name(&object->members[i]), object->members[i].value);
}

jn_value jn_from_members(jn_run *run, const mr_field *members, size_t count)
{
    return JN_NEW(run, mr_value, .kind = MR_OBJECT, .members = members, .len = count);
}

jn_value jn_from_table(jn_run *run, mr_table *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (table->fields[i].value)
            table->fields[count++] = table->fields[i];
    }
    return jn_from_members(run, table->fields, count);
}

typedef struct {
    mr_value object; /* First, so that a table can point to the whole. */
    mr_table members;
} object_index;

static MR_NOINLINE jn_value indexed_member(jn_run *run, jn_value object, mr_str name)
{
    mr_field *slot = jn_slot(run, &run->indexes, jn_identity(object));
    if (!slot->value) {
        object_index *index = JN_NEW(run, object_index, *object);
        jn_put_members(run, &index->members, object);
        slot->value = &index->object;
    }
    const mr_field *found = mr_table_find(&((const object_index *)slot->value)->members, name);
    return found ? found->value : NULL;
}

jn_value jn_member(jn_run *run, jn_value object, mr_str name)
{
    if (mr_value_member_count(object) >= LARGE_OBJECT &&
        ++run->long_searches > SEARCHES_BEFORE_INDEXING)
        return indexed_member(run, object, name);
    return mr_value_member(object, name);
}

static void collect_members(jn_run *run, jn_value array, mr_str name, jn_list *found)
{
    jn_spend(run, array->len);
    for (size_t i = 0; i < array->len; i++) {
        if (jn_is(&array->items[i], JN_ARRAY))
            collect_members(run, &array->items[i], name, found);
        else
            jn_add_items(run, found, jn_member(run, &array->items[i], name));
    }
}

jn_value jn_lookup(jn_run *run, jn_value value, mr_str name)
{
    if (!jn_is(value, JN_ARRAY))
        return jn_member(run, value, name);
    jn_list found = {0};
    collect_members(run, value, name, &found);
    return jn_from_list(run, &found, JN_SEQUENCE);
}

static void *copy_of(jn_run *run, const void *bytes, size_t size)
{
    return memcpy(jn_alloc(run, size), bytes, size);
}

jn_value jn_map_children(jn_run *run, jn_value value, jn_value (*map)(jn_run *, void *, jn_value),
                         void *argument)
{
    if (!jn_is(value, JN_ARRAY | JN_OBJECT))
        return value;
    jn_spend(run, value->len);
    bool is_object = value->kind == MR_OBJECT;
    mr_field *members = NULL;
    mr_value *items = NULL;
    for (size_t i = 0; i < value->len; i++) {
        jn_value child = is_object ? value->members[i].value : &value->items[i];
        jn_value mapped = map(run, argument, child);
        if (mapped == child)
            continue;
        if (is_object) {
            members =
                members ? members : copy_of(run, value->members, value->len * sizeof *members);
            mr_field_assign(&members[i], mapped);
        } else {
            items = items ? items : copy_of(run, value->items, value->len * sizeof *items);
            items[i] = *mapped;
        }
    }
    if (members)
        return jn_from_members(run, members, value->len);
    return items ? jn_from_list(run, &(jn_list){items, value->len}, MR_ARRAY) : value;
}

typedef struct {
    int64_t depth;
    int64_t bytes; /* Values can share parts, so a small one can be huge when it is written. */
} export_state;

static jn_value export_value(jn_run *run, void *self, jn_value value)
{
    export_state *state = self;
    state->bytes += BYTES_A_VALUE + (jn_is(value, JN_STRING | JN_NUMBER) ? (int64_t)value->len : 0);
    for (size_t i = 0; i < mr_value_member_count(value); i++)
        state->bytes += value->members[i].name_len;
    if (state->bytes > run->limits->bytes)
        jn_fail(run, "U1001", "the result is larger than maxMemory (%" PRId64 " bytes)",
                run->limits->bytes);
    if (value->kind == JN_FUNCTION)
        jn_fail(run, "U1002", "the result holds a function, which JSON cannot");
    if (value->kind == MR_DOUBLE && !value->has_digits)
        jn_finite(run, value);
    if (!jn_is(value, JN_ARRAY | JN_OBJECT))
        return value;

    if (++state->depth > run->limits->result_depth)
        jn_fail(run, "U1001", "the result is nested deeper than limits.maxDepth (%" PRId64 ")",
                run->limits->result_depth);
    value = jn_map_children(run, value, export_value, state);
    state->depth--;
    return value->kind > MR_OBJECT ? jn_with_kind(run, value, MR_ARRAY) : value;
}

jn_value jn_export(jn_run *run, jn_value value)
{
    return value ? export_value(run, &(export_state){0}, value) : NULL;
}
