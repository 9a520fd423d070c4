/* Publishing a topic's records, and committing each partition's settled prefix. */
#ifndef MR_ENGINE_KAFKA_READER_H
#define MR_ENGINE_KAFKA_READER_H

#include "engine/kafka/member.h"

typedef struct mr_guard mr_guard;

/* `key`, `value` and `header` are absent when they are null. */
typedef struct {
    const char *topic; /* Interned. */
    int32_t partition;
    int64_t offset;
    unsigned assignment;
    int64_t crashes; /* Not 0 for a poison pill, which must not be processed. */
    mr_str key;
    mr_str header;
    mr_str value;
} mr_kafka_record;

typedef struct {
    mr_member member;
    /* Set these before reading. */
    const char *header_name; /* The one header that is wanted, or NULL. */
    /* Runs on a worker, like a decoder: MR_ERR_DOCUMENT dead-letters the record's value. */
    mr_status (*take)(void *data, const mr_kafka_record *record, mr_publisher *publisher,
                      mr_error *err);
    void *data;
    int64_t most_records; /* 0 for no limit. */
    bool ends_when_idle;  /* That is, when all partitions have been at their end... */
    int64_t idle_timeout; /* ...for so many milliseconds. */
    mr_guard *guard;      /* May be NULL. */
    /* The reading thread's. */
    mr_publisher *publisher;
    mr_source *source;
    const char *source_topic;
    int32_t source_partition;
    mr_buf envelope;
    uint64_t published;
    uint64_t marked;
    int64_t marked_at;
} mr_reader;

/* A connector's `execute`, once the member has joined. Its `close` closes the member. */
mr_status mr_reader_read(mr_reader *reader, mr_publisher *publisher, mr_error *err);

/* For the guard. */
mr_status mr_reader_publish(mr_reader *reader, mr_partition *partition,
                            const mr_kafka_record *record, mr_error *err);
void mr_reader_mark(mr_reader *reader, bool flush);

#endif
