/*
 * A request that got no answer may still be applied, even after its repeat has been. So that it
 * cannot undo a newer operation, its ids are held for as long again as it had been waited for.
 */
#ifndef MR_ENGINE_DELIVERY_STRAGGLERS_H
#define MR_ENGINE_DELIVERY_STRAGGLERS_H

#include "engine/delivery/operation.h"

/* All but the first two calls can be made from any thread. */
typedef struct {
    pthread_mutex_t lock;
    GHashTable *held;     /* An operation's key, to the time until which it is held. */
    int64_t barrier_ends; /* A deletion by field holds every id. */
    _Atomic int64_t last_end;
} mr_stragglers;

void mr_stragglers_init(mr_stragglers *stragglers);
void mr_stragglers_clear(mr_stragglers *stragglers);
/* Once the shipment has settled. */
void mr_stragglers_hold(mr_stragglers *stragglers, const mr_shipment *shipment,
                        int64_t nanoseconds);
/* Returns when none of the shipment's ids is held; for NULL, when none at all is. */
mr_status mr_stragglers_wait(mr_stragglers *stragglers, const mr_shipment *shipment,
                             mr_cancel *cancel, mr_error *err);

#endif
