#include "engine/kafka/companion.h"

#include "base/thread.h"

struct mr_companion {
    mr_run *runner;
    mr_arena *arena;
    mr_job job; /* It borrows all but its connector from the runner's. */
    mr_indexer_def backend;
    mr_run *run;
    mr_thread thread;
};

static void *serve(void *argument)
{
    mr_companion *self = argument;
    mr_run_execute(self->run);
    if (mr_run_is_aborted(self->run))
        mr_run_abort(self->runner, self->run->failure.message, NULL);
    return NULL;
}

static mr_companion *new_companion(mr_run *run, mr_role role, const mr_pipeline_plan *pipeline)
{
    mr_companion *self = g_new(mr_companion, 1);
    *self = (mr_companion){run, mr_arena_new(), *run->job, *run->job->indexer.def};
    /* The runner opens the backend once for all of its connectors. */
    self->backend.open = NULL;
    self->backend.close = NULL;
    self->job.indexer.def = &self->backend;
    mr_kafka_assign_service(&self->job, role, pipeline, self->arena);
    self->run = mr_run_new_with_id(&self->job, run->id);
    self->run->trace = run->trace;
    return self;
}

mr_status mr_companions_start(mr_companions *companions, mr_run *run, mr_str pipeline_name,
                              mr_error *err)
{
    static const mr_role roles[] = {MR_ROLE_WORKER, MR_ROLE_INDEXER};
    const mr_job *job = run->job;
    if (job->kafka->role != MR_ROLE_EXTERNAL)
        return MR_OK;
    const mr_pipeline_plan *pipeline = job->pipelines;
    for (; !mr_str_equal(pipeline->name, pipeline_name); pipeline++) {
        if (pipeline + 1 == job->pipelines + job->pipeline_count)
            return mr_fail(err, MR_ERR_FATAL,
                           "the pipeline '%s' must stay in the config until that is done",
                           pipeline_name.ptr);
    }
    for (size_t i = 0; i < MR_COUNT(roles); i++) {
        mr_companion *self = companions->each[i] = new_companion(run, roles[i], pipeline);
        MR_TRY(mr_thread_start(&self->thread, "companion", serve, self, err));
    }
    return MR_OK;
}

void mr_companions_dismiss(mr_companions *companions)
{
    for (size_t i = 0; i < MR_COUNT(companions->each) && companions->each[i]; i++) {
        mr_companion *self = companions->each[i];
        if (mr_run_is_aborted(self->runner))
            mr_run_abort(self->run, "Stopping with the runner.", NULL);
        else
            mr_run_interrupt(self->run);
    }
}

static void free_companion(mr_companion *self)
{
    mr_thread_join(&self->thread);
    if (self->job.has_stuck_threads) {
        self->runner->job->has_stuck_threads = true;
        return;
    }
    mr_run_free(self->run);
    mr_arena_free(self->arena);
    g_free(self);
}

void mr_companions_free(mr_companions *companions)
{
    for (size_t i = 0; i < MR_COUNT(companions->each); i++)
        g_clear_pointer(&companions->each[i], free_companion);
}
