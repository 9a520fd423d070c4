/* Array functions. */
#include "formats/jsonata/library/library.h"

static jn_value fn_count(jn_run *run, const jn_call *call)
{
    return jn_from_number(run, (double)jn_count(call->args[0]));
}

static jn_value fn_append(jn_run *run, const jn_call *call)
{
    return jn_append(run, call->args[0], call->args[1]);
}

static bool goes_after(jn_run *run, void *self, size_t first, size_t second)
{
    const jn_call *call = self;
    jn_value pair[] = {&call->args[0]->items[first], &call->args[0]->items[second]};
    if (call->args[1])
        return jn_truth(run, jn_call_back(run, call, call->args[1], pair, 2, 2));
    if (jn_type_of(pair[0]) != jn_type_of(pair[1]) || !jn_is(pair[0], JN_NUMBER | JN_STRING))
        jn_fail(run, "D3070", "without a function, $sort needs all numbers or all strings");
    return jn_compare(run, pair[0], pair[1]) > 0;
}

static jn_value fn_sort(jn_run *run, const jn_call *call)
{
    jn_value array = call->args[0];
    if (array->len < 2)
        return array;
    const size_t *order = jn_sort(run, array->len, goes_after, (void *)call);
    jn_list sorted = {0};
    JN_RESERVE(run, &sorted, array->len);
    for (size_t i = 0; i < array->len; i++)
        jn_add(run, &sorted, &array->items[order[i]]);
    return jn_from_list(run, &sorted, MR_ARRAY);
}

static jn_value fn_reverse(jn_run *run, const jn_call *call)
{
    jn_value array = call->args[0];
    jn_list reversed = {0};
    JN_RESERVE(run, &reversed, array->len);
    for (size_t i = array->len; i-- > 0;)
        jn_add(run, &reversed, &array->items[i]);
    return jn_from_list(run, &reversed, MR_ARRAY);
}

static jn_value fn_shuffle(jn_run *run, const jn_call *call)
{
    jn_list list = {0};
    jn_add_items(run, &list, call->args[0]);
    for (size_t left = list.count; left > 1; left--) {
        size_t other = (size_t)(jn_random() * (double)left);
        mr_value item = list.items[other];
        list.items[other] = list.items[left - 1];
        list.items[left - 1] = item;
    }
    return jn_from_list(run, &list, MR_ARRAY);
}

static jn_value fn_distinct(jn_run *run, const jn_call *call)
{
    jn_value array = call->args[0];
    if (jn_count(array) < 2)
        return array;
    size_t size = 2 * (size_t)array->len;
    jn_value *seen = memset(jn_alloc(run, size * sizeof *seen), 0, size * sizeof *seen);
    jn_list distinct = {0};
    for (size_t i = 0; i < array->len; i++) {
        jn_value item = &array->items[i];
        size_t slot = jn_hash(run, item) % size;
        while (seen[slot] && !jn_equal(run, seen[slot], item))
            slot = (slot + 1) % size;
        if (!seen[slot])
            jn_add(run, &distinct, seen[slot] = item);
    }
    return jn_from_list(run, &distinct, jn_is_sequence(array) ? JN_SEQUENCE : MR_ARRAY);
}

static jn_value fn_zip(jn_run *run, const jn_call *call)
{
    size_t length = SIZE_MAX;
    for (size_t k = 0; k < call->count; k++)
        length = MIN(length, jn_count(call->args[k]));
    jn_list rows = {0};
    for (size_t i = 0; i < length; i++) {
        jn_list row = {0};
        for (size_t k = 0; k < call->count; k++)
            jn_add(run, &row, &call->args[k]->items[i]);
        jn_add(run, &rows, jn_from_list(run, &row, MR_ARRAY));
    }
    return jn_from_list(run, &rows, MR_ARRAY);
}

const jn_builtin jn_array_functions[] = {
    {"count", "<a>", fn_count, .takes_nothing = true},
    {"append", "<xx>", fn_append, .takes_nothing = true},
    {"sort", "<af?>", fn_sort},
    {"reverse", "<a>", fn_reverse},
    {"shuffle", "<a>", fn_shuffle},
    {"distinct", "<x>", fn_distinct},
    {"zip", "<a+>", fn_zip, .takes_nothing = true},
    {0},
};
