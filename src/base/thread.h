/* Starting threads, and handing them work. GLib's locks, queues and pools are hidden from TSan. */
#ifndef MR_BASE_THREAD_H
#define MR_BASE_THREAD_H

#include <glib.h>
#include <pthread.h>

#include "millrace/base.h"

typedef struct {
    size_t stack_bytes; /* Set it first; 0 for the usual size. */
    pthread_t id;
    bool is_started;
} mr_thread;

/* The thread logs under the caller's run id. `name` has at most 15 bytes. */
mr_status mr_thread_start(mr_thread *thread, const char *name, void *(*body)(void *),
                          void *argument, mr_error *err);
/* Does nothing if it was not started, or has been joined. */
void mr_thread_join(mr_thread *thread);

/* First come, first served, and of any length. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue tasks;
    bool has_ended;
} mr_task_queue;

#define MR_TASK_QUEUE_INIT                                                                         \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                        \
    }

void mr_task_queue_put(mr_task_queue *queue, void *task);
/* Waits for a task. NULL once the queue has ended and is empty. */
void *mr_task_queue_take(mr_task_queue *queue);
void mr_task_queue_end(mr_task_queue *queue);

#endif
