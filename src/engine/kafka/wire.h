/* Events as Lucille writes them, and the header that makes them safe to repeat. */
#ifndef MR_ENGINE_KAFKA_WIRE_H
#define MR_ENGINE_KAFKA_WIRE_H

#include "engine/sync/claim.h"
#include "millrace/test.h"

#define MR_STAMP_HEADER "millrace"
#define MR_POISON_MESSAGE "SENT_TO_DLQ"

enum {
    MR_LONGEST_STAMP = 128,
};

/* These bits are sent. */
enum {
    MR_DIFFERS_IN_PIPELINE = 1 << 0,
    MR_DIFFERS_IN_INDEXER = 1 << 1,
};

/* What goes with a synced document, and with all that comes of it. */
typedef struct {
    uint64_t pass;  /* The tracker's. 0: it is not synced. */
    uint32_t entry; /* Its number in the runner's journal. */
    uint64_t fingerprint;
    uint64_t key;
    uint64_t unit;
    /* The ledger takes it that these two fingerprints, cut short, are the services' too. */
    uint32_t pipeline;
    uint32_t indexer;
    unsigned differs; /* Which were not. */
} mr_sync_stamp;

/* One of the document's, as yet without an id. */
static inline mr_claim mr_sync_stamp_claim(const mr_sync_stamp *stamp)
{
    return (mr_claim){0, stamp->fingerprint, stamp->key, stamp->unit};
}

/* A receipt's form on Kafka. The runner gives each document a sequence number; a worker numbers
   what comes of it, children first and the document itself last. */
typedef struct {
    uint64_t runner; /* Random for each connector of a run. 0: there is no stamp. */
    uint64_t sequence;
    uint32_t attempt; /* Random for each time that a worker takes the document. */
    uint32_t result;
    uint32_t count;     /* Of results, on the last one; 0 on a child. */
    mr_event_type type; /* On an event. */
    mr_str run_id;      /* On a document, for a record that cannot be decoded. */
    mr_sync_stamp sync;
} mr_stamp;

/* Absent if there is no stamp. */
mr_str mr_stamp_write(const mr_stamp *stamp, char buffer[MR_LONGEST_STAMP]);
/* Zero for a header that is absent or of another version. It borrows from the header. */
mr_stamp mr_stamp_read(mr_str header);

/* Members that are absent are left out. */
typedef struct {
    mr_event_type type;
    mr_str id;
    mr_str message;
    mr_str run_id;
    /* The record that the document came in. */
    const char *topic;
    int32_t partition;
    int64_t offset;
    mr_str key;
} mr_wire_event;

void mr_wire_event_write(mr_buf *out, const mr_wire_event *event);
/* Gives the first four members; false if it is no event. */
bool mr_wire_event_read(mr_arena *arena, mr_str json, mr_wire_event *event);

#endif
