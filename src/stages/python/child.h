/* A Python process that runs modules/python/millrace_host.py, which describes the messages. */
#ifndef MR_STAGES_PYTHON_CHILD_H
#define MR_STAGES_PYTHON_CHILD_H

#include "millrace/process.h"
#include "millrace/value.h"

/* Set the first four members; the rest start as zero. It must not move while it runs. */
typedef struct {
    const char *executable;
    const char *logger;
    int64_t memory_limit;
    mr_cancel *cancel;

    mr_process *process; /* NULL unless it runs. */
    struct mr_python_stream {
        const char *logger;
        mr_log_level level;
        mr_buf line;
    } output, errors;
} mr_python_child;

/* Starts it on a task, a JSON object. What it prints goes to the log. */
mr_status mr_python_child_start(mr_python_child *child, mr_str task, int64_t time_limit,
                                mr_error *err);
/* Waits for the task's outcome. `*result` lasts until the next call on the child. */
mr_status mr_python_child_await(mr_python_child *child, mr_str *result, mr_error *err);
/* Lets it exit in its own way, within the time limit. */
mr_status mr_python_child_finish(mr_python_child *child, int64_t time_limit, mr_error *err);
/* Kills it if it runs. It can then be started again. */
void mr_python_child_clear(mr_python_child *child);

#endif
