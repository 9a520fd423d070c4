/* `plan`, and the flags that `run` has for sync. */
#include "engine/sync/sync.h"

#include "base/log.h"
#include "cli/cli.h"

static int require_sync(const mr_job *job, const char *what)
{
    return job->settings.sync.enabled
               ? MR_EXIT_OK
               : mr_complain(MR_EXIT_FAILED, "%s needs a config with a sync { } block", what);
}

static int check_rebuild(const mr_job *job)
{
    const mr_indexer_plan *indexer = &job->indexer;
    if (job->kafka)
        return mr_complain(MR_EXIT_FAILED,
                           "--rebuild needs --mode local, since a record on a topic could reach "
                           "the wrong index; later runs across Kafka go on from its ledger");
    if (!indexer->def->start_rebuild)
        return mr_complain(MR_EXIT_FAILED, "the %s indexer has no alias for --rebuild to swap",
                           indexer->def->component.name);
    if (indexer->index_override_field.ptr)
        return mr_complain(MR_EXIT_FAILED,
                           "--rebuild fills one index, so not with indexer.indexOverrideField");
    return MR_EXIT_OK;
}

int mr_apply_sync_flags(mr_job *job, const mr_invocation *invocation)
{
    job->settings.sync.allows_deletes = invocation->allow_deletes;
    job->settings.sync.rebuilds = invocation->rebuild;
    const char *flag = invocation->rebuild         ? "--rebuild"
                       : invocation->watch         ? "--watch"
                       : invocation->allow_deletes ? "--allow-deletes"
                                                   : NULL;
    int status = flag ? require_sync(job, flag) : MR_EXIT_OK;
    return status == MR_EXIT_OK && invocation->rebuild ? check_rebuild(job) : status;
}

static int run_plan(mr_job *job)
{
    mr_plan_prepare(job);
    mr_run *run = mr_run_new(job);
    int status = mr_execute(run);
    mr_buf text = {0};
    if (!run->sync.is_unfinished)
        mr_plan_write(run, &text);
    mr_print(&text);
    mr_buf_free(&text);
    return mr_end_run(run, status);
}

int mr_command_plan(const mr_invocation *invocation)
{
    mr_job *job = mr_load_job(invocation, 0);
    int status = mr_report_problems(job) ? require_sync(job, "plan") : MR_EXIT_FAILED;
    if (status == MR_EXIT_OK)
        return run_plan(job);
    mr_job_free(job);
    return status;
}
