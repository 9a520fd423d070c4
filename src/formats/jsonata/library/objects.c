/* Object functions. */
#include "formats/jsonata/library/library.h"

static void collect_keys(jn_run *run, jn_value value, mr_table *keys)
{
    jn_spend(run, 1);
    for (size_t i = 0; jn_is(value, JN_ARRAY) && i < value->len; i++)
        collect_keys(run, &value->items[i], keys);
    jn_put_members(run, keys, value);
}

static jn_value fn_keys(jn_run *run, const jn_call *call)
{
    mr_table keys = {0};
    collect_keys(run, call->args[0], &keys);
    jn_list names = {0};
    for (size_t i = 0; i < keys.count; i++)
        jn_add(run, &names, jn_from_text(run, mr_field_name(&keys.fields[i])));
    return jn_from_list(run, &names, JN_SEQUENCE);
}

static jn_value fn_lookup(jn_run *run, const jn_call *call)
{
    return call->args[1] ? jn_lookup(run, call->args[0], jn_text(run, call->args[1])) : NULL;
}

static void spread(jn_run *run, jn_value value, jn_list *parts)
{
    jn_spend(run, 1);
    if (!jn_is(value, JN_ARRAY | JN_OBJECT)) {
        jn_add(run, parts, value);
        return;
    }
    for (size_t i = 0; i < value->len; i++) {
        if (value->kind == MR_OBJECT)
            jn_add(run, parts, jn_from_members(run, &value->members[i], 1));
        else
            spread(run, &value->items[i], parts);
    }
}

static jn_value fn_spread(jn_run *run, const jn_call *call)
{
    jn_list parts = {0};
    spread(run, call->args[0], &parts);
    return jn_from_list(
        run, &parts, jn_is(call->args[0], JN_ARRAY) && call->args[0]->len ? MR_ARRAY : JN_SEQUENCE);
}

static jn_value fn_merge(jn_run *run, const jn_call *call)
{
    mr_table merged = {0};
    for (size_t i = 0; i < call->args[0]->len; i++)
        jn_put_members(run, &merged, &call->args[0]->items[i]);
    return jn_from_table(run, &merged);
}

/* Values never change, so the value itself will do. */
static jn_value fn_clone(jn_run *run, const jn_call *call)
{
    return call->args[0];
}

const jn_builtin jn_object_functions[] = {
    {"keys", "<x->", fn_keys},     {"lookup", "<x-s>", fn_lookup}, {"spread", "<x->", fn_spread},
    {"merge", "<a<o>>", fn_merge}, {"clone", "<(oa)->", fn_clone}, {0},
};
