/* `worker`, `indexer` and `worker-indexer`, which run until they are told to stop. */
#include <inttypes.h>

#include "base/log.h"
#include "cli/cli.h"
#include "engine/kafka/plan.h"

static int serve(const mr_invocation *invocation, mr_role role)
{
    const GPtrArray *operands = invocation->operands;
    mr_job *job = mr_load_job_without_connectors(invocation);
    mr_kafka_plan_service(job, role, operands->len > 1 ? operands->pdata[1] : NULL);
    if (!mr_report_problems(job)) {
        mr_job_free(job);
        return MR_EXIT_FAILED;
    }
    mr_run *run = mr_run_new(job);
    mr_execute_observed(run, invocation);
    /* A signal is how a service ends, and it leaves nothing unfinished. */
    int status = mr_run_is_aborted(run) ? MR_EXIT_FAILED : MR_EXIT_OK;
    const mr_counts *counts = &run->results->counts;
    mr_log(MR_LOG_INFO, "Runner",
           "Stopped. %" PRIu64 " docs succeeded. %" PRIu64 " docs failed. %" PRIu64
           " docs dropped.",
           counts->succeeded, counts->failed, counts->dropped);
    return mr_end_run(run, mr_conclude(run, invocation, status));
}

int mr_command_worker(const mr_invocation *invocation)
{
    return serve(invocation, MR_ROLE_WORKER);
}

int mr_command_indexer(const mr_invocation *invocation)
{
    return serve(invocation, MR_ROLE_INDEXER);
}

int mr_command_worker_indexer(const mr_invocation *invocation)
{
    return serve(invocation, MR_ROLE_WORKER_INDEXER);
}
