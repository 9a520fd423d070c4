/* The dispatch on a node's kind, and the kinds that need only a few lines. */
#include "formats/jsonata/runtime/evaluate.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONGEST_RANGE = 10000000
};

const jn_binding *jn_find_binding(jn_run *run, const jn_frame *frame, mr_str name)
{
    for (; frame; frame = frame->outer) {
        for (const jn_binding *binding = frame->newest; binding; binding = binding->older) {
            run->fuel--;
            if (mr_str_equal(binding->name, name))
                return binding;
        }
    }
    return NULL;
}

static void add_flattened(jn_run *run, jn_list *list, jn_value value)
{
    jn_spend(run, 1);
    if (!jn_is(value, JN_ARRAY)) {
        jn_add(run, list, value);
        return;
    }
    for (size_t i = 0; i < value->len; i++)
        add_flattened(run, list, &value->items[i]);
}

static jn_value wildcard(jn_run *run, jn_value context)
{
    jn_list found = {0};
    unsigned kind = JN_SEQUENCE;
    for (size_t i = 0; jn_is(context, JN_ARRAY | JN_OBJECT) && i < context->len; i++) {
        jn_value child =
            context->kind == MR_OBJECT ? context->members[i].value : &context->items[i];
        if (jn_is(child, JN_ARRAY))
            kind = MR_ARRAY;
        add_flattened(run, &found, child);
    }
    return jn_from_list(run, &found, kind);
}

static void add_descendants(jn_run *run, jn_list *list, jn_value value)
{
    jn_spend(run, 1);
    if (jn_is(value, JN_ARRAY)) {
        for (size_t i = 0; i < value->len; i++)
            add_descendants(run, list, &value->items[i]);
        return;
    }
    jn_add(run, list, value);
    for (size_t i = 0; i < mr_value_member_count(value); i++)
        add_descendants(run, list, value->members[i].value);
}

static jn_value descendants(jn_run *run, jn_value context)
{
    jn_list found = {0};
    add_descendants(run, &found, context);
    return jn_from_list(run, &found, JN_SEQUENCE);
}

static double range_end(jn_run *run, jn_value end, const char *code)
{
    if (end && (!jn_is(end, JN_NUMBER) || fmod(jn_number(end), 1) != 0))
        jn_fail(run, code, "a range needs whole numbers, not %s", jn_describe(run, end));
    return jn_number(end);
}

static void add_range(jn_run *run, jn_list *list, jn_value from, jn_value to)
{
    double first = range_end(run, from, "T2003");
    double size = range_end(run, to, "T2004") - first + 1;
    if (!(size > 0))
        return;
    if (size > LONGEST_RANGE)
        jn_fail(run, "D2014", "a range cannot have more than %d numbers", LONGEST_RANGE);
    JN_RESERVE(run, list, (size_t)size);
    for (int64_t i = 0; i < (int64_t)size; i++) {
        mr_value number = fabs(first) < 0x1p62
                              ? (mr_value){.kind = MR_INT, .integer = (int64_t)first + i}
                              : (mr_value){.kind = MR_DOUBLE, .real = first + (double)i};
        JN_PUSH(run, list, number);
    }
}

static jn_value make_array(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    if (node->value)
        return node->is_step ? jn_with_kind(run, node->value, JN_STEP_ARRAY) : node->value;
    jn_list items = {0};
    for (size_t i = 0; i < node->list.count; i++) {
        const jn_node *item = node->list.items[i];
        if (item->kind == JN_RANGE) {
            jn_value from = jn_evaluate(run, item->left, context, frame);
            add_range(run, &items, from, jn_evaluate(run, item->right, context, frame));
        } else if (jn_unfiltered(item)->kind == JN_MAKE_ARRAY) {
            jn_add(run, &items, jn_evaluate(run, item, context, frame));
        } else {
            jn_add_items(run, &items, jn_evaluate(run, item, context, frame));
        }
    }
    return jn_from_list(run, &items, node->is_step ? JN_STEP_ARRAY : MR_ARRAY);
}

const jn_node *jn_enter_block(jn_run *run, const jn_node *block, jn_value context, jn_frame **frame)
{
    if (block->list.count == 0)
        return NULL;
    *frame = jn_frame_new(run, *frame);
    for (size_t i = 0; i + 1 < block->list.count; i++)
        jn_evaluate(run, block->list.items[i], context, *frame);
    return block->list.items[block->list.count - 1];
}

const jn_node *jn_choose(jn_run *run, const jn_node *condition, jn_value context, jn_frame *frame)
{
    bool holds = jn_truth(run, jn_evaluate(run, condition->left, context, frame));
    return holds ? condition->right : condition->otherwise;
}

/* The operators that evaluate their right side only if they need it. */
static jn_value lazy_operator(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    jn_value left = jn_evaluate(run, node->left, context, frame);
    bool holds = node->kind == JN_COALESCE ? left != NULL : jn_truth(run, left);
    if (node->kind == JN_COALESCE || node->kind == JN_DEFAULT)
        return holds ? left : jn_evaluate(run, node->right, context, frame);
    if (holds == (node->kind == JN_AND))
        holds = jn_truth(run, jn_evaluate(run, node->right, context, frame));
    return mr_value_bool(holds);
}

static jn_value dispatch(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    switch (node->kind) {
    case JN_LITERAL:
        return node->value;
    case JN_NAME:
        return jn_lookup(run, context, node->name);
    case JN_WILDCARD:
        return wildcard(run, context);
    case JN_DESCENDANTS:
        return descendants(run, context);
    case JN_CONTEXT:
        return context;
    case JN_ROOT:
        return run->input;
    case JN_VARIABLE:
    case JN_PARENT: {
        const jn_binding *binding = jn_find_binding(run, frame, node->name);
        return binding ? binding->value : node->value;
    }
    case JN_PATH:
        return jn_evaluate_path(run, node, context, frame);
    case JN_FILTER:
        return jn_evaluate_filter(run, node, context, frame);
    case JN_GROUP:
        return jn_evaluate_group(run, node, context, frame);
    case JN_MAKE_OBJECT:
        return node->value ? node->value : jn_evaluate_object(run, node, context, frame);
    case JN_MAKE_ARRAY:
        return make_array(run, node, context, frame);
    case JN_BLOCK:
        node = jn_enter_block(run, node, context, &frame);
        return node ? jn_evaluate(run, node, context, frame) : NULL;
    case JN_BIND: {
        jn_value value = jn_evaluate(run, node->right, context, frame);
        jn_bind(run, frame, node->name, value);
        return value;
    }
    case JN_CONDITION:
        node = jn_choose(run, node, context, frame);
        return node ? jn_evaluate(run, node, context, frame) : NULL;
    case JN_DEFAULT:
    case JN_COALESCE:
    case JN_AND:
    case JN_OR:
        return lazy_operator(run, node, context, frame);
    case JN_LAMBDA:
        return JN_FUNCTION_VALUE(run, .signature = node->signature, .arity = node->list.count,
                                 .node = node, .frame = frame, .context = context);
    case JN_CALL:
        return jn_evaluate_call(run, node, context, frame);
    case JN_PARTIAL:
        return jn_evaluate_partial(run, node, context, frame);
    case JN_CHAIN:
        return jn_evaluate_chain(run, node, context, frame);
    case JN_TRANSFORM:
        return jn_evaluate_transform(run, node, context, frame);
    case JN_NEGATE:
        return jn_negate(run, jn_evaluate(run, node->right, context, frame));
    default:
        return jn_evaluate_operator(run, node, context, frame);
    }
}

void jn_descend(jn_run *run)
{
    if (MR_UNLIKELY(++run->depth > run->limits->depth))
        jn_fail(run, "U1001", "the evaluation is nested deeper than maxDepth (%" PRId64 ")",
                run->limits->depth);
    jn_spend(run, 1);
}

jn_value jn_evaluate(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    size_t outer = run->at;
    run->at = node->at;
    jn_descend(run);
    jn_value result = dispatch(run, node, context, frame);
    if (node->keeps_array && jn_is_sequence(result))
        result = jn_with_kind(run, result, JN_KEPT_SEQUENCE);
    run->depth--;
    run->at = outer;
    return jn_collapse(result);
}
