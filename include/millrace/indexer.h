/*
 * Writing an indexer. The engine filters, routes, batches and accounts for documents; a backend
 * says only how to encode one operation and how to send a request of them.
 */
#ifndef MILLRACE_INDEXER_H
#define MILLRACE_INDEXER_H

#include "millrace/component.h"

typedef struct mr_operation mr_operation;
typedef struct mr_request mr_request;

typedef enum {
    MR_OP_WRITE,
    MR_OP_DELETE,
    MR_OP_DELETE_BY_FIELD,
} mr_operation_kind;

/* What a backend can do. A config that asks for anything else is refused. */
enum {
    MR_CAN_ROUTE_INDEX = 1 << 0,
    MR_CAN_DELETE = 1 << 1,
    MR_CAN_DELETE_BY_FIELD = 1 << 2,
    MR_CAN_NEST = 1 << 3,   /* Takes attached children, as a list of objects. */
    MR_CAN_REJECT = 1 << 4, /* Refuses single operations, so documents are kept for dead letters. */
    MR_CAN_ROUTE_SHARD = 1 << 5,
    MR_CAN_VERSION = 1 << 6,
    MR_CAN_CREATE_INDEX = 1 << 7,
    MR_CAN_MIX = 1 << 8, /* A remote backend takes writes and deletes by id in one request. */
};

typedef struct {
    mr_str identity; /* Differs once the index has been made anew. Absent if that cannot be told. */
    uint64_t count;  /* Its documents, those just sent included; 0 if there is no such index. */
    bool count_lags; /* It may take a while to include those just sent. */
} mr_index_facts;

/*
 * A local backend gets one request at a time, applies its operations in order, and stops the run
 * with any error from `send`.
 *
 * A remote one gets several at once, on different threads. No id is in two of them, or twice in
 * one, and deletions by field travel alone, when nothing else is in flight. An operation may be
 * sent again, so applying it twice must do no harm. What the engine does when `send` fails:
 *
 *   MR_ERR_SERVICE, a retryable status     waits, and sends the request again
 *   MR_ERR_SERVICE, 3xx, 401, 403-407      stops the run
 *   MR_ERR_SERVICE, any other status       halves the request until the offender fails alone
 *   MR_ERR_DOCUMENT                        fails all of its operations
 *   any other error                        stops the run
 */
typedef struct {
    mr_component component;
    const char *block;       /* The top-level key of its options. */
    const char *block_alias; /* Another key, accepted with a warning. */
    unsigned abilities;
    bool is_remote;
    int64_t default_batch_size; /* 0 for the usual 100. */
    /* Optional. Connects, once a run and before any document. `close` follows if it succeeded. */
    mr_status (*open)(void *self, mr_run *run, mr_error *err);
    mr_status (*close)(void *self, mr_error *err);
    /* `amend` and `encode` run on all workers at once, and MR_ERR_DOCUMENT fails the document.
       The first is optional, and sees a document that is to be written before it is filtered. */
    mr_status (*amend)(const void *self, mr_doc *doc, mr_error *err);
    /* Appends the operation's bytes. */
    mr_status (*encode)(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err);
    /* With MR_OK, every operation that was not given to mr_request_fail is stored. */
    mr_status (*send)(void *self, mr_request *request, mr_error *err);
    /* Optional; for `indexer.refresh`. Makes what was sent to an index (absent for the default one)
       searchable. Called for each index used, once a connector's documents have settled. */
    mr_status (*refresh)(void *self, mr_str index, mr_error *err);
    /* Optional; lets sync notice an index that was dropped or replaced. A plan calls it without
       `open`, and it must then create nothing. Without `start_rebuild`, a count can stop at 1. */
    mr_status (*inspect)(void *self, mr_str index, mr_arena *arena, mr_index_facts *facts,
                         mr_error *err);
    /* Optional, with `inspect`; for `run --rebuild`. After `open`, the first makes a new, empty
       index stand in for the default one. The second makes that live in one step, and keeps the old
       one; or removes it. */
    mr_status (*start_rebuild)(void *self, mr_error *err);
    mr_status (*end_rebuild)(void *self, bool goes_live, mr_error *err);
} mr_indexer_def;

#define MR_INDEXER_ABI MR_COMPONENT_ABI(mr_indexer_def, MR_INDEXER)

/* From `prepare`: the backend was asked for `run_id`, which is otherwise removed. */
MR_API void mr_setup_keep_run_id(mr_setup *setup);
/* From `prepare`: a field that the backend reads, such as its vector, passes `indexer.whitelist`
   without being named there. Returns false if it is on the blacklist, which still removes it. */
MR_API bool mr_setup_need_field(mr_setup *setup, mr_str field);

/* What the engine must know of a backend's settings. Members that do not apply are zero. */
typedef struct {
    mr_str default_index;
    mr_str children_field;  /* In place of `indexer.childDocumentsField`. */
    bool hides_index_field; /* The `indexOverrideField` is not sent. */
    bool skips_amend;       /* These settings need no `amend`, which saves writing JSON twice. */
    /* Limits. A document that is over one by itself fails without being sent. */
    size_t max_operations;
    size_t max_request_bytes; /* Of encoded operations. */
    size_t max_id_bytes;
} mr_backend_facts;

/* From `prepare`. */
MR_API void mr_setup_backend(mr_setup *setup, const mr_backend_facts *facts);
/* From `prepare`: the JSON object of `indexer.createIndex`, or NULL. */
MR_API const mr_value *mr_setup_index_definition(const mr_setup *setup);
/* From `prepare`: whether operations may carry external versions. */
MR_API bool mr_setup_sends_versions(const mr_setup *setup);
/* From `prepare`: whether the config has `sync`, and so may one day be rebuilt. */
MR_API bool mr_setup_is_synced(const mr_setup *setup);

typedef enum {
    MR_VERSION_INTERNAL, /* The backend's own: none is sent. */
    MR_VERSION_EXTERNAL,
    MR_VERSION_EXTERNAL_GTE,
} mr_version_type;

MR_API mr_operation_kind mr_operation_type(const mr_operation *operation);
/* The id, after any override. */
MR_API mr_str mr_operation_id(const mr_operation *operation);
/* Absent unless the document names an index other than the default. */
MR_API mr_str mr_operation_index(const mr_operation *operation);
/* Absent unless the document has a value in `indexer.routingField`. */
MR_API mr_str mr_operation_routing(const mr_operation *operation);
/* Sets `*version` unless it returns MR_VERSION_INTERNAL. */
MR_API mr_version_type mr_operation_version(const mr_operation *operation, int64_t *version);
/* For MR_OP_DELETE_BY_FIELD: the field to look at and the value to match. */
MR_API mr_str mr_operation_field(const mr_operation *operation);
MR_API mr_str mr_operation_value(const mr_operation *operation);
/* From `encode`, for a document that it has not changed: appends its JSON, which can then also
   serve for a dead letter. */
MR_API void mr_operation_write_json(mr_operation *operation, const mr_doc *doc, mr_buf *out);
/* From `send`: what `encode` appended. */
MR_API mr_str mr_operation_bytes(const mr_operation *operation);

/* A request is never empty, and all of its operations are for one index. */
MR_API size_t mr_request_count(const mr_request *request);
MR_API const mr_operation *mr_request_operation(const mr_request *request, size_t index);
/* An empty buffer for the request's body, which the engine reuses and frees. */
MR_API mr_buf *mr_request_buffer(mr_request *request);
/* An arena that lasts until `send` returns. */
MR_API mr_arena *mr_request_arena(mr_request *request);
/* Whether an earlier attempt at these operations may have been applied without a reply. */
MR_API bool mr_request_is_repeat(const mr_request *request);
/* For a backend that tries another server by itself: a call got no answer in so many nanoseconds,
   and may yet be applied. Later operations on the same ids are then held back. */
MR_API void mr_request_went_unanswered(mr_request *request, int64_t nanoseconds);
/* The backend refused this one operation. It is sent again if `cause` is MR_ERR_SERVICE with a
   retryable status, and otherwise dead-lettered. */
MR_API void mr_request_fail(mr_request *request, size_t index, const mr_error *cause);

#endif
