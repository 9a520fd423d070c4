/* Finding a function by name, and the functions that take any value. */
#include "formats/jsonata/library/library.h"

#include "formats/jsonata/runtime/evaluate.h"
#include "formats/jsonata/syntax/parser.h"

static const jn_builtin *const tables[] = {
    jn_general_functions,  jn_string_functions, jn_pattern_functions,
    jn_encoding_functions, jn_number_functions, jn_array_functions,
    jn_object_functions,   jn_higher_functions, jn_date_functions};

jn_value jn_library_function(jn_run *run, mr_str name)
{
    for (size_t i = 0; i < MR_COUNT(tables); i++) {
        for (const jn_builtin *builtin = tables[i]; builtin->name; builtin++) {
            if (!mr_str_equal(name, mr_str_from(builtin->name)))
                continue;
            const char *text = builtin->signature + 1;
            const jn_signature *signature = jn_parse_signature(run, &text);
            return JN_FUNCTION_VALUE(run, builtin->native, builtin->name, signature,
                                     jn_required_count(signature), !builtin->takes_nothing);
        }
    }
    return NULL;
}

static jn_value fn_boolean(jn_run *run, const jn_call *call)
{
    return mr_value_bool(jn_truth(run, call->args[0]));
}

static jn_value fn_not(jn_run *run, const jn_call *call)
{
    return mr_value_bool(!jn_truth(run, call->args[0]));
}

static jn_value fn_exists(jn_run *run, const jn_call *call)
{
    return mr_value_bool(call->args[0] != NULL);
}

static jn_value fn_type(jn_run *run, const jn_call *call)
{
    return jn_from_text(run, mr_str_from(jn_type_name(jn_type_of(call->args[0]))));
}

static _Noreturn void fail_with(jn_run *run, const char *code, jn_value message, mr_str otherwise)
{
    mr_str text = message && message->len ? jn_text(run, message) : otherwise;
    jn_fail(run, code, "%.*s", MR_STR_ARG(text));
}

static jn_value fn_error(jn_run *run, const jn_call *call)
{
    fail_with(run, "D3137", call->args[0], MR_STR("$error() function evaluated"));
}

static jn_value fn_assert(jn_run *run, const jn_call *call)
{
    if (!jn_truth(run, call->args[0]))
        fail_with(run, "D3141", call->args[1], MR_STR("$assert() statement failed"));
    return NULL;
}

typedef struct {
    const jn_call *call;
    const jn_node *root; /* NULL until it is parsed. */
    jn_value result;
} nested_run;

static void parse_and_evaluate(jn_run *run, void *self)
{
    nested_run *nested = self;
    const jn_call *call = nested->call;
    nested->root = jn_parse(run, mr_arena_copy(run->arena, jn_text(run, call->args[0])), true);
    if (call->args[1] && !jn_is_sequence(call->args[1]))
        run->whole = call->args[1];
    nested->result =
        jn_evaluate(run, nested->root, call->args[1] ? call->args[1] : call->context, call->frame);
}

static jn_value fn_eval(jn_run *run, const jn_call *call)
{
    nested_run nested = {call};
    jn_value whole = run->whole;
    if (!jn_try(run, parse_and_evaluate, &nested)) {
        if (g_str_equal(run->code, "U1001"))
            jn_fail(run, run->code, "%s", run->cause);
        jn_fail(run, nested.root ? "D3121" : "D3120", "in $eval: %s: %s", run->code, run->cause);
    }
    run->whole = whole;
    return nested.result;
}

const jn_builtin jn_general_functions[] = {
    {"boolean", "<x->", fn_boolean},
    {"not", "<x->", fn_not},
    {"exists", "<x>", fn_exists, .takes_nothing = true},
    {"type", "<x>", fn_type},
    {"error", "<s?>", fn_error, .takes_nothing = true},
    {"assert", "<bs?>", fn_assert, .takes_nothing = true},
    {"eval", "<sx?>", fn_eval},
    {0},
};
