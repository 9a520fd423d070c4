/* Writing records without waiting for each, within a fixed amount of memory. */
#ifndef MR_CLIENTS_KAFKA_PRODUCER_H
#define MR_CLIENTS_KAFKA_PRODUCER_H

#include "clients/kafka/client.h"

typedef struct mr_producer mr_producer;

/* A count of things to wait for, such as records that the broker has not acknowledged. */
typedef struct mr_latch {
    atomic_size_t holds;
    void (*open)(struct mr_latch *latch); /* Called by whoever lets go of the last. */
} mr_latch;

static inline void mr_latch_release(mr_latch *latch)
{
    if (--latch->holds == 0)
        latch->open(latch);
}

typedef struct {
    const char *topic;
    mr_str key; /* Absent for null, like the value. */
    mr_str value;
    const char *header_name; /* Used if `header` is present. */
    mr_str header;
    /* If present, this chooses among `partitions` in place of the key. */
    mr_str placing_key;
    int32_t partitions;
} mr_outgoing;

typedef struct {
    void *data;
    mr_cancel *cancel;
    /* From any thread, for a record that will never be stored. If it returns true, that does not
       matter, and the record lets go of its latch. */
    bool (*refused)(void *data, const char *topic, bool is_missing, const mr_error *cause);
} mr_producer_owner;

mr_status mr_producer_open(const mr_kafka_settings *settings, const char *id,
                           mr_producer_owner owner, mr_producer **producer, mr_error *err);
/* After this no latch is touched. It takes NULL, like the next, and can be repeated. */
void mr_producer_stop(mr_producer *producer);
void mr_producer_free(mr_producer *producer);

/* From any thread. Copies the record, and holds `latch` until the broker has stored it. */
void mr_producer_send(mr_producer *producer, const mr_outgoing *record, mr_latch *latch);
/* Returns when nothing is on its way, or the owner cancels. */
void mr_producer_drain(mr_producer *producer);

#endif
