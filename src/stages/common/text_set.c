/* An open-addressed hash set of texts. */
#include "stages/common/text_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/glance.h"

enum {
    FEW = 8,       /* Up to this many are found sooner without hashing. */
    SPARSE = 1024, /* Up to this many, room is cheaper than a second probe. */
};

mr_text_set mr_text_set_new(mr_arena *arena, size_t most)
{
    size_t size = FEW;
    while (most >= FEW && size < (most < SPARSE ? 4 : 2) * most)
        size *= 2;
    return (mr_text_set){mr_arena_zero(arena, size * sizeof(mr_str)), size - 1};
}

/* The slot that holds the text, or the empty one where it belongs. */
static mr_str *find_slot(const mr_text_set *set, mr_str text)
{
    /* The address differs from run to run, so no input can be made to collide. */
    size_t at =
        set->mask < FEW ? 0 : XXH3_64bits_withSeed(text.ptr, text.len, (uintptr_t)set->slots);
    for (;; at++) {
        mr_str *slot = &set->slots[at & set->mask];
        if (!slot->ptr || mr_str_equal(*slot, text))
            return slot;
    }
}

bool mr_text_set_add(mr_text_set *set, mr_str text)
{
    mr_str *slot = find_slot(set, text);
    bool is_new = !slot->ptr;
    *slot = text;
    set->glances |= mr_str_glance(text);
    return is_new;
}

bool mr_text_set_has(const mr_text_set *set, mr_str text)
{
    return set->glances & mr_str_glance(text) && find_slot(set, text)->ptr;
}
