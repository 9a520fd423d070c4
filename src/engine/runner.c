/* The runner: takes each connector through its phases, in turn. */
#include "engine/runner.h"
#include "base/clock.h"
#include "base/log.h"
#include "engine/kafka/link.h"
#include "engine/sync/sync.h"

static bool call_hook(mr_run *run, const mr_connector_plan *connector,
                      mr_status (*hook)(void *, mr_run *, mr_error *), const char *what)
{
    mr_error err;
    return !hook || mr_run_is_preview(run) ||
           mr_run_check(run, what, hook(connector->self, run, &err), &err);
}

bool mr_run_open_indexer(mr_run *run)
{
    const mr_indexer_plan *indexer = &run->job->indexer;
    mr_error err;
    if (run->indexer_is_open || !indexer->send_enabled || mr_run_is_preview(run))
        return true;
    run->indexer_is_open =
        !indexer->def->open || mr_run_check(run, "Indexer could not connect.",
                                            indexer->def->open(indexer->self, run, &err), &err);
    return run->indexer_is_open;
}

static bool close_indexer(mr_run *run)
{
    const mr_indexer_plan *indexer = &run->job->indexer;
    mr_error err;
    if (!run->indexer_is_open || !indexer->def->close || run->job->has_stuck_threads)
        return true;
    return mr_run_check(run, "Error closing indexer:", indexer->def->close(indexer->self, &err),
                        &err);
}

/* `lane` is NULL for a connector without a pipeline. */
static void run_phases(mr_run *run, const mr_connector_plan *connector, mr_lane *lane)
{
    const mr_connector_def *def = connector->def;
    mr_error err;
    run->is_ready = true;
    if (call_hook(run, connector, def->pre_execute, "preExecute failed.")) {
        if (lane)
            mr_lane_run(lane);
        else
            mr_run_check(run, "execute failed.", def->execute(connector->self, run, NULL, &err),
                         &err);
        if (!mr_run_is_stopping(run))
            call_hook(run, connector, def->post_execute, "postExecute failed:");
    }
    if (def->close && !run->job->has_stuck_threads)
        mr_run_check(run, "Error closing connector:", def->close(connector->self, &err), &err);
}

void mr_run_with_pipeline(mr_run *run, const mr_connector_plan *connector,
                          mr_connector_result *result)
{
    mr_lane *lane = mr_lane_new(run, connector, result);
    mr_error err;
    g_autofree char *what =
        g_strdup_printf("Error starting workers for pipeline %s:", connector->pipeline->name.ptr);
    if (mr_run_check(run, what, mr_lane_start_stages(lane, &err), &err) &&
        mr_run_open_indexer(run) &&
        mr_run_check(run, "Kafka failed:", mr_kafka_attach(lane, &err), &err))
        run_phases(run, connector, lane);
    if (!run->job->has_stuck_threads)
        mr_lane_free(lane);
}

static void run_connector(mr_run *run, size_t index)
{
    const mr_connector_plan *connector = &run->job->connectors[index];
    mr_connector_result *result = &run->results[index];
    result->ended_at = 0;
    result->started_at = mr_now();
    if (!run->job->is_service)
        mr_log(MR_LOG_INFO, "Runner", "Running connector %s.", connector->name.ptr);
    if (connector->pipeline && connector->state && mr_run_keeps_ledgers(run))
        mr_state_execute(run, connector, result);
    else if (connector->pipeline)
        mr_run_with_pipeline(run, connector, result);
    else if (!mr_run_is_preview(run))
        run_phases(run, connector, NULL);
    result->state = mr_run_goes_on(run) ? MR_CONNECTOR_COMPLETE : MR_CONNECTOR_FAILED;
    result->ended_at = mr_now();
}

void mr_run_connectors(mr_run *run)
{
    for (size_t i = 0; i < run->job->connector_count && !mr_run_is_stopping(run); i++) {
        if (!run->sync.is_repairing || run->job->connectors[i].lists_source)
            run_connector(run, i);
    }
}

static void fail_last_connector(mr_run *run)
{
    size_t count = run->job->connector_count;
    while (count > 1 && run->results[count - 1].state == MR_CONNECTOR_SKIPPED)
        count--;
    if (count)
        run->results[count - 1].state = MR_CONNECTOR_FAILED;
}

static mr_run_result result_of(const mr_run *run)
{
    if (mr_run_is_aborted(run))
        return run->interrupted ? MR_RUN_INTERRUPTED : MR_RUN_FAILED;
    if (run->sync.is_unfinished)
        return MR_RUN_INTERRUPTED;
    bool had_failures = run->sync.deletions.counts.failed > 0;
    for (size_t i = 0; i < run->job->connector_count; i++) {
        if (run->results[i].state != MR_CONNECTOR_COMPLETE)
            return MR_RUN_INTERRUPTED;
        had_failures |= run->results[i].counts.failed > 0;
    }
    return had_failures ? MR_RUN_HAD_FAILED_DOCUMENTS : MR_RUN_SUCCEEDED;
}

static mr_run_result execute(mr_run *run)
{
    mr_log_thread.run_id = run->id;
    if (run->job->settings.kafka.client.bootstrap_servers.ptr && !run->job->kafka &&
        !mr_run_is_replay(run))
        mr_log(MR_LOG_INFO, "Runner", "This is a local run: the config's kafka block is not used.");

    if (run->job->settings.sync.enabled && mr_run_keeps_ledgers(run))
        mr_sync_execute(run);
    else
        mr_run_connectors(run);
    if (!close_indexer(run))
        fail_last_connector(run);
    mr_kafka_end_run(run);
    mr_log_thread.run_id = NULL;
    return result_of(run);
}

mr_run_result mr_run_execute(mr_run *run)
{
    run->started_at = mr_now();
    run->result = mr_job_error_count(run->job) ? MR_RUN_FAILED : execute(run);
    run->ended_at = mr_now();
    run->has_ended = true;
    return run->result;
}
