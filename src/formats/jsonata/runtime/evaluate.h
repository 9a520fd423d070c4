/* Evaluating the tree. */
#ifndef MR_JSONATA_EVALUATE_H
#define MR_JSONATA_EVALUATE_H

#include "formats/jsonata/runtime/functions.h"

typedef jn_value jn_evaluator(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame);

/* Any node. A sequence in the result is collapsed. */
jn_evaluator jn_evaluate;

/* One kind of node each. */
jn_evaluator jn_evaluate_operator, jn_evaluate_path, jn_evaluate_filter, jn_evaluate_group,
    jn_evaluate_object, jn_evaluate_call, jn_evaluate_partial, jn_evaluate_chain,
    jn_evaluate_transform;

/* Counts one more level against the limit. The caller takes it off `run->depth` again. */
void jn_descend(jn_run *run);
/* The branch that a condition takes, or NULL. */
const jn_node *jn_choose(jn_run *run, const jn_node *condition, jn_value context, jn_frame *frame);
/* Opens a block's scope and evaluates all but its last expression, which it returns; or NULL. */
const jn_node *jn_enter_block(jn_run *run, const jn_node *block, jn_value context,
                              jn_frame **frame);

/* The contexts that flow from step to step of a path. */
typedef struct {
    jn_list values;
    JN_LIST_OF(jn_frame *) frames; /* Once a step binds variables, one for each value. */
    jn_frame *frame;               /* Until then, and outside those. */
    bool binds;
} jn_stream;

/* The items of a value; for nothing, one context that is nothing. */
jn_stream jn_stream_of(jn_value value, jn_frame *frame);
/* The same, but that the input of the whole expression is always one context. */
jn_stream jn_stream_of_context(jn_run *run, jn_value context, jn_frame *frame);
jn_stream jn_stream_of_path(jn_run *run, const jn_node *path, jn_value context, jn_frame *frame);
jn_value jn_evaluate_at(jn_run *run, const jn_node *node, const jn_stream *stream, size_t index);
/* Gives each value a scope of its own. */
void jn_stream_start_binding(jn_run *run, jn_stream *stream);
void jn_stream_filter(jn_run *run, jn_stream *stream, const jn_nodes *stages);
void jn_stream_sort(jn_run *run, jn_stream *stream, const jn_nodes *keys);
/* Predicates on one value. The result is not collapsed. */
jn_value jn_filter(jn_run *run, jn_value value, const jn_nodes *predicates, jn_frame *frame);

static inline jn_value jn_stream_value(const jn_stream *stream, size_t index)
{
    jn_value value = &stream->values.items[index];
    return value->kind == JN_ABSENT ? NULL : value;
}

static inline jn_frame *jn_stream_frame(const jn_stream *stream, size_t index)
{
    return stream->binds ? stream->frames.items[index] : stream->frame;
}

#endif
