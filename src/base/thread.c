#include "base/thread.h"

#include "base/log.h"

typedef struct {
    const char *name;
    const char *run_id;
    void *(*body)(void *);
    void *argument;
} opening;

static void *enter(void *argument)
{
    opening given = *(opening *)argument;
    g_free(argument);
    pthread_setname_np(pthread_self(), given.name);
    mr_log_thread.run_id = given.run_id;
    return given.body(given.argument);
}

mr_status mr_thread_start(mr_thread *thread, const char *name, void *(*body)(void *),
                          void *argument, mr_error *err)
{
    opening *given =
        g_memdup2(&(opening){name, mr_log_thread.run_id, body, argument}, sizeof *given);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (thread->stack_bytes)
        pthread_attr_setstacksize(&attributes, thread->stack_bytes);
    int code = pthread_create(&thread->id, &attributes, enter, given);
    pthread_attr_destroy(&attributes);
    if ((thread->is_started = code == 0))
        return MR_OK;
    g_free(given);
    return mr_fail(err, MR_ERR_FATAL, "cannot start a thread: %s", g_strerror(code));
}

void mr_thread_join(mr_thread *thread)
{
    if (thread->is_started)
        pthread_join(thread->id, NULL);
    thread->is_started = false;
}

void mr_task_queue_put(mr_task_queue *queue, void *task)
{
    pthread_mutex_lock(&queue->lock);
    g_queue_push_tail(&queue->tasks, task);
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void *mr_task_queue_take(mr_task_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->tasks.length && !queue->has_ended)
        pthread_cond_wait(&queue->changed, &queue->lock);
    void *task = g_queue_pop_head(&queue->tasks);
    pthread_mutex_unlock(&queue->lock);
    return task;
}

void mr_task_queue_end(mr_task_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->has_ended = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}
