/*
 * Publishing documents, from a connector or a file handler.
 *
 * The simple way is mr_publish. The fast way is to find record boundaries only and call
 * mr_publish_record: workers then decode the records in parallel, and their order is kept.
 *
 * Every call may block for room. Any error it gives, such as MR_ERR_STOPPED, is to be returned.
 */
#ifndef MILLRACE_PUBLISHER_H
#define MILLRACE_PUBLISHER_H

#include "millrace/component.h"

typedef struct mr_publisher mr_publisher;
typedef struct mr_source mr_source;

typedef struct {
    mr_str bytes;
    uint64_t line;   /* Where it starts, from 1; 0 when that means nothing. */
    uint64_t number; /* The source's own: a row number, say. */
} mr_record;

/* How the records of one source, such as a file, become documents. */
typedef struct {
    /*
     * Runs on a worker and publishes any number of documents, or of records of other sources.
     * MR_ERR_DOCUMENT dead-letters the record with its source's name and its line; any other
     * error stops the run. `state` is shared, and `*local` is this worker's own, at first NULL.
     */
    mr_status (*decode)(const void *state, void **local, const mr_record *record,
                        mr_publisher *publisher, mr_error *err);
    /* Both optional; called, in this order, after the source's last record was decoded. */
    void (*free_local)(void *local);
    void (*free_state)(void *state);
} mr_decoder;

MR_API mr_run *mr_publisher_run(const mr_publisher *publisher);
/* Where to build a document. It is emptied whenever a mr_publish* call returns. */
MR_API mr_arena *mr_publisher_arena(mr_publisher *publisher);
/* Consumes the document; what it borrows need only last for the call. */
MR_API mr_status mr_publish(mr_publisher *publisher, mr_doc *doc, mr_error *err);

/* `name` is copied. The source owns `state`, and outlives mr_source_close if it has to. */
MR_API mr_source *mr_source_open(mr_publisher *publisher, const char *name,
                                 const mr_decoder *decoder, void *state);
MR_API void mr_source_close(mr_source *source);
/* Copies the record's bytes. */
MR_API mr_status mr_publish_record(mr_publisher *publisher, mr_source *source,
                                   const mr_record *record, mr_error *err);

/* Counts and dead-letters something that could not be read: a record or, when `record` is NULL,
   all that is left of the source `name`. `cause` and `err` may be the same. */
MR_API mr_status mr_publish_failure(mr_publisher *publisher, const char *name,
                                    const mr_record *record, const mr_error *cause, mr_error *err);

/* Counts work towards the connector's `measure`. Does nothing on a worker. */
MR_API void mr_publisher_advance(mr_publisher *publisher, uint64_t work);
/* True while records cost so much that each travels alone. One that would decode into many
   documents, such as a whole file, is then better published as many. */
MR_API bool mr_publisher_records_are_costly(const mr_publisher *publisher);

typedef enum {
    MR_SETTLED_OK,        /* Everything was indexed or dropped. */
    MR_SETTLED_FAILED,    /* Something was dead-lettered. */
    MR_SETTLED_ABANDONED, /* The run ended first: release `data` and do nothing else. */
} mr_settlement;

/* An error stops the run. */
typedef mr_status (*mr_checkpoint_fn)(void *data, mr_settlement settlement, mr_error *err);

/*
 * Has `settled` called exactly once: on the runner's thread when all that was published so far has
 * settled, or sooner if it is abandoned. The settlement covers what was published since the
 * previous checkpoint. This is the moment to move a file or commit an offset. For a connector's own
 * publisher only.
 */
MR_API void mr_publish_checkpoint(mr_publisher *publisher, mr_checkpoint_fn settled, void *data);
/*
 * A checkpoint for a stream, which stands only for the records that were accepted and so holds
 * while the run is stopping. They leave at once. With `flush`, no batch waits for more.
 */
MR_API void mr_publish_position(mr_publisher *publisher, bool flush, mr_checkpoint_fn settled,
                                void *data);

#endif
