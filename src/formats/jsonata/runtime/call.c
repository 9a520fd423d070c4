/* Calling functions, and making new ones by partial application and chaining. */
#include "formats/jsonata/library/library.h"
#include "formats/jsonata/runtime/evaluate.h"

static const jn_function *callee(jn_run *run, const jn_node *node, jn_value context,
                                 jn_frame *frame)
{
    jn_value value = jn_evaluate(run, node->left, context, frame);
    if (jn_is(value, JN_CALLABLE))
        return jn_function_of(value);
    bool is_call = node->kind == JN_CALL;
    mr_str name = node->left->kind == JN_PATH ? node->left->steps.items[0].node->name : MR_STR_NONE;
    if (name.len && (jn_find_binding(run, frame, name) || jn_library_function(run, name)))
        jn_fail(run, is_call ? "T1005" : "T1007", "%.*s is not a function; did you mean $%.*s?",
                MR_STR_ARG(name), MR_STR_ARG(name));
    if (node->left->kind == JN_VARIABLE)
        jn_fail(run, is_call ? "T1006" : "T1008", "$%.*s is not a function",
                MR_STR_ARG(node->left->name));
    jn_fail(run, is_call ? "T1006" : "T1008", "%s cannot be called", jn_describe(run, value));
}

/* The arguments go in `room`, if it is given and will do. */
static jn_call prepare_call(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame,
                            jn_value room[JN_FEW_ARGUMENTS])
{
    const jn_function *function = callee(run, node, context, frame);
    size_t count = node->list.count;
    jn_value *args = room && count <= JN_FEW_ARGUMENTS ? room : jn_alloc(run, count * sizeof *args);
    for (size_t i = 0; i < count; i++)
        args[i] =
            node->list.items[i] ? jn_evaluate(run, node->list.items[i], context, frame) : NULL;
    return (jn_call){function, args, count, context, frame};
}

jn_value jn_evaluate_call(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    jn_value room[JN_FEW_ARGUMENTS];
    return jn_apply(run, prepare_call(run, node, context, frame, room));
}

static jn_frame *bind_parameters(jn_run *run, const jn_call *call)
{
    jn_frame *frame = jn_frame_new(run, call->function->frame);
    const jn_nodes *parameters = &call->function->node->list;
    for (size_t i = 0; i < parameters->count; i++)
        jn_bind(run, frame, parameters->items[i]->name, i < call->count ? call->args[i] : NULL);
    return frame;
}

/* Goes into conditions and blocks as far as the expression that gives the result. */
static const jn_node *find_tail(jn_run *run, const jn_node *node, jn_value context,
                                jn_frame **frame)
{
    while (node && (node->kind == JN_CONDITION || node->kind == JN_BLOCK))
        node = node->kind == JN_BLOCK ? jn_enter_block(run, node, context, frame)
                                      : jn_choose(run, node, context, *frame);
    return node;
}

/* A call in tail position goes round the loop, so takes no stack. */
static jn_value call_until_done(jn_run *run, jn_call call)
{
    jn_value given[JN_FEW_ARGUMENTS], fitted[JN_FEW_ARGUMENTS];
    for (bool is_tail = false;; is_tail = true) {
        const jn_function *function = call.function;
        if (function->signature)
            jn_fit_arguments(run, &call, fitted);
        if (function->native) {
            bool has_first = call.count && call.args[0];
            jn_value result =
                has_first || !function->needs_first ? function->native(run, &call) : NULL;
            return is_tail ? jn_collapse(result) : result;
        }
        jn_frame *frame = bind_parameters(run, &call);
        const jn_node *tail = find_tail(run, function->node->right, function->context, &frame);
        if (!tail || tail->kind != JN_CALL || tail->keeps_array)
            return tail ? jn_evaluate(run, tail, function->context, frame) : NULL;
        run->at = tail->at;
        call = prepare_call(run, tail, function->context, frame, given);
    }
}

jn_value jn_apply(jn_run *run, jn_call call)
{
    size_t at = run->at;
    jn_descend(run);
    jn_value result = call_until_done(run, call);
    run->depth--;
    run->at = at;
    return result;
}

jn_value jn_call_back(jn_run *run, const jn_call *caller, jn_value function, const jn_value *args,
                      size_t least, size_t most)
{
    const jn_function *called = jn_function_of(function);
    return jn_collapse(jn_apply(run, (jn_call){called, args, CLAMP(called->arity, least, most),
                                               caller->context, caller->frame}));
}

static jn_value call_partial(jn_run *run, const jn_call *call)
{
    jn_call whole = *(const jn_call *)call->function->state;
    jn_value *args = jn_alloc(run, whole.count * sizeof *args);
    for (size_t i = 0, next = 0; i < whole.count; i++) {
        bool is_open = !call->function->node->list.items[i];
        args[i] = is_open && next < call->count ? call->args[next++] : whole.args[i];
    }
    whole.args = args;
    return jn_apply(run, whole);
}

jn_value jn_evaluate_partial(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    jn_call *whole = jn_alloc(run, sizeof *whole);
    *whole = prepare_call(run, node, context, frame, NULL);
    size_t open = 0;
    for (size_t i = 0; i < node->list.count; i++)
        open += !node->list.items[i];
    return JN_FUNCTION_VALUE(run, call_partial, .arity = open, .node = node, .state = whole);
}

typedef struct {
    jn_value first, second;
} composition;

static jn_value call_composition(jn_run *run, const jn_call *call)
{
    const composition *both = call->function->state;
    jn_value value = call->count ? call->args[0] : NULL;
    value = jn_call_back(run, call, both->first, &value, 1, 1);
    return jn_call_back(run, call, both->second, &value, 1, 1);
}

jn_value jn_evaluate_chain(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    jn_value left = jn_evaluate(run, node->left, context, frame);
    jn_value right = jn_evaluate(run, node->right, context, frame);
    if (!jn_is(right, JN_CALLABLE))
        jn_fail(run, "T2006", "the right side of ~> must be a function, not %s",
                jn_describe(run, right));
    if (!jn_is(left, JN_CALLABLE))
        return jn_apply(run, (jn_call){jn_function_of(right), &left, 1, context, frame});
    const composition *both = JN_NEW(run, composition, left, right);
    return JN_FUNCTION_VALUE(run, call_composition, .arity = 1, .state = both);
}
