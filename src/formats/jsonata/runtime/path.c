/* Paths: each step maps a stream of contexts to the next. */
#include "formats/jsonata/runtime/evaluate.h"

/* Returns the step's one result if that is a real array, which the last step gives as it is. */
static jn_value map_step(jn_run *run, const jn_step *step, jn_stream *stream)
{
    jn_list next = {0};
    jn_value latest = NULL;
    size_t results = 0;
    for (size_t i = 0; i < stream->values.count; i++) {
        jn_value result = jn_evaluate_at(run, step->node, stream, i);
        if (step->stages.count)
            result = jn_filter(run, result, &step->stages, stream->frame);
        if (!result)
            continue;
        if (result->kind == JN_STEP_ARRAY)
            jn_add(run, &next, result);
        else if (next.count == 0) /* Borrowed until something is added. */
            next = jn_stream_of(result, NULL).values;
        else
            jn_add_items(run, &next, result);
        latest = result;
        results++;
    }
    stream->values = next;
    return results == 1 && jn_is(latest, JN_ARRAY) && !jn_is_sequence(latest) ? latest : NULL;
}

/* What a step gives for one context. */
static jn_stream step_results(jn_run *run, const jn_step *step, jn_value context, jn_frame *frame)
{
    const jn_node *node = step->node;
    while (step->lends && node->kind == JN_BLOCK)
        node = jn_enter_block(run, node, context, &frame);
    if (step->lends)
        return jn_stream_of_path(run, node, context, frame);
    jn_value result = jn_evaluate(run, node, context, frame);
    return result ? jn_stream_of(result, frame) : (jn_stream){0};
}

static void bind_step(jn_run *run, const jn_step *step, jn_stream *stream)
{
    jn_stream next = {.frame = stream->frame, .binds = true};
    for (size_t i = 0; i < stream->values.count; i++) {
        jn_value context = jn_stream_value(stream, i);
        jn_stream results = step_results(run, step, context, jn_stream_frame(stream, i));
        for (size_t k = 0; k < results.values.count; k++) {
            jn_frame *frame = jn_frame_new(run, jn_stream_frame(&results, k));
            if (step->focus.ptr)
                jn_bind(run, frame, step->focus, jn_stream_value(&results, k));
            if (step->position.ptr)
                jn_bind(run, frame, step->position, jn_from_number(run, (double)k));
            for (size_t p = 0; p < step->parents.count; p++)
                jn_bind(run, frame, step->parents.items[p], context);
            JN_PUSH(run, &next.frames, frame);
            JN_PUSH(run, &next.values,
                    step->focus.ptr ? stream->values.items[i] : results.values.items[k]);
        }
    }
    *stream = next;
}

static jn_value take_step(jn_run *run, const jn_step *step, jn_stream *stream)
{
    if (step->node->kind == JN_ORDER)
        jn_stream_sort(run, stream, &step->node->list);
    else if (step->binds || stream->binds)
        bind_step(run, step, stream);
    else
        return map_step(run, step, stream);
    jn_stream_filter(run, stream, &step->stages);
    return NULL;
}

static bool starts_anywhere(const jn_node *node)
{
    jn_node_kind kind = jn_unfiltered(node)->kind;
    return kind == JN_CONTEXT || kind == JN_ROOT || kind == JN_VARIABLE || kind == JN_MAKE_ARRAY;
}

/* Takes the steps from `first` on. `*array` is as for map_step. */
static jn_stream walk(jn_run *run, const jn_node *path, size_t first, jn_value context,
                      jn_frame *frame, jn_value *array)
{
    jn_spend(run, 1);
    jn_stream stream = jn_stream_of_context(run, context, frame);
    const jn_node *start = path->steps.items[0].node;
    if (context && starts_anywhere(start)) /* It is evaluated once, not for each item. */
        stream.values = (jn_list){(mr_value *)context, 1, 1};
    for (size_t i = first; i < path->steps.count; i++) {
        *array = take_step(run, &path->steps.items[i], &stream);
        if (i == 0 && *array && jn_unfiltered(start)->kind == JN_MAKE_ARRAY)
            stream = jn_stream_of(*array, frame);
    }
    return stream;
}

/* Takes out the contexts that are nothing, which only an @ on no input leaves. */
static jn_stream present(jn_stream stream)
{
    if (stream.values.count && !jn_stream_value(&stream, 0))
        stream.values.count = 0;
    return stream;
}

jn_stream jn_stream_of_path(jn_run *run, const jn_node *path, jn_value context, jn_frame *frame)
{
    jn_value array;
    return walk(run, path, 0, context, frame, &array);
}

static bool is_plain_name(const jn_step *step)
{
    return step->node->kind == JN_NAME && !step->stages.count && !step->binds;
}

jn_value jn_evaluate_path(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    /* Most paths are names that lead through objects, and need no stream. */
    size_t first = 0;
    for (; jn_is(context, JN_OBJECT) && is_plain_name(&node->steps.items[first]); first++) {
        jn_value member = jn_member(run, context, node->steps.items[first].node->name);
        bool is_last = first + 1 == node->steps.count;
        if (!member || (is_last && !node->keeps_array))
            return member;
        if (is_last || !jn_is(member, JN_OBJECT))
            break;
        context = member;
    }

    jn_value array = NULL;
    jn_stream stream = present(walk(run, node, first, context, frame, &array));
    if (array && !(node->keeps_array && array->kind == JN_STEP_ARRAY))
        return array;
    return jn_from_list(run, &stream.values, JN_SEQUENCE);
}
