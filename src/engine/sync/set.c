/* Linear probing. A slot holds a hash's low 48 bits, and its place stands for the others. */
#include "engine/sync/set.h"

#include <glib.h>
#include <stdatomic.h>

enum {
    MARK_BITS = 2,
    MARKS_PER_BYTE = 8 / MARK_BITS,
};

typedef struct {
    uint16_t parts[3];
} slot;

struct mr_set {
    size_t count;
    size_t capacity;
    slot *slots;
    atomic_uchar *marks;
};

mr_set *mr_set_new(size_t most)
{
    mr_set *set = g_new0(mr_set, 1);
    set->capacity = most + most / 6 + 16;
    set->slots = g_new0(slot, set->capacity);
    set->marks = g_new0(atomic_uchar, set->capacity / MARKS_PER_BYTE + 1);
    return set;
}

void mr_set_free(mr_set *set)
{
    if (!set)
        return;
    g_free(set->slots);
    g_free(set->marks);
    g_free(set);
}

size_t mr_set_count(const mr_set *set)
{
    return set->count;
}

static uint64_t content(const mr_set *set, size_t place)
{
    const uint16_t *parts = set->slots[place].parts;
    return parts[0] | (uint64_t)parts[1] << 16 | (uint64_t)parts[2] << 32;
}

static uint64_t remainder_of(uint64_t hash)
{
    return MAX(hash & 0xFFFFFFFFFFFF, 1);
}

/* The hash's slot, or the empty one that it would take. */
static size_t find(const mr_set *set, uint64_t hash)
{
    size_t place = (size_t)(((unsigned __int128)hash * set->capacity) >> 64);
    for (uint64_t found; (found = content(set, place)) && found != remainder_of(hash);)
        place = place + 1 < set->capacity ? place + 1 : 0;
    return place;
}

static unsigned marks_at(const mr_set *set, size_t place)
{
    unsigned byte = atomic_load_explicit(&set->marks[place / MARKS_PER_BYTE], memory_order_relaxed);
    return byte >> (place % MARKS_PER_BYTE * MARK_BITS);
}

static void mark(mr_set *set, size_t place, unsigned marks)
{
    atomic_fetch_or_explicit(&set->marks[place / MARKS_PER_BYTE],
                             marks << (place % MARKS_PER_BYTE * MARK_BITS), memory_order_relaxed);
}

bool mr_set_add(mr_set *set, uint64_t hash, unsigned marks)
{
    size_t place = find(set, hash);
    if (!content(set, place)) {
        if (set->count + 1 == set->capacity)
            return false;
        uint64_t low = remainder_of(hash);
        set->slots[place] = (slot){{(uint16_t)low, (uint16_t)(low >> 16), (uint16_t)(low >> 32)}};
        set->count++;
    }
    if (marks)
        mark(set, place, marks);
    return true;
}

bool mr_set_has(const mr_set *set, uint64_t hash)
{
    return set && content(set, find(set, hash));
}

bool mr_set_was_seen(const mr_set *set, uint64_t hash)
{
    return set && marks_at(set, find(set, hash)) & MR_SET_SEEN;
}

bool mr_set_see(mr_set *set, uint64_t hash)
{
    if (!set)
        return false;
    size_t place = find(set, hash);
    if (!content(set, place) || marks_at(set, place) & MR_SET_BARRED)
        return false;
    mark(set, place, MR_SET_SEEN);
    return true;
}
