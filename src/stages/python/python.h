/* What EmbeddedPython and ExternalPython share: a child for each worker, given batches. */
#ifndef MR_STAGES_PYTHON_PYTHON_H
#define MR_STAGES_PYTHON_PYTHON_H

#include "millrace/script.h"
#include "millrace/stage.h"
#include "stages/python/child.h"

/* The `self` of both stages. */
typedef struct {
    mr_script script;
    mr_str function_name; /* Absent when the whole script runs for each document. */
    int64_t unused_port;
    mr_str executable;
    mr_str requirements_path;
    int64_t timeout;
    int64_t start_timeout;
    int64_t memory_limit;

    mr_arena *job_arena;
    mr_str run_task;
    mr_str install_task;
    const char **interpreter; /* Shared: `executable`, until worker 0 has made the virtualenv. */
    size_t max_depth;

    mr_python_child child;
    bool is_loaded;
    mr_buf request;
    mr_buf json;
} mr_python;

/* For an MR_OPT_GROUP row at offset 0. */
extern const mr_option mr_python_options[];

void mr_python_prepare(void *self, mr_setup *setup);
mr_status mr_python_start(void *self, mr_run *run, size_t worker, mr_error *err);
mr_status mr_python_stop(void *self, mr_error *err);
void mr_python_submit(void *self, mr_batch *batch);

/* For the documents from `first` up to `end`. It lasts until the next. */
mr_str mr_python_request(mr_python *stage, const mr_batch *batch, size_t first, size_t end);
/* Leaves a child that has loaded the script, starting one if need be. */
mr_status mr_python_await_script(mr_python *stage, mr_error *err);

#endif
