/* A profile's credential_process: a command that prints credentials. */
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "clients/aws/aws.h"

enum {
    TIME_LIMIT_MS = 60 * 1000,
    POLL_MS = 10,
    LARGEST_OUTPUT = 1 << 20,
    READ_SIZE = 4096,
};

/* Returns whether more came. At the end of the output, the pipe is left out of later waits. */
static bool read_some(struct pollfd *pipe, int wait_ms, mr_buf *output)
{
    if (poll(pipe, 1, wait_ms) <= 0 || output->len > LARGEST_OUTPUT)
        return false;
    ssize_t count = read(pipe->fd, mr_buf_reserve(output, READ_SIZE), READ_SIZE);
    if (count > 0)
        output->len += (size_t)count;
    else
        pipe->fd = -1;
    return count > 0;
}

static mr_status collect(GPid child, int descriptor, mr_cancel *cancel, mr_buf *output,
                         mr_error *err)
{
    struct pollfd pipe = {descriptor, POLLIN};
    int64_t deadline = mr_after_milliseconds(TIME_LIMIT_MS);
    int ending = 0;
    while (waitpid(child, &ending, WNOHANG) == 0) {
        if (mr_cancel_is_set(cancel) || mr_now() > deadline || output->len > LARGEST_OUTPUT) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return mr_cancel_is_set(cancel)
                       ? mr_stopped(err)
                       : mr_fail(err, MR_ERR_FATAL, "it took over a minute or printed over 1 MiB");
        }
        read_some(&pipe, POLL_MS, output);
    }
    while (read_some(&pipe, 0, output))
        ;
    g_autoptr(GError) error = NULL;
    return g_spawn_check_wait_status(ending, &error)
               ? MR_OK
               : mr_fail(err, MR_ERR_FATAL, "%s", error->message);
}

static mr_status run(const mr_aws_search *search, mr_str command, mr_str *json, mr_error *err)
{
    g_auto(GStrv) arguments = NULL;
    g_autoptr(GError) error = NULL;
    GPid child;
    int descriptor;
    if (!g_shell_parse_argv(mr_arena_copy(search->arena, command).ptr, NULL, &arguments, NULL))
        return mr_fail(err, MR_ERR_FATAL, "its quotation marks do not match");
    if (!g_spawn_async_with_pipes(NULL, arguments, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &child, NULL, &descriptor, NULL, &error))
        return mr_fail(err, MR_ERR_FATAL, "%s", error->message);
    mr_buf output = {0};
    mr_status status = collect(child, descriptor, search->cancel, &output, err);
    close(descriptor);
    *json = mr_arena_copy(search->arena, mr_buf_str(&output));
    mr_buf_free(&output);
    return status;
}

mr_status mr_aws_from_process(const mr_aws_search *search, mr_str command,
                              mr_aws_credentials *found, mr_error *err)
{
    mr_str json = MR_STR("");
    if (run(search, command, &json, err) == MR_OK &&
        mr_aws_parse_credentials(json, search->arena, found, err) == MR_OK)
        return MR_OK;
    return mr_error_prefix(err, "credential_process");
}
