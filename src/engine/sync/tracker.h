/*
 * The tracker joins a ledger to the lanes of a run. The connector's thread skips units; workers
 * skip documents, and put a mark before each of the others; the indexer's thread, which sees all in
 * order, journals the operations that follow a mark as that document's claims.
 *
 * Across Kafka, the runner sees no operations. It journals one claim without an id for each
 * document, which is sure once that is done; the others come later (see engine/kafka/voyage.h).
 */
#ifndef MR_ENGINE_SYNC_TRACKER_H
#define MR_ENGINE_SYNC_TRACKER_H

#include "engine/run.h"
#include "engine/sync/journal.h"
#include "engine/sync/merge.h"

/* A set that is read from the shelf when it is first needed, which may be never. */
typedef struct {
    mr_gathering by;
    _Atomic(mr_set *) set;
} mr_lazy_set;

struct mr_tracker {
    mr_run *run;
    mr_ledger ledger;
    mr_journal journal;
    const mr_state *state; /* NULL for `sync`. */
    int64_t started;       /* In milliseconds since 1970. */
    mr_lazy_set fingerprints;
    mr_lazy_set listed;
    mr_lazy_set keys; /* For a plan: those that were seen are to be updated. */
    bool has_gaps;
    uint64_t pass;             /* A token, which is new after each merge. */
    uint64_t stored_elsewhere; /* Operations that events reported in this pass. */

    /* Of the connector that is running. */
    uint64_t root;
    uint64_t document_salt;
    uint64_t unit_salt;
    bool has_units;
    /* The indexer thread's: the last mark. It is MR_CLAIM_FIRST until it has a claim. */
    mr_claim document;
    bool has_document;
};

/* Opens the ledger, and takes in what an earlier run left in the journal. It is to be closed even
   if this fails. */
mr_status mr_tracker_open(mr_tracker *tracker, mr_run *run, mr_ledger_place place,
                          const mr_state *state, mr_error *err);
/* Merges a journal that no whole pass wrote. */
mr_status mr_tracker_recover(mr_tracker *tracker, mr_error *err);
void mr_tracker_close(mr_tracker *tracker);
/* Fails if a connector that was synced now cannot be, as when it has begun to move its files.
   Notes those that are to be synced now. */
mr_status mr_tracker_check_connectors(mr_tracker *tracker, mr_error *err);
/* What a merge is to know of the pass that has ended. */
mr_merge mr_tracker_findings(mr_tracker *tracker);
/* Makes that merge, in a transaction that it leaves open, and gets ready for another pass. */
mr_status mr_tracker_merge(mr_tracker *tracker, mr_merge *merge, mr_error *err);
/* From any thread. */
mr_status mr_tracker_load(mr_tracker *tracker, mr_lazy_set *lazy, mr_set **set, mr_error *err);

/* For lanes */

/* The run's tracker, set up for this connector; NULL if it is not tracked. */
mr_tracker *mr_tracker_for(mr_run *run, const mr_connector_plan *connector);
/* From a worker, before any stage. Unless the document is to be skipped, adds its mark to `part`.
 */
mr_status mr_tracker_admit(mr_tracker *tracker, mr_doc *doc, const mr_item *origin, mr_buf *scratch,
                           mr_packet *part, bool *is_skipped, mr_error *err);
/* From a worker, before the failure of something that is no document. */
void mr_tracker_mark_unreadable(const mr_item *origin, mr_packet *part);
/* From the indexer's thread. None of the part may be sent before a flush has followed. */
mr_status mr_tracker_journal(mr_tracker *tracker, mr_packet *part, mr_error *err);
mr_status mr_tracker_flush(mr_tracker *tracker, mr_error *err);

#endif
