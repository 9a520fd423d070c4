/* Building and walking the config tree. */
#include "config/node.h"

#include <stdlib.h>
#include <xxhash.h>

#include "config/convert.h"
#include "millrace/json.h"

/* An object with room for more members than this has a hash index. */
enum {
    SMALL_OBJECT = 16
};

static uint32_t *slot_of(const mr_node *object, mr_str key)
{
    size_t mask = 2 * (size_t)object->capacity - 1;
    /* The address is a seed that whoever chose the keys cannot know. */
    size_t at = XXH3_64bits_withSeed(key.ptr, key.len, (uintptr_t)object->index) & mask;
    while (object->index[at] && !mr_str_equal(object->members[object->index[at] - 1].key, key))
        at = (at + 1) & mask;
    return &object->index[at];
}

static void fill_index(mr_node *object)
{
    memset(object->index, 0, 2 * sizeof(uint32_t) * object->capacity);
    for (uint32_t i = 0; i < object->count; i++)
        *slot_of(object, object->members[i].key) = i + 1;
}

static void grow(mr_arena *arena, mr_node *parent)
{
    parent->capacity = parent->capacity ? parent->capacity * 2 : 2;
    mr_member *members = mr_arena_alloc(arena, parent->capacity * sizeof *members);
    if (parent->count)
        memcpy(members, parent->members, parent->count * sizeof *members);
    parent->members = members;
    if (parent->kind == MR_CONFIG_OBJECT && parent->capacity > SMALL_OBJECT) {
        parent->index = mr_arena_alloc(arena, 2 * sizeof(uint32_t) * parent->capacity);
        fill_index(parent);
    }
}

void mr_node_add(mr_arena *arena, mr_node *parent, mr_member member)
{
    if (parent->count == parent->capacity)
        grow(arena, parent);
    parent->members[parent->count++] = member;
    if (parent->index)
        *slot_of(parent, member.key) = parent->count;
}

mr_member *mr_node_find(const mr_node *object, mr_str key)
{
    if (!object || object->kind != MR_CONFIG_OBJECT)
        return NULL;
    if (object->index) {
        uint32_t position = *slot_of(object, key);
        return position ? &object->members[position - 1] : NULL;
    }
    for (size_t i = 0; i < object->count; i++)
        if (mr_str_equal(object->members[i].key, key))
            return &object->members[i];
    return NULL;
}

void mr_node_remove_valueless(mr_node *parent)
{
    uint32_t before = parent->count;
    parent->count = 0;
    for (uint32_t i = 0; i < before; i++)
        if (parent->members[i].value)
            parent->members[parent->count++] = parent->members[i];
    if (parent->index && parent->count < before)
        fill_index(parent);
}

static int64_t list_position(mr_str key)
{
    guint64 position = 0;
    bool valid = g_ascii_string_to_unsigned(key.ptr, 10, 0, INT32_MAX, &position, NULL);
    return valid ? (int64_t)position : -1;
}

static int compare_positions(const void *a, const void *b)
{
    return (int)(list_position(((const mr_member *)a)->key) -
                 list_position(((const mr_member *)b)->key));
}

const mr_node *mr_node_as_list(mr_arena *arena, const mr_node *node)
{
    if (node->kind != MR_CONFIG_OBJECT)
        return node;
    mr_node *list = mr_arena_alloc(arena, sizeof *list);
    *list = (mr_node){.kind = MR_CONFIG_LIST, .place = node->place};
    for (size_t i = 0; i < node->count; i++)
        if (list_position(node->members[i].key) >= 0)
            mr_node_add(arena, list, node->members[i]);
    if (!list->count)
        return node;
    qsort(list->members, list->count, sizeof *list->members, compare_positions);
    return list;
}

const char *mr_node_kind_name(const mr_node *node)
{
    static const char *const names[] = {
        [MR_CONFIG_NULL] = "null",       [MR_CONFIG_BOOL] = "a boolean",
        [MR_CONFIG_NUMBER] = "a number", [MR_CONFIG_STRING] = "a string",
        [MR_CONFIG_LIST] = "a list",     [MR_CONFIG_OBJECT] = "an object",
    };
    return names[node->kind];
}

mr_config_kind mr_config_kind_of(const mr_config *node)
{
    return node ? (mr_config_kind)node->kind : MR_CONFIG_NULL;
}

mr_place mr_config_place(const mr_config *node)
{
    return node ? node->place : (mr_place){0};
}

mr_str mr_config_text(const mr_config *node)
{
    return node && node->kind != MR_CONFIG_NULL ? node->text : MR_STR_NONE;
}

size_t mr_config_count(const mr_config *node)
{
    return node ? node->count : 0;
}

const mr_config *mr_config_at(const mr_config *node, size_t index)
{
    return index < mr_config_count(node) ? node->members[index].value : NULL;
}

mr_str mr_config_key_at(const mr_config *object, size_t index)
{
    return index < mr_config_count(object) ? object->members[index].key : MR_STR_NONE;
}

const mr_config *mr_config_get(const mr_config *object, const char *key)
{
    const mr_member *member = mr_node_find(object, mr_str_from(key));
    return member && member->value->kind != MR_CONFIG_NULL ? member->value : NULL;
}

static const mr_value *structure_to_value(mr_arena *arena, const mr_node *node, bool is_data)
{
    mr_builder builder = {arena};
    for (size_t i = 0; i < node->count; i++) {
        const mr_value *value = mr_config_to_value(arena, node->members[i].value, is_data);
        if (node->kind == MR_CONFIG_LIST)
            mr_builder_add(&builder, value);
        else
            mr_builder_add_member(&builder, node->members[i].key, value);
    }
    return node->kind == MR_CONFIG_LIST ? mr_builder_array(&builder) : mr_builder_object(&builder);
}

static const mr_value *number_to_value(mr_arena *arena, mr_str text, bool is_data)
{
    mr_json_scan scan = {0};
    const mr_value *written;
    if (is_data && mr_json_parse(arena, text, &scan, &written, &(mr_error){0}) == MR_OK &&
        scan.offset == text.len)
        return written;
    /* As in Lucille, `1.0` is the integer 1. */
    int64_t whole = 0;
    return mr_convert_int(text, &whole) ? mr_value_int(arena, whole) : mr_value_number(arena, text);
}

const mr_value *mr_config_to_value(mr_arena *arena, const mr_config *node, bool is_data)
{
    switch (mr_config_kind_of(node)) {
    case MR_CONFIG_NULL:
        return mr_value_null();
    case MR_CONFIG_BOOL:
        return mr_value_bool(mr_node_is_true(node));
    case MR_CONFIG_NUMBER:
        return number_to_value(arena, node->text, is_data);
    case MR_CONFIG_STRING:
        return mr_value_string(arena, node->text);
    default:
        return structure_to_value(arena, node, is_data);
    }
}
