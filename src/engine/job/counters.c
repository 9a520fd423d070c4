/* What stages count for the run summary. */
#include <stdatomic.h>

#include "engine/job/job.h"

mr_counter *mr_setup_counter(mr_setup *setup, const char *label)
{
    mr_counter **last = &((const mr_setup_scope *)setup->engine)->stage->counters;
    while (*last)
        last = &(*last)->next;
    *last = mr_arena_zero(mr_setup_arena(setup), sizeof **last);
    (*last)->label = label;
    return *last;
}

uint64_t mr_counter_add(mr_counter *counter, uint64_t amount)
{
    return atomic_fetch_add(&counter->total, amount) + amount;
}
