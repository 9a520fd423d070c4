/*
 * What the two Kafka messengers share. Each is a lane's memory messenger with some calls replaced:
 * finished documents leave for a topic, and receipts settle only when Kafka has all that they wait
 * for. The lane's threads run the same loops as in a local run.
 */
#ifndef MR_ENGINE_KAFKA_LINK_H
#define MR_ENGINE_KAFKA_LINK_H

#include "clients/kafka/admin.h"
#include "clients/kafka/producer.h"
#include "engine/kafka/plan.h"
#include "engine/kafka/wire.h"
#include "engine/lane/lane.h"

typedef struct mr_link mr_link;

/* Goes with a packet's receipts, which settle when its latch opens. */
typedef struct mr_ticket {
    mr_latch latch; /* Delivery has one hold. */
    mr_link *link;
    mr_receipts *receipts;
    mr_receipts *flushes; /* They settle just after it. */
    GList node;
} mr_ticket;

struct mr_link {
    mr_lane *lane;
    const mr_kafka_plan *plan;
    mr_messenger inner; /* The calls as they were. */
    mr_arena *arena;
    const char *client_id;
    mr_kafka_client admin;
    mr_producer *producer;
    mr_kafka_topic outlet; /* Where documents go. It has no name if they go to the backend. */
    mr_kafka_topic fail;
    const char *journal; /* The topic for claims, which a synced runner creates. */
    /* Frees what a ticket holds, just before its receipts settle or when they never will. */
    void (*clear_ticket)(mr_ticket *ticket, bool settles);

    pthread_mutex_t lock;
    pthread_cond_t emptied;
    GQueue tickets;
};

/* Makes the lane's messenger a Kafka one, if the job is planned for that. */
mr_status mr_kafka_attach(mr_lane *lane, mr_error *err);
/* Removes the run's own event topics. */
void mr_kafka_end_run(mr_run *run);

/* For the files of this folder. */

/* Removes a run's own event topic, if it has one, or warns that it cannot. */
void mr_kafka_drop_events(mr_kafka_client *admin, const mr_kafka_block *block, mr_str pipeline,
                          mr_str run_id);
/* Takes a zeroed link, which mr_link_close must follow in any case. */
mr_status mr_link_open(mr_link *link, mr_lane *lane, const char *role, mr_error *err);
void mr_link_close(mr_link *link);
/* Takes over a name from the heap, and gives one that lasts as long as the link. */
const char *mr_link_keep(mr_link *link, char *name);
mr_status mr_link_ensure(mr_link *link, mr_kafka_topic *topic, int64_t partitions, mr_error *err);
/* Creates the topic if it is missing, and sends the lane's documents there. */
mr_status mr_link_set_outlet(mr_link *link, char *name, mr_error *err);

/* A zeroed struct of `size` that starts with a ticket. */
void *mr_link_issue(mr_link *link, mr_receipts *receipts, size_t size);
/* True once no ticket is open. */
bool mr_link_wait(mr_link *link, int64_t milliseconds);

#endif
