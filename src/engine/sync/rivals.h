/* One part of the ledger in memory, and settling among its claims to the same id. */
#ifndef MR_ENGINE_SYNC_RIVALS_H
#define MR_ENGINE_SYNC_RIVALS_H

#include "engine/sync/merge.h"

typedef enum {
    MR_FATE_REPLACED, /* Another entry says the same. */
    MR_FATE_DROPPED,
    MR_FATE_DOOMED, /* Dropped, and its id is to be deleted. */
    /* The rest stay. */
    MR_FATE_KEPT, /* It is not known whether its document is still in the source. */
    MR_FATE_SKIPPED,
    MR_FATE_SENT,
} mr_fate;

typedef struct {
    mr_claim claim;
    mr_unit_row *unit;
    mr_fate fate;
    uint32_t earlier; /* One more than the index of the previous claim to its id, or 0. */
} mr_rival;

/* `entries` are in the order that they were written to the index. Changes their fates and flags. */
void mr_settle_rivals(mr_merge *merge, mr_rival *entries, size_t count);

#endif
