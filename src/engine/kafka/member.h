/*
 * A member of a consumer group. A thread of its own answers the group and commits, so the reader
 * can block for as long as it likes; records wait in a separate queue, which stops fetching when it
 * is full. Before partitions are given up, all that was read from them settles.
 */
#ifndef MR_ENGINE_KAFKA_MEMBER_H
#define MR_ENGINE_KAFKA_MEMBER_H

#include "base/thread.h"
#include "clients/kafka/client.h"
#include "engine/run.h"

/* What a commit's metadata says while worker.maxRetries is set. */
typedef struct {
    int64_t lease;   /* The owner has not read this far. It stays behind if the owner dies. */
    int64_t suspect; /* With `attempts`, the record that the owner is trying alone. */
    int64_t attempts;
} mr_note;

typedef struct {
    const char *topic; /* Interned. */
    int32_t number;
    /* The reader's. */
    int64_t read; /* The offset after the last published; 0 before the first. */
    bool is_at_end;
    int64_t suspects_end; /* The lease that an owner who died left behind. */
    /* Under the lock. */
    int64_t settled; /* Negative until a record was seen. */
    mr_note note;
    bool is_dirty;
} mr_partition;

typedef struct {
    mr_kafka_client client; /* First, so that the library's opaque leads here. */
    mr_run *run;
    bool keeps_notes;
    mr_kafka_offsets *first_offsets; /* Under the empty topic name. */
    rd_kafka_queue_t *records;
    mr_thread thread;
    atomic_bool is_leaving;
    atomic_bool is_open; /* It has an assignment, and is not giving it up. */
    /* Assignments count from 1. What was read under a lost one must have no more effects. */
    atomic_uint assignment;
    atomic_uint last_lost;

    pthread_mutex_t commit_lock;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    mr_partition *partitions; /* They change only while the reader is parked. */
    size_t count;
    bool reader_is_parked;
    size_t open_marks;
} mr_member;

/* Takes a zeroed member, which mr_member_close must follow in any case. */
mr_status mr_member_open(mr_member *member, const mr_kafka_settings *settings, const char *id,
                         mr_run *run, mr_error *err);
/* Before joining: the first time that it has this partition, it starts here. */
void mr_member_start_at(mr_member *member, int32_t partition, int64_t offset);
/* `topic` is a regular expression if it starts with ^. */
mr_status mr_member_join(mr_member *member, const char *topic, mr_error *err);
/* Takes all partitions, without joining the group. */
mr_status mr_member_take_all(mr_member *member, const char *topic, int32_t count, mr_error *err);
/* Commits what has settled, and leaves. */
void mr_member_close(mr_member *member);

/* The rest are for the reader. */

/* Returns once the member is open again, and then true; or once the run is stopping. */
bool mr_member_park(mr_member *member);
/* NULL if it is not assigned. */
mr_partition *mr_member_find(const mr_member *member, const rd_kafka_message_t *message);
/* Sends what was published, and has its offsets committed when it has settled. */
void mr_member_mark(mr_member *member, mr_publisher *publisher, bool flush);
/* These two give up, with false, when the run is aborted. */
bool mr_member_wait_until(mr_member *member, bool (*condition)(const void *), const void *data);
bool mr_member_wait_for_marks(mr_member *member);
void mr_member_set_note(mr_member *member, mr_partition *partition, mr_note note);
/* Returns once the broker has it; or with false, when reading must stop. */
bool mr_member_commit_now(mr_member *member);
/* Stops the run for an error that waiting cannot mend, and logs any other. */
void mr_member_report(mr_member *member, const rd_kafka_message_t *message);

#endif
