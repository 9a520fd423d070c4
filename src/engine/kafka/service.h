/* The messenger of a worker, an indexer or a worker-indexer, and the connector that feeds it. */
#ifndef MR_ENGINE_KAFKA_SERVICE_H
#define MR_ENGINE_KAFKA_SERVICE_H

#include "engine/kafka/link.h"
#include "engine/kafka/reader.h"
#include "engine/kafka/scribe.h"

extern const mr_connector_def mr_service_connector;

/* For a lane of that connector. */
mr_status mr_service_attach(mr_lane *lane, mr_error *err);

/* For service.c and results.c. */

typedef struct {
    mr_link link;
    mr_reader reader;
    mr_scribe *scribe; /* NULL for a worker. */
    bool places_by_root;
    mr_kafka_topic fixed_events; /* kafka.eventTopic; or else the topic for documents of no run. */
    pthread_mutex_t lock;        /* For that topic and the dead-letter file. */
    /* The indexer's thread's: the last result of a part waits for the next part to show whether it
       is the last of its record. */
    mr_packet *held;
} mr_service;

/* Where a record came from. */
typedef struct {
    const char *topic;
    int32_t partition;
    bool is_poison;
    int64_t offset;
    mr_str key;
    mr_str id;
    mr_stamp stamp;          /* It has the document's run id, stamped or not. */
    const char *event_topic; /* NULL for no events. */
    uint32_t announced;      /* Results, so far. */
    uint32_t concluded;
} mr_origin_record;

typedef struct {
    mr_ticket base;
    unsigned assignment;
    uint32_t attempt;
    mr_arena *arena; /* The decoding worker's. */
    pthread_mutex_t lock;
    GArray *outcomes; /* Of what went to the backend, for events. NULL until there is one. */
    mr_arena *outcome_arena;
    mr_origin_record origins[];
} mr_service_ticket;

/* The messenger's calls. */
mr_take mr_service_take_part(mr_messenger *messenger, int64_t deadline, mr_packet **part);
void mr_service_fail(mr_messenger *messenger, const mr_item *operation, mr_str letter);
void mr_service_settle(mr_messenger *messenger, mr_receipts *receipts);

#endif
