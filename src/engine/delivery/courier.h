/* Getting a shipment through to a remote backend: attempts, retries and splitting. */
#ifndef MR_ENGINE_DELIVERY_COURIER_H
#define MR_ENGINE_DELIVERY_COURIER_H

#include "engine/delivery/operation.h"
#include "engine/delivery/stragglers.h"
#include "engine/delivery/throttle.h"

/* What all of a lane's couriers know of the backend. */
typedef struct {
    mr_run *run;
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    mr_throttle throttle;
    size_t in_flight;
    mr_stragglers stragglers;
    _Atomic int64_t next_warning;
    atomic_size_t request_bytes; /* The size to stay under, which a 413 lowers. */
} mr_backend_state;

void mr_backend_state_init(mr_backend_state *backend, mr_run *run);
/* Returns once each operation is stored or finally refused. An error stops the run. `request` is
   the calling thread's own. */
mr_status mr_courier_deliver(mr_backend_state *backend, mr_request *request, mr_shipment *shipment,
                             mr_error *err);

#endif
