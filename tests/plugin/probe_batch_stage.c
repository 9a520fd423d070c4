/* ProbeBatchStage: completes each batch on a thread of its own, out of order. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "probes.h"

typedef struct {
    int64_t size;
    int64_t concurrency;
    bool gather; /* No batch completes until `concurrency` of them have run at once. */
    mr_str_list fail_on;
    mr_str_list abort_on;
    _Atomic int64_t running;
    _Atomic int64_t most_running;
    int64_t submitted;
} batch_stage;

typedef struct {
    batch_stage *self;
    mr_batch *batch;
    int64_t number;
} task;

static const mr_option options[] = {
    PROBE_OPTION("size", INT, batch_stage, size),
    PROBE_OPTION("concurrency", INT, batch_stage, concurrency),
    PROBE_OPTION("gather", BOOL, batch_stage, gather),
    PROBE_OPTION("failOn", STRING_LIST, batch_stage, fail_on),
    PROBE_OPTION("abortOn", STRING_LIST, batch_stage, abort_on),
    {0},
};

static void prepare(void *argument, mr_setup *setup)
{
    batch_stage *self = argument;
    mr_setup_batching(setup, (size_t)self->size, (size_t)self->concurrency);
}

static void *work(void *argument)
{
    task job = *(task *)argument;
    free(argument);
    while (job.self->gather && job.self->most_running < job.self->concurrency)
        usleep(1000);
    usleep((useconds_t)(job.number * 7919 % 1000));
    mr_error err;
    mr_error fatal = {MR_OK};
    for (size_t i = 0; i < mr_batch_count(job.batch); i++) {
        mr_doc *doc = mr_batch_doc(job.batch, i);
        mr_doc_add(doc, MR_STR("batched"), mr_value_bool(true), &err);
        if (mr_str_list_has(job.self->abort_on, mr_doc_id(doc)))
            mr_fail(&fatal, MR_ERR_FATAL, "told to abort");
        if (mr_str_list_has(job.self->fail_on, mr_doc_id(doc)) &&
            mr_fail(&err, MR_ERR_DOCUMENT, "told to fail"))
            mr_batch_fail(job.batch, i, &err);
    }
    job.self->running--;
    mr_batch_complete(job.batch, fatal.status ? &fatal : NULL);
    return NULL;
}

static void submit(void *argument, mr_batch *batch)
{
    batch_stage *self = argument;
    int64_t running = ++self->running;
    if (running > self->most_running)
        self->most_running = running;
    PROBE_EVENT("batch %zu", mr_batch_count(batch));
    task *job = malloc(sizeof *job);
    *job = (task){self, batch, self->submitted++};
    pthread_t thread;
    pthread_create(&thread, NULL, work, job);
    pthread_detach(thread);
}

static mr_status stop(void *self, mr_error *err)
{
    PROBE_EVENT("concurrency %ld", (long)((batch_stage *)self)->most_running);
    return MR_OK;
}

const mr_stage_def probe_batch_stage = {
    .component = {MR_STAGE_ABI, .name = "ProbeBatchStage", .options = options,
                  .size = sizeof(batch_stage), .prepare = prepare},
    .submit = submit,
    .stop = stop,
};
