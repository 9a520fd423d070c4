/* Writing a stage. */
#ifndef MILLRACE_STAGE_H
#define MILLRACE_STAGE_H

#include "millrace/component.h"

typedef struct mr_batch mr_batch;

/*
 * Each worker gets its own copy of the prepared `self`: what `prepare` points to is shared and
 * must not change, and what `start` adds is private. A stage sets `process` or `submit`; with
 * both, `submit` is used if `prepare` calls mr_setup_overlap.
 */
typedef struct {
    mr_component component;
    /* Optional. `worker` counts from 0. `stop` follows every `start` that succeeded. */
    mr_status (*start)(void *self, mr_run *run, size_t worker, mr_error *err);
    mr_status (*stop)(void *self, mr_error *err);
    /* Edits one document. MR_ERR_DOCUMENT fails it; any other error stops the run. */
    mr_status (*process)(void *self, mr_doc *doc, mr_error *err);
    /* A batch stage has a single instance, unless it calls mr_setup_overlap. It may return before
       the batch is done; every batch must reach mr_batch_complete, even when the run is aborted. */
    void (*submit)(void *self, mr_batch *batch);
    /* Its instances keep state that users can see, so the pipeline defaults to one worker. */
    bool prefers_one_worker;
} mr_stage_def;

#define MR_STAGE_ABI MR_COMPONENT_ABI(mr_stage_def, MR_STAGE)

/*
 * Emitting children, from `process`. Build the child in mr_emit_arena; it may borrow from its
 * parent. mr_emit runs it through the later stages at once and then empties that arena. Return
 * any error that it gives.
 */
MR_API mr_arena *mr_emit_arena(mr_doc *parent);
MR_API mr_status mr_emit(mr_doc *parent, mr_doc *child, mr_error *err);

/* From `prepare`: validates and prepares the stage whose block is at `key`, for the caller to run
   by the rules above, on a copy of `*self`. Its conditions are ignored. NULL after an error. */
MR_API const mr_stage_def *mr_setup_stage(mr_setup *setup, const char *key, void **self);

/*
 * From `prepare`, for a stage that mostly waits on a service. It then runs on `threads` threads of
 * its own in place of the workers, each with its own instance, and documents keep their order. Its
 * `process` cannot emit children; its `submit` may block until the batch is done.
 */
MR_API void mr_setup_overlap(mr_setup *setup, size_t threads);
/* The `concurrency` row, for an int64_t to pass to it. */
#define MR_CONCURRENCY_OPTION(default_text, member_offset)                                         \
    {                                                                                              \
        .name = "concurrency", .type = MR_OPT_INT, .default_value = (default_text), .min = "1",    \
        .max = "256", .tuning = true,                                                              \
        .help = "The most requests in flight at once, whatever the number of workers.",            \
        .offset = (member_offset)                                                                  \
    }

/* From `prepare`: a figure for the run summary, shown as "<total> <label>". Any thread may add to
   it, and gets the new total. */
typedef struct mr_counter mr_counter;
MR_API mr_counter *mr_setup_counter(mr_setup *setup, const char *label);
MR_API uint64_t mr_counter_add(mr_counter *counter, uint64_t amount);

/* Batch stages */

/* From `prepare`: the most documents in a batch, and the most batches submitted at once. */
MR_API void mr_setup_batching(mr_setup *setup, size_t max_documents, size_t concurrency);
/* From `prepare`, in its place, for a stage that computes on batches: mr_setup_overlap with as many
   threads as the pipeline has workers, and batches of a few milliseconds' work. */
MR_API void mr_setup_batching_by_worker(mr_setup *setup, size_t max_documents);

/* A batch's documents share an arena, so one thread at a time may work on it. */
MR_API size_t mr_batch_count(const mr_batch *batch);
MR_API mr_doc *mr_batch_doc(const mr_batch *batch, size_t index);
MR_API void mr_batch_fail(mr_batch *batch, size_t index, const mr_error *cause);
/* Hands the batch back, from any thread. A `fatal` error that is not NULL stops the run. */
MR_API void mr_batch_complete(mr_batch *batch, const mr_error *fatal);

#endif
