#include "base/thread_pool.h"

#include <stdatomic.h>

#include "base/thread.h"

typedef struct {
    void (*run)(void *task, size_t thread);
    void *task;
} job;

struct mr_thread_pool {
    mr_task_queue jobs;
    mr_thread *threads;
    size_t count;
    atomic_size_t numbered;
};

static void *serve(void *argument)
{
    mr_thread_pool *pool = argument;
    size_t number = pool->numbered++;
    for (job *next; (next = mr_task_queue_take(&pool->jobs)); g_free(next))
        next->run(next->task, number);
    return NULL;
}

mr_status mr_thread_pool_new(const char *name, size_t threads, mr_thread_pool **made, mr_error *err)
{
    mr_thread_pool *pool = g_new(mr_thread_pool, 1);
    *pool = (mr_thread_pool){MR_TASK_QUEUE_INIT, g_new0(mr_thread, threads), threads};
    for (size_t i = 0; i < threads; i++) {
        if (mr_thread_start(&pool->threads[i], name, serve, pool, err) != MR_OK) {
            mr_thread_pool_free(pool);
            return err->status;
        }
    }
    *made = pool;
    return MR_OK;
}

void mr_thread_pool_add(mr_thread_pool *pool, void (*run)(void *task, size_t thread), void *task)
{
    mr_task_queue_put(&pool->jobs, g_memdup2(&(job){run, task}, sizeof(job)));
}

void mr_thread_pool_free(mr_thread_pool *pool)
{
    mr_task_queue_end(&pool->jobs);
    for (size_t i = 0; i < pool->count; i++)
        mr_thread_join(&pool->threads[i]);
    g_free(pool->threads);
    g_free(pool);
}
