/*
 * The messenger carries packets from the publisher to the workers, their parts on to the indexer,
 * and settled receipts back. It is all that those three know of where the others run.
 */
#ifndef MR_MESSAGING_MESSENGER_H
#define MR_MESSAGING_MESSENGER_H

#include "flow/queue.h"

typedef struct mr_messenger mr_messenger;
struct mr_encoder;
struct mr_failure;

/* The sends take the packet over, block for room, and return false once aborted. */
struct mr_messenger {
    /* Workers then put each finished document, dropped ones too, before its operation. */
    bool wants_documents;

    bool (*has_room)(mr_messenger *messenger);
    bool (*send_packet)(mr_messenger *messenger, mr_packet *packet);
    void (*end_packets)(mr_messenger *messenger);
    /* NULL when there will be no more. */
    mr_packet *(*take_packet)(mr_messenger *messenger);

    bool (*send_part)(mr_messenger *messenger, mr_packet *part);
    void (*end_parts)(mr_messenger *messenger);
    /* Parts come in the order of their packets. */
    mr_take (*take_part)(mr_messenger *messenger, int64_t deadline, mr_packet **part);

    void (*settle)(mr_messenger *messenger, mr_receipts *receipts);
    void (*end_settled)(mr_messenger *messenger);
    /* Gives the list of what has settled by the deadline; sooner if any of it is urgent. Returns
       false when there will be no more. */
    bool (*take_settled)(mr_messenger *messenger, int64_t deadline, mr_receipts **settled);

    mr_queue_state (*look_at_packets)(mr_messenger *messenger);
    mr_queue_state (*look_at_parts)(mr_messenger *messenger);

    /* Ends every wait, now and later. */
    void (*abort)(mr_messenger *messenger);
    void (*free)(mr_messenger *messenger);

    /* The rest are for Kafka, and zero otherwise. */
    void *link;
    bool keeps_run_ids; /* Documents belong to other runs, or to none. */
    /* Takes each finished document, dropped ones too, in place of mr_encode. */
    mr_status (*add_result)(mr_messenger *messenger, const struct mr_encoder *encoder, mr_doc *doc,
                            const mr_item *origin, mr_packet *part, struct mr_failure *failure,
                            mr_error *err);
    /* Takes the dead letter of an operation that the backend refused, in place of the file. */
    void (*fail)(mr_messenger *messenger, const mr_item *operation, mr_str letter);
};

/* `items` and `bytes` bound each of its two queues. */
mr_messenger *mr_memory_messenger_new(size_t workers, size_t items, size_t bytes);
/* The same for tests: `recording` gets a copy of each finished document and failure, in order. */
mr_messenger *mr_recording_messenger_new(size_t workers, size_t items, size_t bytes,
                                         mr_packet *recording);

#endif
