/* Functions that apply a function to each item of an array, or each member of an object. */
#include "formats/jsonata/library/library.h"

/* Offers the function the child at `index`, its position or name, and the whole. */
static jn_value visit(jn_run *run, const jn_call *call, size_t index)
{
    jn_value whole = call->args[0];
    bool is_object = whole->kind == MR_OBJECT;
    jn_value args[] = {is_object ? whole->members[index].value : &whole->items[index], NULL, whole};
    if (jn_function_of(call->args[1])->arity > 1)
        args[1] = is_object ? jn_from_text(run, mr_field_name(&whole->members[index]))
                            : jn_from_number(run, (double)index);
    return jn_call_back(run, call, call->args[1], args, 1, MR_COUNT(args));
}

static jn_value fn_map(jn_run *run, const jn_call *call)
{
    jn_list results = {0};
    for (size_t i = 0; i < call->args[0]->len; i++)
        jn_add(run, &results, visit(run, call, i));
    return jn_from_list(run, &results, JN_SEQUENCE);
}

static jn_value fn_filter(jn_run *run, const jn_call *call)
{
    jn_list kept = {0};
    for (size_t i = 0; i < call->args[0]->len; i++) {
        if (jn_truth(run, visit(run, call, i)))
            jn_add(run, &kept, &call->args[0]->items[i]);
    }
    return jn_from_list(run, &kept, JN_SEQUENCE);
}

static jn_value fn_single(jn_run *run, const jn_call *call)
{
    jn_value found = NULL;
    for (size_t i = 0; i < call->args[0]->len; i++) {
        if (call->args[1] && !jn_truth(run, visit(run, call, i)))
            continue;
        if (found)
            jn_fail(run, "D3138", "$single found more than one match");
        found = &call->args[0]->items[i];
    }
    if (!found)
        jn_fail(run, "D3139", "$single found no match");
    return found;
}

static jn_value fn_reduce(jn_run *run, const jn_call *call)
{
    jn_value array = call->args[0], result = call->args[2];
    if (jn_function_of(call->args[1])->arity < 2)
        jn_fail(run, "D3050", "the function given to $reduce must take at least two arguments");
    size_t i = 0;
    if (!result && array->len)
        result = &array->items[i++];
    for (; i < array->len; i++) {
        jn_value args[] = {result, &array->items[i], jn_from_number(run, (double)i), array};
        result = jn_call_back(run, call, call->args[1], args, 2, MR_COUNT(args));
    }
    return result;
}

static jn_value fn_sift(jn_run *run, const jn_call *call)
{
    jn_value object = call->args[0];
    JN_LIST_OF(mr_field) kept = {0};
    for (size_t i = 0; i < object->len; i++) {
        if (jn_truth(run, visit(run, call, i)))
            JN_PUSH(run, &kept, object->members[i]);
    }
    return kept.count ? jn_from_members(run, kept.items, kept.count) : NULL;
}

const jn_builtin jn_higher_functions[] = {
    {"map", "<af>", fn_map},
    {"each", "<o-f>", fn_map},
    {"filter", "<af>", fn_filter},
    {"single", "<af?>", fn_single},
    {"reduce", "<afj?>", fn_reduce},
    {"sift", "<o-f>", fn_sift},
    {0},
};
