#include "base/thread_pool.h"

#include <glib.h>
#include <pthread.h>

#include "base/log.h"

typedef struct {
    void (*run)(void *task, size_t thread);
    void *task;
} job;

struct mr_thread_pool {
    const char *run_id;
    pthread_t *threads;
    size_t count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t numbered;
    GQueue jobs;
    bool is_ending;
};

static void *serve(void *argument)
{
    mr_thread_pool *pool = argument;
    mr_log_thread.run_id = pool->run_id;
    pthread_mutex_lock(&pool->lock);
    size_t number = pool->numbered++;
    for (job *next; (next = g_queue_pop_head(&pool->jobs)) || !pool->is_ending; g_free(next)) {
        if (!next) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        pthread_mutex_unlock(&pool->lock);
        next->run(next->task, number);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

mr_status mr_thread_pool_new(const char *name, size_t threads, mr_thread_pool **made, mr_error *err)
{
    mr_thread_pool *pool = g_new(mr_thread_pool, 1);
    *pool =
        (mr_thread_pool){mr_log_thread.run_id, g_new(pthread_t, threads),
                         .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (; pool->count < threads; pool->count++) {
        int code = pthread_create(&pool->threads[pool->count], NULL, serve, pool);
        if (code != 0) {
            mr_thread_pool_free(pool);
            return mr_fail(err, MR_ERR_FATAL, "cannot start a thread: %s", g_strerror(code));
        }
        pthread_setname_np(pool->threads[pool->count], name);
    }
    *made = pool;
    return MR_OK;
}

void mr_thread_pool_add(mr_thread_pool *pool, void (*run)(void *task, size_t thread), void *task)
{
    pthread_mutex_lock(&pool->lock);
    g_queue_push_tail(&pool->jobs, g_memdup2(&(job){run, task}, sizeof(job)));
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void mr_thread_pool_free(mr_thread_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_ending = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->count; i++)
        pthread_join(pool->threads[i], NULL);
    g_free(pool->threads);
    g_free(pool);
}
