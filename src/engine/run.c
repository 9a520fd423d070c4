/* Making, stopping and asking about a run. */
#include "engine/run.h"

#include "engine/kafka/plan.h"
#include "engine/lane/lane.h"

static const char *backend_name(const mr_job *job)
{
    if (job->kafka && job->kafka->role != MR_ROLE_INDEXER &&
        job->kafka->role != MR_ROLE_WORKER_INDEXER)
        return "Kafka";
    return job->indexer.def ? job->indexer.def->component.name : NULL;
}

mr_run *mr_run_new(mr_job *job)
{
    g_autofree char *id = g_uuid_string_random();
    return mr_run_new_with_id(job, id);
}

mr_run *mr_run_new_with_id(mr_job *job, const char *id)
{
    mr_job_fetch(job);
    mr_run *run = g_new0(mr_run, 1);
    run->job = job;
    run->id = g_strdup(id);
    run->gauges = g_ptr_array_new_with_free_func(mr_gauges_free);
    run->backend_name = backend_name(job);
    run->results = g_new0(mr_connector_result, job->connector_count);
    mr_dead_letters_init(&run->dead_letters, job->dead_letter_path, run->id);
    run->causes = mr_causes_new();
    pthread_mutex_init(&run->lock, NULL);
    mr_cancel_init(&run->aborted);
    mr_cancel_init(&run->stopping);
    return run;
}

void mr_run_free(mr_run *run)
{
    if (run->job->has_stuck_threads)
        return;
    mr_dead_letters_clear(&run->dead_letters);
    mr_causes_free(run->causes);
    mr_buf_free(&run->sync.examples);
    g_ptr_array_unref(run->gauges);
    g_free(run->results);
    g_free(run->id);
    g_free(run);
}

const char *mr_run_id(const mr_run *run)
{
    return run->id;
}

bool mr_run_is_aborted(const mr_run *run)
{
    return mr_cancel_is_set(&run->aborted);
}

mr_cancel *mr_run_cancel(mr_run *run)
{
    return &run->aborted;
}

mr_cancel *mr_run_stop_signal(mr_run *run)
{
    return &run->stopping;
}

bool mr_run_is_stopping(const mr_run *run)
{
    return mr_cancel_is_set(&run->stopping);
}

bool mr_run_is_replay(const mr_run *run)
{
    return run->job->is_replay || run->job->is_service;
}

bool mr_run_is_preview(const mr_run *run)
{
    return run->observer.preview_documents || run->recording || run->job->settings.sync.only_plans;
}

bool mr_run_writes_to(const mr_run *run, const char *real_path)
{
    return mr_workspace_writes_to(&run->job->workspace, real_path) ||
           mr_dead_letters_own(&run->dead_letters, real_path);
}

mr_status mr_run_sleep(mr_run *run, int64_t milliseconds, mr_error *err)
{
    return mr_cancel_sleep(&run->stopping, milliseconds, err);
}

void mr_run_interrupt(mr_run *run)
{
    pthread_mutex_lock(&run->lock);
    run->interrupted = true;
    mr_cancel_set(&run->stopping, true);
    pthread_mutex_unlock(&run->lock);
}

bool mr_run_goes_on(mr_run *run)
{
    pthread_mutex_lock(&run->lock);
    bool has_ended = run->interrupted || mr_run_is_aborted(run);
    mr_cancel_set(&run->stopping, has_ended);
    pthread_mutex_unlock(&run->lock);
    return !has_ended;
}

void mr_run_set_lane(mr_run *run, mr_lane *lane)
{
    pthread_mutex_lock(&run->lock);
    run->lane = lane;
    pthread_mutex_unlock(&run->lock);
}

void mr_run_abort(mr_run *run, const char *what, const mr_error *cause)
{
    pthread_mutex_lock(&run->lock);
    if (!mr_run_is_aborted(run)) {
        mr_fail(&run->failure, MR_ERR_FATAL, "%s%s%s", what, cause ? " " : "",
                cause ? cause->message : "");
        mr_log(MR_LOG_ERROR, "Runner", "%s", run->failure.message);
        mr_cancel_set(&run->stopping, true);
        mr_cancel_set(&run->aborted, true);
        if (run->lane)
            mr_lane_abort(run->lane);
    }
    pthread_mutex_unlock(&run->lock);
}

bool mr_run_check(mr_run *run, const char *what, mr_status status, const mr_error *err)
{
    if (status != MR_OK && !(status == MR_ERR_STOPPED && mr_run_is_stopping(run)))
        mr_run_abort(run, what, err);
    return status == MR_OK;
}
