/* Building arrays and objects. */
#include "base/glance.h"
#include "document/value.h"

enum {
    FIRST_BYTES = 128
};

MR_NOINLINE void mr_builder_grow(mr_builder *builder, size_t item_size)
{
    builder->capacity = builder->capacity ? 2 * builder->capacity : FIRST_BYTES / item_size;
    void *items = mr_arena_alloc(builder->arena, builder->capacity * item_size);
    if (builder->count)
        memcpy(items, builder->items, builder->count * item_size);
    builder->items = items;
}

void mr_builder_add(mr_builder *builder, const mr_value *value)
{
    mr_builder_push(builder, *value);
}

void mr_builder_add_text(mr_builder *builder, mr_str text)
{
    mr_builder_push(
        builder, (mr_value){.kind = MR_STRING, .text = text.ptr ? text.ptr : "", .len = text.len});
}

const mr_value *mr_builder_array(mr_builder *builder)
{
    return mr_value_new(
        builder->arena,
        (mr_value){.kind = MR_ARRAY, .items = builder->items, .len = builder->count});
}

void mr_builder_add_member(mr_builder *builder, mr_str name, const mr_value *value)
{
    if (builder->count == builder->capacity)
        mr_builder_grow(builder, sizeof(mr_field));
    ((mr_field *)builder->items)[builder->count++] =
        (mr_field){.name = name.ptr, .name_len = (uint32_t)name.len, .value = value};
}

static MR_NOINLINE void merge_repeated_names(mr_builder *builder)
{
    const mr_field *members = builder->items;
    mr_table distinct;
    mr_table_init(&distinct, builder->arena, builder->count);
    for (size_t i = 0; i < builder->count; i++)
        mr_table_ensure(&distinct, builder->arena, mr_field_name(&members[i]))->value =
            members[i].value;
    *builder = (mr_builder){builder->arena, distinct.fields, distinct.count, distinct.count};
}

/* Most objects are small, and their names' lengths and ends show that they differ. */
static bool may_repeat_a_name(const mr_builder *builder)
{
    const mr_field *members = builder->items;
    uint64_t seen = 0;
    for (size_t i = 0; i < builder->count; i++) {
        uint64_t bit = mr_str_glance(mr_field_name(&members[i]));
        if (seen & bit)
            return true;
        seen |= bit;
    }
    return false;
}

const mr_value *mr_builder_object(mr_builder *builder)
{
    if (may_repeat_a_name(builder))
        merge_repeated_names(builder);
    return mr_value_new(
        builder->arena,
        (mr_value){.kind = MR_OBJECT, .members = builder->items, .len = builder->count});
}

/* Each array sees only its own length of a store, so the longest can grow without changing any. */
typedef struct {
    const mr_arena *owner;
    size_t used;
    size_t capacity;
    mr_value items[];
} array_store;

static array_store *store_with_room(const mr_arena *arena, const mr_value *list, size_t extra)
{
    if (!list || !list->growable)
        return NULL;
    array_store *store = (array_store *)((const char *)list->items - offsetof(array_store, items));
    bool fits =
        store->owner == arena && store->used == list->len && store->capacity - store->used >= extra;
    return fits ? store : NULL;
}

static void store_items(array_store *store, const mr_value *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        store->items[store->used++] = items[i];
}

const mr_value *mr_array_append(mr_arena *arena, const mr_value *list, const mr_value *items,
                                size_t count)
{
    array_store *store = store_with_room(arena, list, count);
    if (!store) {
        size_t capacity = 2 * (mr_value_count(list) + count) + 2;
        store = mr_arena_alloc(arena, sizeof *store + capacity * sizeof *items);
        *store = (array_store){.owner = arena, .capacity = capacity};
        store_items(store, mr_value_at(list, 0), mr_value_count(list));
    }
    store_items(store, items, count);
    return mr_value_new(
        arena,
        (mr_value){.kind = MR_ARRAY, .growable = true, .items = store->items, .len = store->used});
}

const mr_value *mr_value_with_member(mr_arena *arena, const mr_value *object, mr_str name,
                                     const mr_value *value)
{
    size_t count = mr_value_member_count(object);
    mr_field *members = mr_arena_alloc(arena, (count + 1) * sizeof *members);
    size_t at = count;
    for (size_t i = 0; i < count; i++) {
        members[i] = object->members[i];
        if (mr_str_equal(mr_field_name(&members[i]), name))
            at = i;
    }
    members[at] = (mr_field){.name = name.ptr, .name_len = (uint32_t)name.len, .value = value};
    return mr_value_new(
        arena, (mr_value){.kind = MR_OBJECT, .members = members, .len = count + (at == count)});
}
