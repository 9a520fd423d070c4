/* The owner's side of a signal to give up. */
#ifndef MR_BASE_CANCEL_H
#define MR_BASE_CANCEL_H

#include <pthread.h>
#include <stdatomic.h>

#include "millrace/base.h"

struct mr_cancel {
    atomic_bool is_set;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

void mr_cancel_init(mr_cancel *cancel);
void mr_cancel_set(mr_cancel *cancel, bool is_set);

#endif
