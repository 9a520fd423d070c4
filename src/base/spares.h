/*
 * Blocks kept for reuse by any thread. Fresh memory costs page faults, and malloc keeps a heap for
 * each thread, every one of which would stay at its own high-water mark.
 */
#ifndef MR_BASE_SPARES_H
#define MR_BASE_SPARES_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* A spare block's first member is a pointer, which this uses as its link. */
typedef struct {
    size_t room;
    pthread_mutex_t lock;
    void **first;
} mr_spares;

#define MR_SPARES(most)                                                                            \
    {                                                                                              \
        (most), PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* NULL when there is none. */
void *mr_spares_take(mr_spares *spares);
/* False when there are enough already. */
bool mr_spares_keep(mr_spares *spares, void *block);

#endif
