/* Filtering and sorting the contexts of a path. */
#include <math.h>

#include "formats/jsonata/runtime/evaluate.h"

/* A capacity equal to the count means that the borrowed items are never written to. */
static jn_stream borrow(jn_value items, size_t count, jn_frame *frame)
{
    return (jn_stream){.values = {(mr_value *)items, count, count}, .frame = frame};
}

jn_stream jn_stream_of(jn_value value, jn_frame *frame)
{
    static const mr_value absent = {.kind = JN_ABSENT};
    return value ? borrow(jn_items(value), jn_count(value), frame) : borrow(&absent, 1, frame);
}

jn_stream jn_stream_of_context(jn_run *run, jn_value context, jn_frame *frame)
{
    if (context == run->whole && jn_is(context, JN_ARRAY))
        return borrow(jn_with_kind(run, context, MR_ARRAY), 1, frame);
    return jn_stream_of(context, frame);
}

jn_value jn_evaluate_at(jn_run *run, const jn_node *node, const jn_stream *stream, size_t index)
{
    return jn_evaluate(run, node, jn_stream_value(stream, index), jn_stream_frame(stream, index));
}

void jn_stream_start_binding(jn_run *run, jn_stream *stream)
{
    for (size_t i = 0; !stream->binds && i < stream->values.count; i++)
        JN_PUSH(run, &stream->frames, stream->frame);
    stream->binds = true;
}

static void keep(jn_run *run, jn_stream *kept, const jn_stream *stream, size_t index)
{
    JN_PUSH(run, &kept->values, stream->values.items[index]);
    if (stream->binds)
        JN_PUSH(run, &kept->frames, stream->frames.items[index]);
}

/* Rounded down, and from the end if it is negative. */
static double position(jn_value number, size_t count)
{
    double index = floor(jn_number(number));
    return index < 0 ? index + (double)count : index;
}

static bool is_fixed_position(const jn_node *predicate)
{
    return predicate->kind == JN_LITERAL && jn_is(predicate->value, JN_NUMBER);
}

/* A predicate gives positions, or else a truth. */
static size_t times_selected(jn_run *run, jn_value verdict, size_t index, size_t count)
{
    size_t times = 0;
    jn_spend(run, jn_count(verdict));
    for (size_t i = 0; i < jn_count(verdict); i++) {
        if (!jn_is(&jn_items(verdict)[i], JN_NUMBER))
            return jn_truth(run, verdict);
        times += position(&jn_items(verdict)[i], count) == (double)index;
    }
    return times;
}

static void keep_position(jn_run *run, jn_stream *kept, const jn_stream *stream, jn_value number)
{
    double index = position(number, stream->values.count);
    if (index >= 0 && index < (double)stream->values.count)
        keep(run, kept, stream, (size_t)index);
}

static void apply_predicate(jn_run *run, jn_stream *stream, const jn_node *predicate)
{
    jn_stream kept = {.frame = stream->frame, .binds = stream->binds};
    size_t count = stream->values.count;
    /* `items[$i]` is the same for every item, so it need not take a pass over them. */
    bool is_same_for_all =
        predicate->kind == JN_LITERAL || (predicate->kind == JN_VARIABLE && !stream->binds);
    jn_value number = is_same_for_all ? jn_evaluate(run, predicate, NULL, stream->frame) : NULL;
    if (jn_is(number, JN_NUMBER)) {
        keep_position(run, &kept, stream, number);
        count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        jn_value verdict = jn_evaluate_at(run, predicate, stream, i);
        for (size_t n = times_selected(run, verdict, i, count); n > 0; n--)
            keep(run, &kept, stream, i);
    }
    *stream = kept;
}

static void bind_positions(jn_run *run, jn_stream *stream, mr_str name)
{
    jn_stream_start_binding(run, stream);
    for (size_t i = 0; i < stream->values.count; i++) {
        stream->frames.items[i] = jn_frame_new(run, stream->frames.items[i]);
        jn_bind(run, stream->frames.items[i], name, jn_from_number(run, (double)i));
    }
}

void jn_stream_filter(jn_run *run, jn_stream *stream, const jn_nodes *stages)
{
    for (size_t i = 0; i < stages->count; i++) {
        if (stages->items[i]->kind == JN_POSITION)
            bind_positions(run, stream, stages->items[i]->name);
        else
            apply_predicate(run, stream, stages->items[i]);
    }
}

jn_value jn_filter(jn_run *run, jn_value value, const jn_nodes *predicates, jn_frame *frame)
{
    for (size_t i = 0; value && i < predicates->count; i++) {
        jn_stream stream = jn_stream_of(value, frame);
        apply_predicate(run, &stream, predicates->items[i]);
        /* An array picked by a number stays an array, so that a[0][1] goes into it. */
        bool picks_array = is_fixed_position(predicates->items[i]) && stream.values.count &&
                           jn_is(stream.values.items, JN_ARRAY);
        value = picks_array ? stream.values.items : jn_from_list(run, &stream.values, JN_SEQUENCE);
    }
    return value;
}

jn_value jn_evaluate_filter(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    return jn_filter(run, jn_evaluate(run, node->left, context, frame), &node->list, frame);
}

typedef struct {
    const jn_nodes *keys;
    jn_value *table; /* A row of keys for each item. */
} sorting;

static bool goes_after(jn_run *run, void *self, size_t first, size_t second)
{
    const sorting *sort = self;
    for (size_t k = 0; k < sort->keys->count; k++) {
        jn_value a = sort->table[first * sort->keys->count + k];
        jn_value b = sort->table[second * sort->keys->count + k];
        if (!a && !b)
            continue;
        if (!a || !b)
            return !a;
        bool has_order = jn_is(a, JN_NUMBER | JN_STRING) && jn_is(b, JN_NUMBER | JN_STRING);
        if (!has_order || jn_type_of(a) != jn_type_of(b))
            jn_fail(run, has_order ? "T2007" : "T2008",
                    "a sort key must be all numbers or all strings, not %s and %s",
                    jn_describe(run, a), jn_describe(run, b));
        int sign = jn_compare(run, a, b);
        if (sign)
            return (sign > 0) != sort->keys->items[k]->descending;
    }
    return false;
}

void jn_stream_sort(jn_run *run, jn_stream *stream, const jn_nodes *keys)
{
    size_t count = stream->values.count;
    if (count < 2)
        return;
    sorting sort = {keys, jn_alloc(run, count * keys->count * sizeof(jn_value))};
    for (size_t i = 0; i < count * keys->count; i++)
        sort.table[i] = jn_evaluate_at(run, keys->items[i % keys->count], stream, i / keys->count);
    const size_t *order = jn_sort(run, count, goes_after, &sort);
    jn_stream sorted = {.frame = stream->frame, .binds = stream->binds};
    for (size_t i = 0; i < count; i++)
        keep(run, &sorted, stream, order[i]);
    *stream = sorted;
}
