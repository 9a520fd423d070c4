/* Threads that take tasks first come, first served. */
#ifndef MR_BASE_THREAD_POOL_H
#define MR_BASE_THREAD_POOL_H

#include "millrace/base.h"

typedef struct mr_thread_pool mr_thread_pool;

/* The threads log under the caller's run id. */
mr_status mr_thread_pool_new(const char *name, size_t threads, mr_thread_pool **pool,
                             mr_error *err);
/* From any thread, a task's too. `thread` counts from 0. */
void mr_thread_pool_add(mr_thread_pool *pool, void (*run)(void *task, size_t thread), void *task);
/* Waits until every task has run. */
void mr_thread_pool_free(mr_thread_pool *pool);

#endif
