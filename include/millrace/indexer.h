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
    MR_CAN_REJECT = 1 << 4, /* Calls mr_request_fail, so documents are kept for dead letters. */
};

typedef struct {
    mr_component component;
    const char *block; /* The top-level key of its options. */
    unsigned abilities;
    int64_t default_batch_size; /* 0 for the usual 100. */
    /* Optional. Connects, once a run and before any document. `close` follows if it succeeded. */
    mr_status (*open)(void *self, mr_run *run, mr_error *err);
    mr_status (*close)(void *self, mr_error *err);
    /* Appends the operation's bytes. Runs on all workers at once. `doc` is filtered already.
       MR_ERR_DOCUMENT fails the document. */
    mr_status (*encode)(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err);
    /* Applies a request's operations in order, and returns once they are stored. An error stops
       the run. */
    mr_status (*send)(void *self, mr_request *request, mr_error *err);
} mr_indexer_def;

#define MR_INDEXER_ABI MR_COMPONENT_ABI(mr_indexer_def, MR_INDEXER)

/* From `prepare`: the backend was asked for `run_id`, which is otherwise removed. */
MR_API void mr_setup_keep_run_id(mr_setup *setup);

MR_API mr_operation_kind mr_operation_type(const mr_operation *operation);
/* The id, after any override. */
MR_API mr_str mr_operation_id(const mr_operation *operation);
/* Absent unless the document overrides the index. */
MR_API mr_str mr_operation_index(const mr_operation *operation);
/* For MR_OP_DELETE_BY_FIELD: the field to look at and the value to match. */
MR_API mr_str mr_operation_field(const mr_operation *operation);
MR_API mr_str mr_operation_value(const mr_operation *operation);
/* From `encode`: appends the document's JSON, which then also serves for a dead letter. */
MR_API void mr_operation_write_json(mr_operation *operation, const mr_doc *doc, mr_buf *out);
/* From `send`: what `encode` appended. */
MR_API mr_str mr_operation_bytes(const mr_operation *operation);

/* All of a request's operations are for one index. */
MR_API size_t mr_request_count(const mr_request *request);
MR_API const mr_operation *mr_request_operation(const mr_request *request, size_t index);
/* The backend refused this one operation. */
MR_API void mr_request_fail(mr_request *request, size_t index, const mr_error *cause);

#endif
