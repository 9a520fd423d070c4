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

mr_companion *mr_companion_start(mr_run *run, mr_role role, mr_str pipeline_name)
{
    mr_companion *self = g_new(mr_companion, 1);
    *self = (mr_companion){run, mr_arena_new(), *run->job, *run->job->indexer.def};
    /* The runner opens the backend once for all of its connectors. */
    self->backend.open = NULL;
    self->backend.close = NULL;
    self->job.indexer.def = &self->backend;
    const mr_pipeline_plan *pipeline = run->job->pipelines;
    while (!mr_str_equal(pipeline->name, pipeline_name))
        pipeline++;
    mr_kafka_assign_service(&self->job, role, pipeline, self->arena);
    self->run = mr_run_new(&self->job);
    g_free(self->run->id);
    self->run->id = g_strdup(run->id);
    mr_error err;
    mr_run_check(run,
                 "Runner failed:", mr_thread_start(&self->thread, "companion", serve, self, &err),
                 &err);
    return self;
}

void mr_companion_dismiss(mr_companion *self)
{
    if (self && mr_run_is_aborted(self->runner))
        mr_run_abort(self->run, "Stopping with the runner.", NULL);
    else if (self)
        mr_run_interrupt(self->run);
}

void mr_companion_free(mr_companion *self)
{
    if (!self)
        return;
    mr_thread_join(&self->thread);
    if (self->job.has_stuck_threads) {
        self->runner->job->has_stuck_threads = true;
        return;
    }
    mr_run_free(self->run);
    mr_arena_free(self->arena);
    g_free(self);
}
