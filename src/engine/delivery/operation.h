/* Operations, the shipments that they are batched in, and the requests that backends see. */
#ifndef MR_ENGINE_DELIVERY_OPERATION_H
#define MR_ENGINE_DELIVERY_OPERATION_H

#include "engine/lane/lane.h"

struct mr_operation {
    mr_item item;
    /* While it is encoded. */
    size_t start;      /* Of its bytes in the buffer. */
    bool is_unchanged; /* The backend gets the document as the pipeline left it. */
    /* While it is delivered. */
    bool holds_receipts; /* One of each run of operations from a packet holds them for all. */
    bool may_retry;
    char *refusal; /* The backend's reason, from the last attempt. */
};

/* A batch for one index. It is sent in as many requests as its operations take to settle. */
typedef struct {
    mr_str index;
    mr_operation *operations;
    size_t count;
    size_t capacity;
    size_t owned; /* How many no longer borrow from the part they came in. */
    size_t bytes; /* As they would be sent. */
    size_t memory;
    int64_t deadline;
    mr_arena *arena;
    GList link;
    /* For a remote backend. */
    uint64_t number; /* From 1, once it is closed. */
    uint64_t after;  /* It waits until all up to this number have settled. */
    bool is_barrier;
    bool is_taken;
} mr_shipment;

mr_shipment *mr_shipment_new(void);
/* Empties it, for another use. */
void mr_shipment_reset(mr_shipment *shipment);
void mr_shipment_free(void *shipment);
void mr_shipment_add(mr_shipment *shipment, const mr_item *item);
void mr_shipment_stop_borrowing(mr_shipment *shipment);

struct mr_request {
    const mr_indexer_plan *plan;
    mr_operation *operations;
    size_t count;
    bool is_repeat;
    mr_buf buffer;
    mr_arena *arena;
    mr_error retry_cause;   /* Of an operation that may be sent again; MR_OK if there is none. */
    int64_t unanswered_for; /* The longest of the shipment's attempts whose outcome is not known. */
};

void mr_operation_refuse(mr_operation *operation, const char *reason, bool may_retry);
/* A copy that borrows nothing; NULL for NULL. */
const mr_route *mr_route_copy(mr_arena *arena, const mr_route *route);

#endif
