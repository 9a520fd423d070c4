/* Delivery: the indexer's thread and, for a remote backend, its couriers. */
#ifndef MR_ENGINE_DELIVERY_DELIVERY_H
#define MR_ENGINE_DELIVERY_DELIVERY_H

#include "engine/lane/lane.h"

mr_delivery *mr_delivery_new(mr_lane *lane);
void mr_delivery_free(mr_delivery *delivery);
void mr_delivery_spawn(mr_delivery *delivery);
/* From any thread, after the run was aborted. */
void mr_delivery_wake(mr_delivery *delivery);

#endif
