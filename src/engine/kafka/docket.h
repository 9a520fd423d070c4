/*
 * A runner's account of what it has sent, kept from events.
 *
 * With stamps, a document is done when every result of one attempt has been reported, so a repeated
 * event changes nothing. Lucille's processes drop stamps. After the first event without one, events
 * are matched by id, as Lucille does, and children are no longer tied to their parents.
 */
#ifndef MR_ENGINE_KAFKA_DOCKET_H
#define MR_ENGINE_KAFKA_DOCKET_H

#include "engine/kafka/link.h"

typedef struct mr_docket mr_docket;

typedef struct {
    mr_ticket base;
    GArray *failed; /* The uint32_t numbers of its records that failed elsewhere, or NULL. */
} mr_docket_ticket;

mr_docket *mr_docket_new(mr_lane *lane);
void mr_docket_free(mr_docket *docket);
/* Holds the item's ticket until the document is done, and returns its sequence number. It blocks
   while too many are not. */
uint64_t mr_docket_add(mr_docket *docket, const mr_item *item);
/* From one thread. The event needs a message only if it is a failure. */
void mr_docket_take(mr_docket *docket, const mr_wire_event *event, const mr_stamp *stamp);
/* Whether a child that was announced has not been heard of since, and nothing else waits for it. */
bool mr_docket_misses_children(mr_docket *docket);

#endif
