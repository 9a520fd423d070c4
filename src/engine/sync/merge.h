/* Folding the journal into the ledger: which claims stay, and so which ids are to be deleted. */
#ifndef MR_ENGINE_SYNC_MERGE_H
#define MR_ENGINE_SYNC_MERGE_H

#include "engine/sync/ledger.h"

typedef struct {
    /* What the run found. With nothing set, as for one that was cut short, every claim stays. */
    bool is_whole;         /* Each connector ran to its end, and all has settled. */
    bool has_gaps;         /* A listing failed, so what was not seen may still exist. */
    const mr_set *skipped; /* Fingerprints; those that were seen. */
    const mr_set *listed;  /* Keys paired with units; the same, for MR_UNIT_IDS_LISTED. */
    /* For `state`, where a claim stays until its unit has been missed so many times; else 0. */
    int64_t runs_before_expiration;

    /* What the merge found. */
    uint64_t withheld; /* Documents that were not seen, and stay since something failed. */
    uint64_t expired;  /* Units. */
    uint64_t ids;      /* Those whose last operation was a write. */
    uint64_t shared;   /* Ids that several documents give. */
    /* A skipped document turned out to share an id with one that was sent, so the wrong one may
       have been written last. Another pass sends both. */
    bool needs_repair;
} mr_merge;

/* Within a transaction. Claims that go, and leave an id unclaimed, become the doomed. */
mr_status mr_merge_run(mr_merge *merge, mr_ledger *ledger, mr_error *err);

#endif
