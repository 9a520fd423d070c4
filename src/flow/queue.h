/* The two bounded queues: packets out to many workers, and their parts back into order. */
#ifndef MR_FLOW_QUEUE_H
#define MR_FLOW_QUEUE_H

#include "flow/packet.h"

typedef struct {
    size_t packets;
    size_t items;
    size_t bytes;
} mr_load;

/* A queue takes a packet unless it is at one of its limits already, so any one packet fits. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    pthread_cond_t drained;
    mr_packet *first;
    mr_packet *last;
    mr_load load;
    mr_load limit;
    uint64_t next_number;
    bool ended;
    bool aborted;
} mr_queue;

typedef enum {
    MR_TAKE_GOT,
    MR_TAKE_TIMED_OUT,
    MR_TAKE_ENDED,
    MR_TAKE_ABORTED,
} mr_take;

typedef struct {
    mr_load load;
    double fill;       /* From 0 to 1, of the nearest of its limits. */
    bool is_first_due; /* Of parts: the next in order is there to take. */
    bool has_ended;
} mr_queue_state;

void mr_queue_init(mr_queue *queue, mr_load limit);
void mr_queue_clear(mr_queue *queue);
mr_queue_state mr_queue_look(mr_queue *queue);
/* No more will be put. What is queued can still be taken. */
void mr_queue_end(mr_queue *queue);
/* Wakes everyone; nothing more is put or taken. */
void mr_queue_abort(mr_queue *queue);

/* First in, first out. Putting numbers the packet and takes it over; false means aborted. */
bool mr_queue_has_room(mr_queue *queue);
bool mr_queue_put(mr_queue *queue, mr_packet *packet);
/* NULL once ended or aborted. */
mr_packet *mr_queue_take(mr_queue *queue);

/* In number order. The oldest packet can always put a part, so workers ahead cannot starve it. */
bool mr_queue_put_part(mr_queue *queue, mr_packet *part);
mr_take mr_queue_take_part(mr_queue *queue, int64_t deadline, mr_packet **part);

#endif
