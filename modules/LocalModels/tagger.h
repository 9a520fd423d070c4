/* Finding named entities with a token-classification model. */
#ifndef MR_MODELS_TAGGER_H
#define MR_MODELS_TAGGER_H

#include "model.h"

/* What one of the model's outputs means, such as B-PER. */
typedef struct {
    mr_str label; /* Absent outside an entity. */
    bool begins, ends;
} tag;

typedef struct {
    model model;
    const tag *tags;
} tagger;

typedef struct {
    mr_str text; /* A slice of the text that was searched. */
    mr_str label;
    float score;
} entity;

/* model_close follows, whether or not this succeeds. */
mr_status tagger_open(tagger *t, const model_source *source, mr_run *run, mr_error *err);
/* The entities are in order, and in `arena`. */
mr_status tagger_find(const tagger *t, mr_str text, const mr_run *run, mr_arena *arena,
                      entity **found, size_t *count, mr_error *err);

#endif
