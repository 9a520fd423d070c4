/* `run --rebuild`. The ledger changes in one transaction, which commits once the new index is live.
 */
#include <inttypes.h>

#include "engine/runner.h"
#include "engine/sync/steps.h"

#define LEFT_ALONE "the live index is left as it was, since "

static mr_status check_result(mr_tracker *tracker, const mr_merge *merge, uint64_t baseline,
                              mr_error *err)
{
    const mr_job *job = tracker->run->job;
    const mr_sync_settings *sync = &job->settings.sync;
    uint64_t failed = 0;
    for (size_t i = 0; i < job->connector_count; i++)
        failed += tracker->run->results[i].counts.failed;
    if (failed && !sync->allows_deletes)
        return mr_fail(err, MR_ERR_FATAL,
                       LEFT_ALONE "%" PRIu64 " documents failed; --allow-deletes goes without them",
                       failed);
    uint64_t documents = tracker->ledger.documents;
    if (documents < baseline && mr_guard_forbids(sync, baseline - documents, baseline))
        return mr_fail(err, MR_ERR_FATAL,
                       LEFT_ALONE
                       "the source went from %" PRIu64 " documents to %" PRIu64
                       " (sync.maxDeleteFraction); if that is right, add --allow-deletes",
                       baseline, documents);

    mr_index_facts facts = {0};
    MR_TRY(job->indexer.def->inspect(job->indexer.self, MR_STR_NONE, tracker->ledger.arena, &facts,
                                     err));
    /* How many a deletion by field took is not known. Children can add to a backend's count. */
    uint64_t least =
        job->indexer.delete_by_field_field.ptr ? 1 : merge->ids - MIN(failed, merge->ids);
    if (facts.count < least)
        return mr_fail(err, MR_ERR_FATAL,
                       LEFT_ALONE "the new one holds %" PRIu64 " documents, and %" PRIu64
                                  " were sent",
                       facts.count, merge->ids);
    if (!facts.count && !sync->allows_deletes)
        return mr_fail(err, MR_ERR_FATAL,
                       LEFT_ALONE "the new one is empty; if that is right, add --allow-deletes");
    return MR_OK;
}

static mr_status fill(mr_tracker *tracker, mr_error *err)
{
    uint64_t baseline = tracker->ledger.baseline;
    MR_TRY(mr_shelf_begin(tracker->ledger.shelf, err));
    MR_TRY(mr_ledger_empty(&tracker->ledger, err));
    mr_run_connectors(tracker->run);
    mr_merge merge = mr_tracker_findings(tracker);
    if (!merge.is_whole)
        return mr_stopped(err);
    MR_TRY(mr_tracker_merge(tracker, &merge, err));
    MR_TRY(mr_shelf_commit(tracker->ledger.shelf, err));
    MR_TRY(check_result(tracker, &merge, baseline, err));
    return mr_drift_record(tracker, err);
}

mr_status mr_rebuild(mr_tracker *tracker, mr_error *err)
{
    const mr_indexer_plan *indexer = &tracker->run->job->indexer;
    MR_TRY(indexer->def->start_rebuild(indexer->self, err));
    mr_status status = fill(tracker, err);
    if (status == MR_OK) {
        MR_TRY(indexer->def->end_rebuild(indexer->self, true, err));
        return mr_shelf_commit(tracker->ledger.shelf, err);
    }
    mr_error cause;
    if (!tracker->run->job->has_stuck_threads &&
        indexer->def->end_rebuild(indexer->self, false, &cause) != MR_OK)
        mr_log(MR_LOG_WARN, "Sync", "The unfinished index is left behind: %s", cause.message);
    return status;
}
