/* Object constructors, which group the items of their context by key. */
#include "formats/jsonata/runtime/evaluate.h"

typedef struct {
    mr_value header; /* First, so that a table can point to the whole. */
    size_t pair;     /* Which key made it. */
    jn_value items;
    JN_LIST_OF(jn_frame *) frames;
} group;

/* A scope in which each variable that the path bound has its values for all of the group. */
static jn_frame *merge_frames(jn_run *run, const group *g, jn_frame *outer)
{
    if (g->frames.count < 2)
        return g->frames.count ? g->frames.items[0] : outer;
    mr_table merged = {0};
    for (size_t i = 0; i < g->frames.count; i++) {
        const jn_frame *innermost = g->frames.items[i];
        for (const jn_frame *frame = innermost; frame != outer; frame = frame->outer) {
            for (const jn_binding *b = frame->newest; b; b = b->older) {
                if (jn_find_binding(run, innermost, b->name) != b)
                    continue;
                mr_field *slot = jn_slot(run, &merged, b->name);
                slot->value = jn_append(run, slot->value, b->value);
            }
        }
    }
    jn_frame *frame = jn_frame_new(run, outer);
    for (size_t i = 0; i < merged.count; i++)
        jn_bind(run, frame, mr_field_name(&merged.fields[i]), merged.fields[i].value);
    return frame;
}

static group *group_for(jn_run *run, mr_table *groups, jn_value key, size_t pair)
{
    if (!jn_is(key, JN_STRING))
        jn_fail(run, "T1003", "a key must be a string, not %s", jn_describe(run, key));
    mr_field *slot = jn_slot(run, groups, jn_text(run, key));
    if (!slot->value)
        slot->value = &JN_NEW(run, group, .pair = pair)->header;
    group *found = (group *)slot->value;
    if (found->pair != pair)
        jn_fail(run, "D1009", "two keys of an object are both %s", jn_describe(run, key));
    return found;
}

static jn_value group_stream(jn_run *run, const jn_nodes *pairs, jn_stream stream)
{
    if (stream.values.count == 0)
        stream = jn_stream_of(NULL, stream.frame);
    mr_table groups = {0};
    for (size_t i = 0; i < stream.values.count; i++) {
        for (size_t pair = 0; pair < pairs->count; pair += 2) {
            jn_value key = jn_evaluate_at(run, pairs->items[pair], &stream, i);
            if (!key)
                continue;
            group *g = group_for(run, &groups, key, pair);
            g->items = jn_append(run, g->items, jn_stream_value(&stream, i));
            if (stream.binds)
                JN_PUSH(run, &g->frames, stream.frames.items[i]);
        }
    }
    for (size_t i = 0; i < groups.count; i++) {
        const group *g = (const group *)groups.fields[i].value;
        groups.fields[i].value = jn_evaluate(run, pairs->items[g->pair + 1], g->items,
                                             merge_frames(run, g, stream.frame));
    }
    return jn_from_table(run, &groups);
}

jn_value jn_evaluate_object(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    if (!node->has_own_keys || jn_is(context, JN_ARRAY))
        return group_stream(run, &node->list, jn_stream_of_context(run, context, frame));
    /* With fixed keys and one item there is nothing to group. */
    mr_field *members = jn_alloc(run, node->list.count / 2 * sizeof *members);
    size_t count = 0;
    for (size_t pair = 0; pair < node->list.count; pair += 2) {
        jn_value key = node->list.items[pair]->value;
        jn_value value = jn_evaluate(run, node->list.items[pair + 1], context, frame);
        if (value)
            members[count++] = (mr_field){.name = key->text, .name_len = key->len, .value = value};
    }
    return jn_from_members(run, members, count);
}

static bool binds_variables(const jn_node *node)
{
    bool binds = false;
    for (size_t i = 0; i < node->steps.count; i++)
        binds |= node->steps.items[i].binds;
    return binds;
}

jn_value jn_evaluate_group(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    return group_stream(run, &node->list,
                        binds_variables(node->left)
                            ? jn_stream_of_path(run, node->left, context, frame)
                            : jn_stream_of(jn_evaluate(run, node->left, context, frame), frame));
}
