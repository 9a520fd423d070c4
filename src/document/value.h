/* How a value is stored. */
#ifndef MR_DOCUMENT_VALUE_H
#define MR_DOCUMENT_VALUE_H

#include "document/table.h"

struct mr_value {
    uint64_t kind : 6;
    uint64_t has_digits : 1; /* A number that is still the `text` it was read from. */
    uint64_t growable : 1;   /* An array made by mr_array_append. */
    uint64_t len : 56;       /* Of `text`, `items` or `members`. */
    union {
        bool truth;
        int64_t integer;
        double real; /* MR_FLOAT too, which it holds exactly. */
        const char *text;
        const mr_value *items;
        const mr_field *members; /* Each has its `value`. */
    };
};

static inline mr_str mr_value_slice(const mr_value *value)
{
    return (mr_str){value->text, value->len};
}

static inline const mr_value *mr_value_new(mr_arena *arena, mr_value value)
{
    mr_value *stored = mr_arena_alloc(arena, sizeof *stored);
    *stored = value;
    return stored;
}

void mr_builder_grow(mr_builder *builder, size_t item_size);

/* By value: copying one that was just put together in memory would stall the processor. */
static MR_ALWAYS_INLINE void mr_builder_push(mr_builder *builder, mr_value value)
{
    if (MR_UNLIKELY(builder->count == builder->capacity))
        mr_builder_grow(builder, sizeof value);
    ((mr_value *)builder->items)[builder->count++] = value;
}

/* `list` (see mr_value_count) with more items, in amortised constant time an item. */
const mr_value *mr_array_append(mr_arena *arena, const mr_value *list, const mr_value *items,
                                size_t count);
/* A number without `has_digits`, as Java writes it. `out` has MR_FORMAT_MAX bytes. */
size_t mr_value_format_number(char *out, const mr_value *number);

#endif
