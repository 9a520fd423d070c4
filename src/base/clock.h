/* The monotonic clock, in nanoseconds, and waiting by it. */
#ifndef MR_BASE_CLOCK_H
#define MR_BASE_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MR_MICROSECOND INT64_C(1000)
#define MR_MILLISECOND INT64_C(1000000)
#define MR_SECOND INT64_C(1000000000)
#define MR_NEVER INT64_MAX

static inline int64_t mr_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * MR_SECOND + now.tv_nsec;
}

static inline int64_t mr_after_milliseconds(int64_t milliseconds)
{
    int64_t now = mr_now();
    return milliseconds > (MR_NEVER - now) / MR_MILLISECOND ? MR_NEVER
                                                            : now + milliseconds * MR_MILLISECOND;
}

static inline double mr_seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / MR_SECOND;
}

/* Threads use pthreads rather than GLib's locks, which ThreadSanitizer cannot see. */
static inline void mr_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* Returns false once the deadline has passed. */
static inline bool mr_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t deadline)
{
    if (deadline == MR_NEVER)
        return pthread_cond_wait(cond, lock) == 0;
    struct timespec until = {.tv_sec = deadline / MR_SECOND, .tv_nsec = deadline % MR_SECOND};
    return pthread_cond_timedwait(cond, lock, &until) == 0;
}

#endif
