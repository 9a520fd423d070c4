/*
 * Child processes, with limits on their time, memory and output.
 *
 * A child is killed when millrace ends, however that happens. It has a process group of its own, so
 * Ctrl-C leaves it to finish its work, and what it starts is killed along with it. It inherits no
 * descriptors. A process belongs to one thread at a time.
 *
 * A program that cannot be started is MR_ERR_FATAL. One that crashes, exits with an error or passes
 * a limit is MR_ERR_DOCUMENT, and the message has its name and the end of its standard error. After
 * any error the child is gone: free the process, and start another.
 */
#ifndef MILLRACE_PROCESS_H
#define MILLRACE_PROCESS_H

#include "millrace/base.h"

/* The child's end of the channel: a stream socket, which its prints cannot get into. */
#define MR_PROCESS_CHANNEL 3

/* Takes output in pieces of any size, during the calls below. An error kills the child. */
typedef struct {
    mr_status (*write)(void *context, mr_str bytes, mr_error *err);
    void *context;
} mr_process_sink;

/* Only `arguments` is required. A limit of 0 is no limit. Only the sinks and `cancel` must outlast
   the call that starts the process. */
typedef struct {
    const char *const *arguments;   /* Ends with NULL. The first is looked up on PATH. No shell. */
    const char *const *environment; /* Changes: "NAME=value", or "NAME" to unset. Ends with NULL. */
    mr_str input;                   /* Its standard input: a file, seekable as /dev/stdin. */
    mr_process_sink output;         /* Without one, standard output is thrown away. */
    mr_process_sink errors;
    int64_t time_limit;   /* Milliseconds, from the start or from mr_process_restart_clock. */
    int64_t memory_limit; /* Bytes of heap, thread stacks and other private, writable memory. */
    size_t reply_limit;   /* Bytes in a reply, or in the output that mr_process_run collects. */
    mr_cancel *cancel;
    bool has_channel;
    bool interactive; /* It may prompt: it keeps millrace's process group and standard error. */
} mr_process_spec;

/* Runs a program to its end, and fails unless it exits with 0. `output`, unless it is NULL, stands
   in for the sink of that name. */
MR_API mr_status mr_process_run(const mr_process_spec *spec, mr_buf *output, mr_error *err);

/* A long-lived child */

typedef struct mr_process mr_process;

MR_API mr_status mr_process_start(const mr_process_spec *spec, mr_process **process, mr_error *err);
/* Kills it if it still runs. Takes NULL. */
MR_API void mr_process_free(mr_process *process);
/* Gives it this many milliseconds from now, or with 0 no limit. Call it before each request. */
MR_API void mr_process_restart_clock(mr_process *process, int64_t time_limit);
/* Writes bytes to the channel as they are. */
MR_API mr_status mr_process_write(mr_process *process, mr_str bytes, mr_error *err);
/* On the channel, a message is its length in four bytes, least significant first, then itself. */
MR_API mr_status mr_process_send(mr_process *process, mr_str message, mr_error *err);
/* The message lasts until the next call. What was printed before it has reached the sinks. */
MR_API mr_status mr_process_receive(mr_process *process, mr_str *message, mr_error *err);
/* Ends the channel's input, waits for the child to exit, and fails unless that was with 0. */
MR_API mr_status mr_process_wait(mr_process *process, mr_error *err);
/* After an error: whether the time limit was the cause. */
MR_API bool mr_process_timed_out(const mr_process *process);
/* After mr_process_wait: what it exited with; or -1 if it was killed, by a limit or otherwise. */
MR_API int mr_process_exit_code(const mr_process *process);

/* The path of a file in the `modules` folder that was built or installed with this program. */
MR_API const char *mr_module_file(mr_arena *arena, const char *name);

#endif
