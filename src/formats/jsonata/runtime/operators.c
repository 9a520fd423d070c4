/* Arithmetic, comparison and concatenation. */
#include <math.h>

#include "formats/jsonata/runtime/evaluate.h"

jn_value jn_negate(jn_run *run, jn_value number)
{
    if (!number)
        return NULL;
    if (!jn_is(number, JN_NUMBER))
        jn_fail(run, "D1002", "%s cannot be negated", jn_describe(run, number));
    double real = jn_finite(run, number);
    if (number->kind != MR_INT || fabs(real) < 0x1p53)
        return jn_from_number(run, -real);
    mr_str digits = jn_text(run, number);
    return jn_from_digits(run, real < 0 ? jn_after(digits, 1)
                                        : mr_arena_concat(run->arena, MR_STR("-"), digits));
}

static double operand(jn_run *run, const jn_node *node, jn_value value, bool is_left)
{
    if (!jn_is(value, JN_NUMBER | JN_NOTHING))
        jn_fail(run, is_left ? "T2001" : "T2002", "the %s side of %.*s must be a number, not %s",
                is_left ? "left" : "right", MR_STR_ARG(node->name), jn_describe(run, value));
    return value ? jn_finite(run, value) : 0;
}

static jn_value arithmetic(jn_run *run, const jn_node *node, jn_value left, jn_value right)
{
    double x = operand(run, node, left, true);
    double y = operand(run, node, right, false);
    if (!left || !right)
        return NULL;
    switch (node->kind) {
    case JN_ADD:
        return jn_from_number(run, x + y);
    case JN_SUBTRACT:
        return jn_from_number(run, x - y);
    case JN_MULTIPLY:
        return jn_from_number(run, x * y);
    case JN_DIVIDE:
        return jn_from_number(run, x / y);
    default:
        return jn_from_number(run, fmod(x, y));
    }
}

static jn_value order(jn_run *run, const jn_node *node, jn_value left, jn_value right)
{
    unsigned types = jn_type_of(left) | jn_type_of(right);
    bool has_order = !(types & ~(JN_NUMBER | JN_STRING | JN_NOTHING));
    if (!has_order || types == (JN_NUMBER | JN_STRING))
        jn_fail(run, has_order ? "T2009" : "T2010",
                "%.*s compares two numbers or two strings, not %s and %s", MR_STR_ARG(node->name),
                jn_describe(run, left), jn_describe(run, right));
    if (types & JN_NOTHING)
        return NULL;
    int sign = jn_compare(run, left, right);
    if (sign == 0)
        return mr_value_bool(node->kind == JN_LESS_OR_EQUAL || node->kind == JN_GREATER_OR_EQUAL);
    return mr_value_bool((sign < 0) == (node->kind == JN_LESS || node->kind == JN_LESS_OR_EQUAL));
}

/* Adding to the latest result uses the room left after it, so building a text takes linear time. */
static jn_value concatenate(jn_run *run, mr_str a, mr_str b)
{
    if (a.len == 0 || b.len == 0)
        return jn_from_text(run, a.len ? a : b);
    size_t length = a.len + b.len;
    char *start = (char *)a.ptr;
    if (run->spare_text.ptr != a.ptr + a.len || run->spare_text.len <= b.len) {
        size_t room = length + length / 2 + 1;
        start = memcpy(jn_alloc(run, room), a.ptr, a.len);
        run->spare_text = (mr_str){start + a.len, room - a.len};
    }
    memcpy(start + a.len, b.ptr, b.len);
    run->spare_text = jn_after(run->spare_text, b.len);
    return jn_from_text(run, (mr_str){start, length});
}

static bool is_among(jn_run *run, jn_value value, jn_value list)
{
    for (size_t i = 0; i < jn_count(list); i++) {
        if (jn_equal(run, value, &jn_items(list)[i]))
            return true;
    }
    return false;
}

jn_value jn_evaluate_operator(jn_run *run, const jn_node *node, jn_value context, jn_frame *frame)
{
    jn_value left = jn_evaluate(run, node->left, context, frame);
    jn_value right = jn_evaluate(run, node->right, context, frame);
    switch (node->kind) {
    case JN_CONCATENATE:
        return concatenate(run, jn_stringify(run, left, false), jn_stringify(run, right, false));
    case JN_EQUAL:
    case JN_NOT_EQUAL:
        return mr_value_bool(left && right &&
                             jn_equal(run, left, right) == (node->kind == JN_EQUAL));
    case JN_IN:
        return mr_value_bool(is_among(run, left, right));
    case JN_LESS:
    case JN_LESS_OR_EQUAL:
    case JN_GREATER:
    case JN_GREATER_OR_EQUAL:
        return order(run, node, left, right);
    default:
        return arithmetic(run, node, left, right);
    }
}
