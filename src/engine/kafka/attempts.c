#include "engine/kafka/attempts.h"

enum {
    MOST_RESULTS = 1 << 28
};

static void free_attempts(void *first)
{
    for (mr_attempt *a = first, *next; a; a = next) {
        next = a->next;
        g_byte_array_unref(a->seen);
        g_free(a);
    }
}

GHashTable *mr_attempts_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_attempts);
}

static mr_attempt *attempt_for(GHashTable *attempts, void *document, uint32_t number)
{
    mr_attempt *first = g_hash_table_lookup(attempts, document);
    for (mr_attempt *a = first; a; a = a->next) {
        if (a->number == number)
            return a;
    }
    mr_attempt *added = g_new(mr_attempt, 1);
    *added = (mr_attempt){.number = number, .seen = g_byte_array_new()};
    if (first) {
        added->next = first->next;
        first->next = added;
    } else {
        g_hash_table_insert(attempts, document, added);
    }
    return added;
}

/* False if it was seen before. */
static bool see_result(mr_attempt *a, uint32_t result)
{
    guint8 bit = 1U << result % 8;
    while (a->seen->len <= result / 8)
        g_byte_array_append(a->seen, (const guint8 *)"", 1);
    if (a->seen->data[result / 8] & bit)
        return false;
    a->seen->data[result / 8] |= bit;
    return true;
}

const mr_attempt *mr_attempts_take(GHashTable *attempts, void *document, const mr_stamp *stamp)
{
    mr_attempt *a = attempt_for(attempts, document, stamp->attempt);
    if (stamp->result >= MOST_RESULTS || !see_result(a, stamp->result))
        return NULL;
    a->count = MAX(a->count, stamp->count);
    a->tally.of_type[stamp->type]++;
    a->tally.of_type[MR_EVENT_CREATE] += !stamp->count;
    a->reported++;
    return a;
}
