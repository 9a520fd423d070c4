/* The top-level `kafka` block. */
#ifndef MR_ENGINE_KAFKA_OPTIONS_H
#define MR_ENGINE_KAFKA_OPTIONS_H

#include "clients/kafka/settings.h"

typedef struct mr_kafka_plan mr_kafka_plan;

enum {
    MR_TOMBSTONES_FAIL,
    MR_TOMBSTONES_DELETE
};

typedef struct {
    mr_kafka_settings client;
    mr_str source_topic;
    mr_str event_topic;
    bool events;
    int64_t partitions;
    int64_t replicas; /* 0 for the broker's default. */
    mr_str serializer;
    mr_str deserializer;
    int tombstones;
} mr_kafka_block;

extern const mr_option mr_kafka_options[];
/* Each of these two binds one mr_str. */
extern const mr_option mr_zookeeper_options[];
extern const mr_option mr_redis_options[];

extern const char *const mr_tombstone_choices[];
#define MR_TOMBSTONE_OPTION(member_offset)                                                         \
    {                                                                                              \
        .name = "tombstones", .type = MR_OPT_CHOICE, .choices = mr_tombstone_choices,              \
        .default_value = "fail",                                                                   \
        .help = "A record with a null value fails, or deletes the document that its key names.",   \
        .offset = (member_offset)                                                                  \
    }

#endif
