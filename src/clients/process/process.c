/* Talking to a child: its channel and its two outputs are polled together, so none can block. */
#include "millrace/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "clients/process/spawn.h"
#include "millrace/text.h"

enum {
    TICK_MS = 50, /* How often a silent child, and cancellation, are looked at. */
    READ_SIZE = 64 << 10,
    LAST_WORDS = 400,
    HEADER_SIZE = sizeof(uint32_t),
    KEPT_CAPACITY = 1 << 20,
};

struct mr_process {
    char *name;
    pid_t pid; /* 0 once it has been reaped. */
    int ending;
    mr_process_spec spec;
    struct pollfd ends[MR_SPAWN_DESCRIPTORS]; /* By the child's numbers; -1 when closed. */
    int64_t deadline;
    bool timed_out;
    bool was_cut_short;
    mr_buf received;
    size_t delivered; /* How much of `received` is the message that the caller holds. */
    mr_buf last_words;
};

static void close_end(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

/* Until the child is reaped, its number cannot name another's group. */
static void kill_and_reap(mr_process *process)
{
    if (!process->pid)
        return;
    if (!process->spec.interactive)
        kill(-process->pid, SIGKILL);
    kill(process->pid, SIGKILL);
    while (waitpid(process->pid, &process->ending, 0) < 0 && errno == EINTR)
        ;
    process->pid = 0;
}

static bool has_exited(const mr_process *process)
{
    siginfo_t info = {0};
    return !process->pid ||
           waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

static mr_status fail_by_ending(const mr_process *process, mr_error *err)
{
    mr_str said = mr_text_trim(mr_buf_str(&process->last_words));
    g_autofree char *words = g_strdelimit(g_utf8_make_valid(said.ptr, (gssize)said.len), "\n", ' ');
    const char *colon = said.len ? ": " : "";
    if (WIFSIGNALED(process->ending))
        return mr_fail(err, MR_ERR_DOCUMENT, "%s was ended by signal %d (%s)%s%s", process->name,
                       WTERMSIG(process->ending), g_strsignal(WTERMSIG(process->ending)), colon,
                       words);
    return mr_fail(err, MR_ERR_DOCUMENT, "%s exited with code %d%s%s", process->name,
                   WEXITSTATUS(process->ending), colon, words);
}

static mr_status fail_too_much(const char *name, size_t limit, mr_error *err)
{
    return mr_fail(err, MR_ERR_DOCUMENT, "%s gave more than %zu bytes of output", name, limit);
}

static void drop_front(mr_buf *buffer, size_t count)
{
    buffer->len -= count;
    if (count)
        memmove(buffer->data, buffer->data + count, buffer->len);
}

static mr_status read_end(mr_process *process, int number, mr_error *err)
{
    char bytes[READ_SIZE];
    ssize_t count = read(process->ends[number].fd, bytes, sizeof bytes);
    if (count <= 0) {
        if (count == 0 || errno != EINTR)
            close_end(&process->ends[number].fd);
        return MR_OK;
    }
    mr_str piece = {bytes, (size_t)count};
    if (number == MR_PROCESS_CHANNEL) {
        mr_buf_append(&process->received, piece);
        return MR_OK;
    }
    if (number == STDERR_FILENO) {
        mr_buf *words = &process->last_words;
        mr_buf_append(words, piece);
        drop_front(words, words->len - MIN(words->len, LAST_WORDS));
    }
    mr_process_sink sink = number == STDOUT_FILENO ? process->spec.output : process->spec.errors;
    return sink.write ? sink.write(sink.context, piece, err) : MR_OK;
}

static mr_status check_limits(mr_process *process, mr_error *err)
{
    if (mr_cancel_is_set(process->spec.cancel))
        return mr_stopped(err);
    process->timed_out = mr_now() >= process->deadline;
    if (process->timed_out)
        return mr_fail(err, MR_ERR_DOCUMENT, "%s took more than %" G_GINT64_FORMAT " ms",
                       process->name, process->spec.time_limit);
    return MR_OK;
}

/* Waits once, and reads what has come. `*is_over`: the child has exited and all has been read. */
static mr_status pump(mr_process *process, short channel_events, bool *is_over, mr_error *err)
{
    MR_TRY(check_limits(process, err));
    struct pollfd *ends = process->ends;
    ends[MR_PROCESS_CHANNEL].events = channel_events;
    /* A child closes its descriptors just before it exits. */
    bool is_closing = ends[STDOUT_FILENO].fd < 0 && ends[STDERR_FILENO].fd < 0;
    int wait_ms = is_closing ? 1 : TICK_MS;
    int ready = poll(ends, MR_SPAWN_DESCRIPTORS, process->pid ? wait_ms : 0);
    *is_over = ready == 0 && !process->pid;
    if (ready == 0 && has_exited(process))
        kill_and_reap(process); /* What it left running may be holding the pipes open. */
    for (int number = 0; ready > 0 && number < MR_SPAWN_DESCRIPTORS; number++) {
        if (ends[number].revents & ~POLLOUT)
            MR_TRY(read_end(process, number, err));
    }
    return MR_OK;
}

/* The same, when the child should not exit. */
static mr_status pump_running(mr_process *process, short channel_events, mr_error *err)
{
    bool is_over;
    MR_TRY(pump(process, channel_events, &is_over, err));
    return is_over ? fail_by_ending(process, err) : MR_OK;
}

static mr_status kill_on_error(mr_process *process, mr_status status)
{
    if (status != MR_OK) {
        process->was_cut_short = true;
        kill_and_reap(process);
    }
    return status;
}

static mr_status write_all(mr_process *process, mr_str bytes, mr_error *err)
{
    while (bytes.len) {
        ssize_t count = send(process->ends[MR_PROCESS_CHANNEL].fd, bytes.ptr, bytes.len,
                             MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0)
            bytes = (mr_str){bytes.ptr + count, bytes.len - (size_t)count};
        else
            MR_TRY(pump_running(process, errno == EAGAIN ? POLLIN | POLLOUT : POLLIN, err));
    }
    return MR_OK;
}

mr_status mr_process_write(mr_process *process, mr_str bytes, mr_error *err)
{
    return kill_on_error(process, write_all(process, bytes, err));
}

mr_status mr_process_send(mr_process *process, mr_str message, mr_error *err)
{
    if (message.len > UINT32_MAX)
        return kill_on_error(process, mr_fail(err, MR_ERR_DOCUMENT, "a message is over 4 GiB"));
    /* A small message goes in one piece, which wakes the child once. */
    char first[4096];
    uint32_t length = GUINT32_TO_LE((uint32_t)message.len);
    size_t joined = MIN(message.len, sizeof first - HEADER_SIZE);
    memcpy(first, &length, HEADER_SIZE);
    if (joined)
        memcpy(first + HEADER_SIZE, message.ptr, joined);
    MR_TRY(mr_process_write(process, (mr_str){first, HEADER_SIZE + joined}, err));
    return joined == message.len
               ? MR_OK
               : mr_process_write(process, (mr_str){message.ptr + joined, message.len - joined},
                                  err);
}

static mr_status receive(mr_process *process, mr_str *message, mr_error *err)
{
    mr_buf *received = &process->received;
    drop_front(received, process->delivered);
    process->delivered = 0;
    if (!received->len && received->capacity > KEPT_CAPACITY)
        mr_buf_free(received);
    while (received->len < HEADER_SIZE)
        MR_TRY(pump_running(process, POLLIN, err));
    uint32_t header;
    memcpy(&header, received->data, HEADER_SIZE);
    size_t length = GUINT32_FROM_LE(header);
    if (process->spec.reply_limit && length > process->spec.reply_limit)
        return fail_too_much(process->name, process->spec.reply_limit, err);
    while (received->len < HEADER_SIZE + length)
        MR_TRY(pump_running(process, POLLIN, err));
    process->delivered = HEADER_SIZE + length;
    *message = (mr_str){received->data + HEADER_SIZE, length};
    return MR_OK;
}

mr_status mr_process_receive(mr_process *process, mr_str *message, mr_error *err)
{
    return kill_on_error(process, receive(process, message, err));
}

mr_status mr_process_wait(mr_process *process, mr_error *err)
{
    shutdown(process->ends[MR_PROCESS_CHANNEL].fd, SHUT_WR);
    for (bool is_over = false; !is_over;)
        MR_TRY(kill_on_error(process, pump(process, POLLIN, &is_over, err)));
    return process->ending == 0 ? MR_OK : fail_by_ending(process, err);
}

void mr_process_restart_clock(mr_process *process, int64_t time_limit)
{
    process->spec.time_limit = time_limit;
    process->deadline = time_limit > 0 ? mr_after_milliseconds(time_limit) : MR_NEVER;
    process->last_words.len = 0;
}

bool mr_process_timed_out(const mr_process *process)
{
    return process->timed_out;
}

int mr_process_exit_code(const mr_process *process)
{
    return WIFEXITED(process->ending) && !process->was_cut_short ? WEXITSTATUS(process->ending)
                                                                 : -1;
}

static bool open_input(mr_str input, int *theirs)
{
    *theirs = memfd_create("input", MFD_CLOEXEC);
    for (size_t done = 0; *theirs >= 0 && done < input.len;) {
        ssize_t count = pwrite(*theirs, input.ptr + done, input.len - done, (off_t)done);
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return *theirs >= 0;
}

static bool open_pair(mr_process *process, int number, int *theirs)
{
    int pair[2];
    if (number == MR_PROCESS_CHANNEL ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                                     : pipe2(pair, O_CLOEXEC))
        return false;
    process->ends[number].fd = pair[0];
    theirs[number] = pair[1];
    return true;
}

mr_status mr_process_start(const mr_process_spec *spec, mr_process **started, mr_error *err)
{
    mr_process *process = g_new0(mr_process, 1);
    process->name = g_path_get_basename(spec->arguments[0]);
    process->spec = *spec;
    int theirs[MR_SPAWN_DESCRIPTORS];
    for (int number = 0; number < MR_SPAWN_DESCRIPTORS; number++) {
        process->ends[number] = (struct pollfd){-1, POLLIN};
        theirs[number] = -1;
    }
    bool is_open = open_input(spec->input, &theirs[STDIN_FILENO]) &&
                   open_pair(process, STDOUT_FILENO, theirs) &&
                   (spec->interactive || open_pair(process, STDERR_FILENO, theirs)) &&
                   (!spec->has_channel || open_pair(process, MR_PROCESS_CHANNEL, theirs));
    mr_status status = is_open ? mr_spawn(spec, theirs, &process->pid, err)
                               : mr_fail(err, MR_ERR_FATAL, "cannot start %s: %s", process->name,
                                         g_strerror(errno));
    for (int number = 0; number < MR_SPAWN_DESCRIPTORS; number++)
        close_end(&theirs[number]);
    mr_process_restart_clock(process, spec->time_limit);
    *started = status == MR_OK ? process : NULL;
    if (status != MR_OK)
        mr_process_free(process);
    return status;
}

void mr_process_free(mr_process *process)
{
    if (!process)
        return;
    kill_and_reap(process);
    for (int number = 0; number < MR_SPAWN_DESCRIPTORS; number++)
        close_end(&process->ends[number].fd);
    mr_buf_free(&process->received);
    mr_buf_free(&process->last_words);
    g_free(process->name);
    g_free(process);
}

typedef struct {
    mr_buf *output;
    size_t total;
    const mr_process_spec *spec;
} collector;

static mr_status collect(void *context, mr_str bytes, mr_error *err)
{
    collector *into = context;
    into->total += bytes.len;
    if (into->spec->reply_limit && into->total > into->spec->reply_limit)
        return fail_too_much(into->spec->arguments[0], into->spec->reply_limit, err);
    mr_buf_append(into->output, bytes);
    return MR_OK;
}

mr_status mr_process_run(const mr_process_spec *spec, mr_buf *output, mr_error *err)
{
    collector into = {output, 0, spec};
    mr_process_spec collected = *spec;
    if (output)
        collected.output = (mr_process_sink){collect, &into};
    mr_process *process;
    MR_TRY(mr_process_start(&collected, &process, err));
    mr_status status = mr_process_wait(process, err);
    mr_process_free(process);
    return status;
}
