/* The things that happen to a document, for a preview, a test or a trace. */
#ifndef MR_ENGINE_OBSERVE_STEPS_H
#define MR_ENGINE_OBSERVE_STEPS_H

#include "engine/job/job.h"

typedef enum {
    MR_STEP_PUBLISHED,
    MR_STEP_PROCESSED,
    MR_STEP_BYPASSED, /* Its conditions did not hold. */
    MR_STEP_EMITTED,
    MR_STEP_FAILED,
    MR_STEP_DROPPED,
    MR_STEP_FINISHED, /* It left the pipeline, for the indexer. */
    MR_STEP_INDEXED,
    /* Only a trace gets these two. */
    MR_STEP_UNCHANGED, /* Sync skipped it. */
    MR_STEP_STORED,
} mr_step_kind;

/* Members that do not apply are NULL. */
typedef struct {
    mr_step_kind kind;
    const mr_stage_plan *stage;
    mr_doc *before;
    mr_doc *doc;
    mr_str text; /* The cause of a failure, or the operation that would be sent. */
    mr_str id;   /* Of what failed or was stored; of the parent of what was emitted. */
} mr_step;

typedef struct {
    enum {
        MR_FIELD_KEPT = ' ',
        MR_FIELD_ADDED = '+',
        MR_FIELD_CHANGED = '~',
        MR_FIELD_REMOVED = '-',
    } sign;
    mr_str name;
    const mr_value *value; /* NULL if it was removed. */
} mr_field_change;

/* The fields worth showing: what a stage changed, or all those of a new or finished document. */
GArray *mr_step_fields(const mr_step *step);
/* "name: value" on one line, with a long value cut short. */
void mr_field_change_write(mr_buf *out, const mr_field_change *change);
/* As an object. Each value is given as JSON text, since a long one is cut short. */
void mr_step_write_json(mr_buf *out, const mr_step *step);

#endif
