/* ProbeStage: fails, dawdles, hangs or crashes on the documents it is told to. */
#include <stdlib.h>
#include <unistd.h>

#include "probes.h"

typedef struct {
    mr_str_list fail_on;
    mr_str_list abort_on;
    mr_str_list hang_on;
    mr_str_list crash_on;
    mr_str_list log_on;
    int64_t jitter; /* The longest nap, in microseconds. */
    mr_str worker_field;
    bool fail_start;
    size_t worker;
    int64_t seen;
} stage;

static const mr_option options[] = {
    PROBE_OPTION("failOn", STRING_LIST, stage, fail_on),
    PROBE_OPTION("abortOn", STRING_LIST, stage, abort_on),
    PROBE_OPTION("hangOn", STRING_LIST, stage, hang_on),
    PROBE_OPTION("crashOn", STRING_LIST, stage, crash_on),
    PROBE_OPTION("logOn", STRING_LIST, stage, log_on),
    PROBE_OPTION("jitter", INT, stage, jitter),
    PROBE_OPTION("workerField", FIELD, stage, worker_field),
    PROBE_OPTION("failStart", BOOL, stage, fail_start),
    {0},
};

static mr_status start(void *argument, mr_run *run, size_t worker, mr_error *err)
{
    stage *self = argument;
    self->worker = worker;
    return self->fail_start ? mr_fail(err, MR_ERR_FATAL, "told to fail") : MR_OK;
}

static mr_status process(void *argument, mr_doc *doc, mr_error *err)
{
    stage *self = argument;
    mr_str id = mr_doc_id(doc);
    self->seen++;
    if (self->jitter)
        usleep((useconds_t)((self->seen * 7919 + (int64_t)self->worker * 104729) % self->jitter));
    if (mr_str_list_has(self->log_on, id))
        mr_log(MR_LOG_INFO, "ProbeStage", "seen");
    while (mr_str_list_has(self->hang_on, id))
        pause();
    if (mr_str_list_has(self->crash_on, id))
        abort();
    if (mr_str_list_has(self->fail_on, id))
        return mr_fail(err, MR_ERR_DOCUMENT, "told to fail");
    if (mr_str_list_has(self->abort_on, id))
        return mr_fail(err, MR_ERR_FATAL, "told to abort");
    if (!self->worker_field.ptr)
        return MR_OK;
    return mr_doc_set_text(
        doc, self->worker_field,
        mr_arena_printf(mr_doc_arena(doc), "%zu:%ld", self->worker, (long)self->seen), err);
}

const mr_stage_def probe_stage = {
    .component = {MR_STAGE_ABI, .name = "ProbeStage", .summary = "Provoke the engine.",
                  .options = options, .size = sizeof(stage)},
    .start = start,
    .process = process,
};
