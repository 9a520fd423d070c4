/*
 * Keeping several shipments in flight without changing the result: a shipment waits for each
 * earlier one that has one of its ids, and a deletion by field waits for, and holds up, all others.
 */
#ifndef MR_ENGINE_DELIVERY_DISPATCHER_H
#define MR_ENGINE_DELIVERY_DISPATCHER_H

#include "engine/delivery/accounts.h"

typedef struct mr_dispatcher mr_dispatcher;

mr_dispatcher *mr_dispatcher_new(mr_accounts *accounts);
void mr_dispatcher_free(mr_dispatcher *dispatcher);
void mr_dispatcher_spawn(mr_dispatcher *dispatcher);
/* From any thread: wakes whoever waits, after the run was aborted. */
void mr_dispatcher_wake(mr_dispatcher *dispatcher);

/* The rest are for the indexer's thread. */

/* Notes that the open shipment is to hold the operation; false if it already has that id. */
bool mr_dispatcher_claim(mr_dispatcher *dispatcher, mr_shipment *shipment, const mr_item *item);
/* Takes the shipment over, and blocks while too much is unsettled. */
void mr_dispatcher_submit(mr_dispatcher *dispatcher, mr_shipment *shipment);
/* An empty shipment that has been through, or NULL. */
mr_shipment *mr_dispatcher_recycle(mr_dispatcher *dispatcher);
size_t mr_dispatcher_request_bytes(const mr_dispatcher *dispatcher);
/* Returns when all have settled or the run is aborted. */
void mr_dispatcher_finish(mr_dispatcher *dispatcher);

#endif
