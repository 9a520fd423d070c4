/* Gathering steps, predicates and bindings into paths, and working out what is constant. */
#include "formats/jsonata/runtime/evaluate.h"
#include "formats/jsonata/syntax/parser.h"

jn_node *jn_as_path(jn_run *run, jn_node *node)
{
    if (node->kind == JN_PATH)
        return node;
    jn_node *path =
        JN_NEW(run, jn_node, .kind = JN_PATH, .at = node->at, .keeps_array = node->keeps_array);
    if (node->kind == JN_FILTER)
        JN_PUSH(run, &path->steps, (jn_step){node->left, node->list});
    else
        JN_PUSH(run, &path->steps, (jn_step){node});
    return path;
}

static jn_step *last_step(const jn_node *path)
{
    return &path->steps.items[path->steps.count - 1];
}

/* Beside a dot, a string is a name, and an array constructor is not flattened. */
static void make_step(jn_run *run, jn_node *node)
{
    if (node->kind == JN_FILTER)
        node = node->left;
    node->is_step = true;
    if (node->kind != JN_LITERAL || jn_is(node->value, JN_CALLABLE))
        return;
    if (!jn_is(node->value, JN_STRING)) {
        run->at = node->at;
        jn_fail(run, "S0213", "%s cannot be a step of a path", jn_describe(run, node->value));
    }
    node->kind = JN_NAME;
    node->name = jn_text(run, g_steal_pointer(&node->value));
}

/* A predicate on what starts a path applies to it as a whole, so stays with it. */
static jn_node *start_path(jn_run *run, jn_node *node)
{
    if (node->kind != JN_FILTER)
        return jn_as_path(run, node);
    jn_node *path =
        JN_NEW(run, jn_node, .kind = JN_PATH, .at = node->at, .keeps_array = node->keeps_array);
    JN_PUSH(run, &path->steps, (jn_step){node});
    return path;
}

jn_node *jn_add_step(jn_run *run, jn_node *left, jn_node *right)
{
    jn_node *path = start_path(run, left);
    make_step(run, path->steps.items[0].node);
    right = jn_as_path(run, right);
    path->keeps_array |= right->keeps_array;
    for (size_t i = 0; i < right->steps.count; i++) {
        make_step(run, right->steps.items[i].node);
        JN_PUSH(run, &path->steps, right->steps.items[i]);
    }
    return path;
}

jn_node *jn_add_filter(jn_run *run, jn_node *left, jn_node *predicate)
{
    if (left->kind != JN_PATH && left->kind != JN_FILTER)
        left = JN_NEW(run, jn_node, .kind = JN_FILTER, .at = left->at, .left = left,
                      .keeps_array = left->keeps_array);
    jn_nodes *stages = left->kind == JN_PATH ? &last_step(left)->stages : &left->list;
    JN_PUSH(run, stages, predicate);
    return left;
}

jn_node *jn_add_order(jn_run *run, jn_node *left, jn_node *order)
{
    jn_node *path = start_path(run, left);
    JN_PUSH(run, &path->steps, (jn_step){order});
    return path;
}

jn_node *jn_add_focus(jn_run *run, jn_node *left, mr_str variable)
{
    jn_node *path = jn_as_path(run, left);
    jn_step *step = last_step(path);
    if (step->stages.count)
        jn_fail(run, "S0215", "@ must come before the predicates of its step");
    if (step->node->kind == JN_ORDER)
        jn_fail(run, "S0216", "@ must come before a sort");
    step->focus = variable;
    step->binds = true;
    return path;
}

jn_node *jn_add_position(jn_run *run, jn_node *left, mr_str variable)
{
    jn_node *path = jn_as_path(run, left);
    jn_step *step = last_step(path);
    if (step->stages.count || step->node->kind == JN_ORDER)
        JN_PUSH(run, &step->stages, JN_NEW(run, jn_node, .kind = JN_POSITION, .name = variable));
    else
        step->position = variable;
    step->binds = true;
    return path;
}

jn_node *jn_add_chain(jn_run *run, jn_node *chain)
{
    jn_node *right = chain->right;
    jn_node *call = right->kind == JN_FILTER ? right->left : right;
    if (call->kind != JN_CALL)
        return chain;
    jn_nodes arguments = {0};
    JN_PUSH(run, &arguments, chain->left);
    for (size_t i = 0; i < call->list.count; i++)
        JN_PUSH(run, &arguments, call->list.items[i]);
    call->list = arguments;
    right->keeps_array |= chain->left->keeps_array;
    return right;
}

static bool is_constant(const jn_node *node)
{
    return node->value && node->kind != JN_VARIABLE;
}

static bool has_own_keys(jn_run *run, const jn_nodes *pairs)
{
    mr_table keys = {0};
    for (size_t i = 0; i < pairs->count; i += 2) {
        const jn_node *key = pairs->items[i];
        if (key->kind != JN_LITERAL || !jn_is(key->value, JN_STRING))
            return false;
        jn_put(run, &keys, jn_text(run, key->value), key->value);
    }
    return keys.count == pairs->count / 2;
}

jn_node *jn_fold(jn_run *run, jn_node *constructor)
{
    bool is_object = constructor->kind == JN_MAKE_OBJECT;
    constructor->has_own_keys = is_object && has_own_keys(run, &constructor->list);
    bool constant = !is_object || constructor->has_own_keys;
    for (size_t i = 0; i < constructor->list.count; i++)
        constant = constant && is_constant(constructor->list.items[i]);
    if (constant)
        constructor->value = jn_evaluate(run, constructor, NULL, NULL);
    return constructor;
}
