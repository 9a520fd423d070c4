/* A synced run: recover, look for drift, run the connectors, merge, and delete. */
#include "engine/sync/sync.h"

#include <inttypes.h>

#include "engine/kafka/voyage.h"
#include "engine/runner.h"
#include "engine/sync/steps.h"

bool mr_run_keeps_ledgers(const mr_run *run)
{
    const mr_job *job = run->job;
    return job->settings.sync.only_plans ||
           ((job->indexer.send_enabled || job->kafka) && !mr_run_is_preview(run) &&
            !mr_run_is_observed(run) && !job->is_replay && !job->is_service);
}

static mr_tracker *new_tracker(mr_run *run)
{
    return run->tracker = g_new(mr_tracker, 1);
}

static void free_tracker(mr_run *run, mr_tracker *outer)
{
    if (run->job->has_stuck_threads)
        return;
    mr_tracker_close(run->tracker);
    g_free(run->tracker);
    run->tracker = outer;
}

/* A pass that is cut short, or stopped by the guard, leaves its journal for the next run. */
static mr_status run_pass(mr_tracker *tracker, mr_merge *merge, mr_error *err)
{
    mr_run *run = tracker->run;
    mr_ledger *ledger = &tracker->ledger;
    mr_run_connectors(run);
    *merge = mr_tracker_findings(tracker);
    if (!merge->is_whole)
        return mr_stopped(err);
    MR_TRY(mr_voyages_land(tracker, err));
    uint64_t baseline = ledger->baseline;
    MR_TRY(mr_tracker_merge(tracker, merge, err));
    MR_TRY(mr_guard_check(tracker, baseline, err));
    MR_TRY(mr_shelf_commit(ledger->shelf, err));
    run->sync.withheld = merge->withheld;
    run->sync.shared = merge->shared;
    if (run->job->settings.sync.only_plans)
        return MR_OK;
    if (ledger->doomed && mr_sweep(tracker, NULL, &run->sync.deletions))
        MR_TRY(mr_sweep_forget_doomed(ledger, err));
    return mr_run_is_stopping(run) ? mr_stopped(err) : MR_OK;
}

static mr_status sync_all(mr_tracker *tracker, mr_run *run, mr_error *err)
{
    const mr_sync_settings *sync = &run->job->settings.sync;
    MR_TRY(mr_tracker_open(tracker, run, sync->place, NULL, err));
    if (!mr_run_open_indexer(run))
        return mr_stopped(err);
    MR_TRY(mr_voyages_recover(tracker, err));
    if (sync->rebuilds)
        return mr_rebuild(tracker, err);
    MR_TRY(mr_tracker_check_connectors(tracker, err));
    MR_TRY(mr_drift_check(tracker, err));
    mr_merge merge;
    MR_TRY(run_pass(tracker, &merge, err));
    if (sync->only_plans)
        return MR_OK;
    if (merge.needs_repair && run->sync.has_read_stream) {
        mr_log(MR_LOG_WARN, "Sync",
               "Documents now share an id; the next run sends those in order.");
    } else if (merge.needs_repair) {
        run->sync.is_repairing = true;
        mr_log(MR_LOG_INFO, "Sync",
               "Documents now share an id; reading the sources again, to send those in order.");
        uint64_t unchanged[] = {run->sync.unchanged, run->sync.unchanged_units};
        MR_TRY(run_pass(tracker, &merge, err));
        run->sync.unchanged = unchanged[0];
        run->sync.unchanged_units = unchanged[1];
    }
    return mr_drift_record(tracker, err);
}

void mr_sync_execute(mr_run *run)
{
    mr_error err;
    run->sync.has_run = true;
    run->sync.is_unfinished =
        !mr_run_check(run, run->job->settings.sync.rebuilds ? "Rebuild failed:" : "Sync failed:",
                      sync_all(new_tracker(run), run, &err), &err);
    free_tracker(run, NULL);
}

/* State */

static bool has_not_expired(const mr_unit_row *unit)
{
    return !(unit->marks & MR_UNIT_EXPIRED);
}

static mr_status run_with_state(mr_tracker *tracker, mr_run *run,
                                const mr_connector_plan *connector, mr_connector_result *result,
                                mr_error *err)
{
    const mr_state *state = connector->state;
    mr_ledger *ledger = &tracker->ledger;
    MR_TRY(mr_tracker_open(tracker, run, connector->state_place, state, err));
    mr_run_with_pipeline(run, connector, result);
    mr_merge merge = mr_tracker_findings(tracker);
    if (!merge.is_whole)
        return mr_stopped(err);
    MR_TRY(mr_tracker_merge(tracker, &merge, err));
    MR_TRY(mr_shelf_commit(ledger->shelf, err));
    if (merge.has_gaps)
        mr_log(MR_LOG_WARN, "Sync", "Nothing expires, since the listing was incomplete.");
    if (!merge.expired && !ledger->doomed)
        return MR_OK;
    if ((state->tombstone && !mr_sweep(tracker, connector, result)) || !state->forgets_expired)
        return MR_OK;
    MR_TRY(mr_shelf_begin(ledger->shelf, err));
    MR_TRY(mr_ledger_save_units(ledger, has_not_expired, err));
    MR_TRY(mr_sweep_forget_doomed(ledger, err));
    return mr_shelf_commit(ledger->shelf, err);
}

void mr_state_execute(mr_run *run, const mr_connector_plan *connector, mr_connector_result *result)
{
    mr_tracker *outer = run->tracker;
    mr_error err;
    mr_run_check(run, "Cannot keep the state:",
                 run_with_state(new_tracker(run), run, connector, result, &err), &err);
    free_tracker(run, outer);
}

/* The summary */

static bool has_failed_connector(const mr_run *run)
{
    for (size_t i = 0; i < run->job->connector_count; i++) {
        if (run->results[i].state == MR_CONNECTOR_FAILED)
            return true;
    }
    return false;
}

void mr_sync_write_summary(const mr_run *run, mr_buf *out)
{
    const mr_sync_result *sync = &run->sync;
    if (!sync->has_run)
        return;
    mr_buf_printf(out,
                  "Sync: %" PRIu64 " files unchanged. %" PRIu64 " other docs unchanged. %" PRIu64
                  " docs deleted.",
                  sync->unchanged_units, sync->unchanged, sync->deletions.counts.succeeded);
    if (sync->deletions.counts.failed)
        mr_buf_printf(out, " %" PRIu64 " deletions FAILED.", sync->deletions.counts.failed);
    if (sync->withheld)
        mr_buf_printf(out, " %" PRIu64 " missing docs are kept until all can be read.",
                      sync->withheld);
    if (sync->shared)
        mr_buf_printf(out, " %" PRIu64 " ids are shared by several docs, which every run sends.",
                      sync->shared);
    if (mr_run_is_aborted(run) && !has_failed_connector(run))
        mr_buf_printf(out, " ERROR. %s", run->failure.message);
    mr_buf_put(out, '\n');
}
