/* The steps of a sync, for the files of this folder. */
#ifndef MR_ENGINE_SYNC_STEPS_H
#define MR_ENGINE_SYNC_STEPS_H

#include "engine/sync/tracker.h"

/* guard.c */

/* After a merge: counts the source's documents that the doomed would remove altogether. `baseline`
   is the ledger's before that merge. Fails if they are too many. */
mr_status mr_guard_check(mr_tracker *tracker, uint64_t baseline, mr_error *err);
bool mr_guard_forbids(const mr_sync_settings *sync, uint64_t lost, uint64_t total);

/* sweep.c */

/* Sends deletions for the doomed, or with `state` the tombstones. True if all went through. */
bool mr_sweep(mr_tracker *tracker, const mr_connector_plan *owner, mr_connector_result *result);
mr_status mr_sweep_forget_doomed(mr_ledger *ledger, mr_error *err);

/* drift.c */

/* Before a run: if an index is not the one that the ledger describes, has all sent again. */
mr_status mr_drift_check(mr_tracker *tracker, mr_error *err);
/* After one: notes the identities of the indexes that have none yet. */
mr_status mr_drift_record(mr_tracker *tracker, mr_error *err);

/* rebuild.c */

mr_status mr_rebuild(mr_tracker *tracker, mr_error *err);

#endif
