/* Reading a stretch of a topic once, outside any group. */
#ifndef MR_CLIENTS_KAFKA_SCAN_H
#define MR_CLIENTS_KAFKA_SCAN_H

#include "base/cancel.h"
#include "clients/kafka/admin.h"

typedef mr_status mr_kafka_visitor(void *data, const rd_kafka_message_t *message, mr_error *err);

typedef struct {
    mr_kafka_client *admin;
    mr_kafka_client *consumer;
    const char *topic;
    const mr_kafka_offsets *starts; /* A partition that is not here is read from 0. */
    mr_kafka_visitor *visit;
    void *data;
    mr_cancel *cancel;
    bool has_expired; /* Set if the topic no longer has all of the stretch. */
} mr_kafka_scan;

/* Reads up to where the topic now ends. */
mr_status mr_kafka_scan_topic(mr_kafka_scan *scan, mr_error *err);

#endif
