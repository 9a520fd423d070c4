/* An ordered table of fields with a hash index: the body of a document. */
#ifndef MR_DOCUMENT_TABLE_H
#define MR_DOCUMENT_TABLE_H

#include "millrace/value.h"

/* A field has a value, its compact JSON, or both. With neither, it was removed. */
typedef struct {
    const char *name;
    uint32_t name_len : 31;
    uint32_t as_read : 1; /* `name` and `wire` are slices of one `"name":value` in the input. */
    uint32_t wire_len;
    const char *wire;
    const mr_value *value;
} mr_field;

typedef struct {
    mr_field *fields;
    uint32_t *slots; /* Twice the capacity, probed linearly: a field's index plus one, or 0. */
    uint32_t count;  /* Removed fields too: they keep their place, so cursors stay valid. */
    uint32_t capacity;
} mr_table;

/* Random, so that no input can be made to collide. */
extern uint64_t mr_table_seeds[2];

void mr_table_init(mr_table *table, mr_arena *arena, size_t expected_count);
void mr_table_grow(mr_table *table, mr_arena *arena);
/* The copy shares names and values. */
void mr_table_clone(mr_table *clone, mr_arena *arena, const mr_table *table);

static inline mr_str mr_field_name(const mr_field *field)
{
    return (mr_str){field->name, field->name_len};
}

static inline bool mr_field_is_live(const mr_field *field)
{
    return field->value || field->wire;
}

static inline void mr_field_assign(mr_field *field, const mr_value *value)
{
    field->value = value;
    field->wire = NULL;
    field->as_read = false;
}

enum {
    MR_SHORT_NAME = 16
};

/* With its length, these tell a short name from all others, and cost no call to get. */
typedef struct {
    uint64_t head, tail;
} mr_name_ends;

static MR_ALWAYS_INLINE mr_name_ends mr_ends_of_width(mr_str name, size_t width)
{
    mr_name_ends ends = {0};
    memcpy(&ends.head, name.ptr, width);
    memcpy(&ends.tail, name.ptr + name.len - width, width);
    return ends;
}

static MR_ALWAYS_INLINE mr_name_ends mr_ends_of(mr_str name)
{
    if (name.len >= 8)
        return mr_ends_of_width(name, 8);
    if (name.len >= 4)
        return mr_ends_of_width(name, 4);
    if (name.len >= 2)
        return mr_ends_of_width(name, 2);
    return name.len ? mr_ends_of_width(name, 1) : (mr_name_ends){0};
}

uint32_t *mr_table_long_slot(const mr_table *table, mr_str name);

/* The slot that holds the name, or the empty one where it belongs. */
static MR_ALWAYS_INLINE uint32_t *mr_table_slot(const mr_table *table, mr_str name)
{
    if (MR_UNLIKELY(name.len > MR_SHORT_NAME))
        return mr_table_long_slot(table, name);
    mr_name_ends ends = mr_ends_of(name);
    __uint128_t product =
        (__uint128_t)(ends.head ^ mr_table_seeds[0]) * (ends.tail ^ mr_table_seeds[1]);
    uint32_t mask = 2 * table->capacity - 1;
    for (uint32_t at = (uint32_t)((product >> 64) ^ (product >> 32));; at++) {
        uint32_t *slot = &table->slots[at & mask];
        if (!*slot)
            return slot;
        const mr_field *field = &table->fields[*slot - 1];
        if (field->name_len != name.len)
            continue;
        mr_name_ends other = mr_ends_of((mr_str){field->name, name.len});
        if (((ends.head ^ other.head) | (ends.tail ^ other.tail)) == 0)
            return slot;
    }
}

static MR_ALWAYS_INLINE mr_field *mr_table_find(const mr_table *table, mr_str name)
{
    uint32_t slot = *mr_table_slot(table, name);
    return slot && mr_field_is_live(&table->fields[slot - 1]) ? &table->fields[slot - 1] : NULL;
}

/* The field of that name, added at the end with no value if it is missing. */
static MR_ALWAYS_INLINE mr_field *mr_table_ensure(mr_table *table, mr_arena *arena, mr_str name)
{
    if (MR_UNLIKELY(table->count == table->capacity))
        mr_table_grow(table, arena);
    uint32_t *slot = mr_table_slot(table, name);
    if (*slot && mr_field_is_live(&table->fields[*slot - 1]))
        return &table->fields[*slot - 1];
    mr_field *field = &table->fields[table->count];
    *field = (mr_field){.name = name.ptr, .name_len = (uint32_t)name.len};
    *slot = ++table->count;
    return field;
}

#endif
