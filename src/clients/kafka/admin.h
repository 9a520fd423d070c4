/* Asking about, creating and deleting topics. Any open client can do these. */
#ifndef MR_CLIENTS_KAFKA_ADMIN_H
#define MR_CLIENTS_KAFKA_ADMIN_H

#include "clients/kafka/client.h"

typedef struct {
    const char *name;
    int32_t partitions;  /* 0 while it does not exist. */
    size_t record_bytes; /* The most for a key, a value and a header together. */
} mr_kafka_topic;

bool mr_kafka_is_topic_name(mr_str name);
/* Sets `partitions`. */
mr_status mr_kafka_find_topic(mr_kafka_client *client, mr_kafka_topic *topic, mr_error *err);
/* Creates it if it is missing, and sets `partitions`. `replicas` of -1 is the broker's default. */
mr_status mr_kafka_ensure_topic(mr_kafka_client *client, mr_kafka_topic *topic, int partitions,
                                int replicas, mr_error *err);
/* Sets `record_bytes`, from the settings alone if the broker does not tell. */
void mr_kafka_measure_topic(mr_kafka_client *client, mr_kafka_topic *topic);
mr_status mr_kafka_delete_topic(mr_kafka_client *client, const char *name, mr_error *err);

typedef enum {
    MR_KAFKA_BEGINNINGS = RD_KAFKA_OFFSET_BEGINNING,
    MR_KAFKA_ENDS = RD_KAFKA_OFFSET_END,
} mr_kafka_edge;

/* For each partition of those `topics`, up to a NULL, that exist. The caller frees the list. */
mr_status mr_kafka_find_offsets(mr_kafka_client *client, const char *const *topics,
                                mr_kafka_edge edge, mr_kafka_offsets **found, mr_error *err);

#endif
