/*
 * The transform operator, |location|update, deletions|. Values never change, so it notes what each
 * object that it finds is to become, and then rebuilds the value around those.
 */
#include "formats/jsonata/runtime/evaluate.h"

/* A copy in which no two objects share their members, so that each has an identity. */
static jn_value make_distinct(jn_run *run, void *unused, jn_value value)
{
    jn_value copy = jn_map_children(run, value, make_distinct, NULL);
    if (copy != value || value->kind != MR_OBJECT)
        return copy;
    mr_field *members = jn_alloc(run, MAX(value->len, 1) * sizeof *members);
    for (size_t i = 0; i < value->len; i++)
        members[i] = value->members[i];
    return jn_from_members(run, members, value->len);
}

static jn_value substitute(jn_run *run, void *changes, jn_value value)
{
    mr_field *change = value->kind == MR_OBJECT ? mr_table_find(changes, jn_identity(value)) : NULL;
    if (!change)
        return jn_map_children(run, value, substitute, changes);
    /* An update may hold the object itself; there it stays as it was. */
    jn_value changed = g_steal_pointer(&change->value);
    jn_value result = jn_map_children(run, changed, substitute, changes);
    change->value = changed;
    return result;
}

static jn_value changed_object(jn_run *run, jn_value object, jn_value update, jn_value deletions)
{
    mr_table members = {0};
    jn_put_members(run, &members, object);
    jn_put_members(run, &members, update);
    for (size_t i = 0; i < jn_count(deletions); i++)
        jn_slot(run, &members, jn_text(run, &jn_items(deletions)[i]))->value = NULL;
    return jn_from_table(run, &members);
}

static void note_change(jn_run *run, const jn_node *node, jn_value found, jn_frame *frame,
                        mr_table *changes)
{
    jn_value update = jn_evaluate(run, node->right, found, frame);
    if (!jn_is(update, JN_OBJECT | JN_NOTHING))
        jn_fail(run, "T2011", "the update of a transform must be an object, not %s",
                jn_describe(run, update));
    jn_value deletions = node->otherwise ? jn_evaluate(run, node->otherwise, found, frame) : NULL;
    for (size_t i = 0; i < jn_count(deletions); i++) {
        if (!jn_is(&jn_items(deletions)[i], JN_STRING))
            jn_fail(run, "T2012", "a transform deletes by name, not by %s",
                    jn_describe(run, &jn_items(deletions)[i]));
    }
    if (found->kind != MR_OBJECT)
        return;
    mr_field *change = jn_slot(run, changes, jn_identity(found));
    change->value = changed_object(run, change->value ? change->value : found, update, deletions);
}

static jn_value call_transform(jn_run *run, const jn_call *call)
{
    jn_value value = call->count ? call->args[0] : NULL;
    if (!value)
        return NULL;
    if (!jn_is(value, JN_OBJECT | JN_ARRAY))
        jn_fail(run, "T0410", "a transform needs an object or an array, not %s",
                jn_describe(run, value));
    const jn_node *node = call->function->node;
    jn_frame *frame = jn_frame_new(run, call->function->frame);
    value = make_distinct(run, NULL, value);
    jn_value found = jn_evaluate(run, node->left, value, frame);
    mr_table changes = {0};
    for (size_t i = 0; i < jn_count(found); i++)
        note_change(run, node, &jn_items(found)[i], frame, &changes);
    return changes.count ? substitute(run, &changes, value) : value;
}

jn_value jn_evaluate_transform(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    return JN_FUNCTION_VALUE(run, call_transform, .arity = 1, .node = node, .frame = frame);
}
