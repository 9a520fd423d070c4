#include "stages/python/child.h"

#include <glib.h>

enum {
    LONGEST_LOG_LINE = 64 << 10
};

typedef struct mr_python_stream stream;

static void log_line(stream *from)
{
    if (!from->line.len)
        return;
    g_autofree char *text = g_utf8_make_valid(from->line.data, (gssize)from->line.len);
    mr_log(from->level, from->logger, "%s", text);
    from->line.len = 0;
}

static mr_status log_output(void *context, mr_str bytes, mr_error *err)
{
    stream *from = context;
    for (size_t i = 0; i < bytes.len; i++) {
        if (bytes.ptr[i] != '\n')
            mr_buf_put(&from->line, bytes.ptr[i]);
        if (bytes.ptr[i] == '\n' || from->line.len == LONGEST_LOG_LINE)
            log_line(from);
    }
    return MR_OK;
}

mr_status mr_python_child_start(mr_python_child *child, mr_str task, int64_t time_limit,
                                mr_error *err)
{
    child->output = (stream){child->logger, MR_LOG_INFO};
    child->errors = (stream){child->logger, MR_LOG_WARN};
    mr_arena *arena = mr_arena_new();
    const char *host = mr_module_file(arena, "python/millrace_host.py");
    mr_process_spec spec = {.arguments = (const char *[]){child->executable, "-B", host, NULL},
                            .input = task,
                            .output = {log_output, &child->output},
                            .errors = {log_output, &child->errors},
                            .time_limit = time_limit,
                            .memory_limit = child->memory_limit,
                            .cancel = child->cancel,
                            .has_channel = true};
    mr_status status = mr_process_start(&spec, &child->process, err);
    mr_arena_free(arena);
    return status;
}

mr_status mr_python_child_await(mr_python_child *child, mr_str *result, mr_error *err)
{
    mr_str reply;
    if (mr_process_receive(child->process, &reply, err) != MR_OK) {
        if (err->status == MR_ERR_DOCUMENT)
            err->status = MR_ERR_FATAL;
        return err->status;
    }
    if (!reply.len)
        return mr_fail(err, MR_ERR_FATAL, "%s gave an empty reply", child->executable);
    *result = (mr_str){reply.ptr + 1, reply.len - 1};
    return *reply.ptr == '+' ? MR_OK : mr_fail(err, MR_ERR_FATAL, "%.*s", MR_STR_ARG(*result));
}

mr_status mr_python_child_finish(mr_python_child *child, int64_t time_limit, mr_error *err)
{
    mr_process_restart_clock(child->process, time_limit);
    return mr_process_wait(child->process, err);
}

void mr_python_child_clear(mr_python_child *child)
{
    mr_process_free(g_steal_pointer(&child->process));
    log_line(&child->output);
    log_line(&child->errors);
    mr_buf_free(&child->output.line);
    mr_buf_free(&child->errors.line);
}
