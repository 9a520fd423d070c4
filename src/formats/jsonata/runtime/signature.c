/* Function signatures, such as <s-nn?:s>: reading them, and fitting arguments to them. */
#include "formats/jsonata/runtime/functions.h"

enum {
    ANY_TYPE = 0xFF
};

typedef struct {
    unsigned types;
    unsigned item_types; /* Not 0 for an array, which a lone item is wrapped in. */
    bool optional;
    bool from_context;
    bool repeats;
} parameter;

struct jn_signature {
    JN_LIST_OF(parameter) parameters;
};

static unsigned types_of_letter(jn_run *run, char letter)
{
    static const char letters[] = "lbnsaofjx";
    static const unsigned types[] = {JN_NULL,  JN_BOOLEAN, JN_NUMBER,   JN_STRING,
                                     JN_ARRAY, JN_OBJECT,  JN_CALLABLE, ANY_TYPE & ~JN_CALLABLE,
                                     ANY_TYPE};
    const char *found = letter ? strchr(letters, letter) : NULL;
    if (letter == '<')
        jn_fail(run, "S0402", "a choice of types in a signature cannot have type parameters");
    if (!found)
        jn_fail(run, "S0401", "a signature has something that is not a type, or is not closed");
    return types[found - letters];
}

static unsigned read_types(jn_run *run, const char **p)
{
    if (**p != '(')
        return types_of_letter(run, *(*p)++);
    unsigned types = 0;
    while (*++*p != ')')
        types |= types_of_letter(run, **p);
    ++*p;
    return types;
}

/* Past the `>` that closes the brackets that `p` is in. */
static const char *skip_to_close(jn_run *run, const char *p)
{
    for (int depth = 1; depth > 0; p++) {
        if (!*p)
            jn_fail(run, "S0401", "a signature is not closed");
        depth += (*p == '<') - (*p == '>');
    }
    return p;
}

static parameter read_parameter(jn_run *run, const char **p)
{
    char letter = **p;
    parameter read = {read_types(run, p) | (letter == 'f' ? 0 : JN_NOTHING)};
    if (letter == 'a')
        read.types = read.item_types = ANY_TYPE;
    if (**p == '<') {
        if (letter != 'a' && letter != 'f')
            jn_fail(run, "S0401", "only arrays and functions can have type parameters");
        const char *inside = ++*p;
        if (letter == 'a')
            read.item_types = read_types(run, &inside);
        *p = skip_to_close(run, *p);
    }
    for (; **p == '?' || **p == '-' || **p == '+'; ++*p) {
        read.optional |= **p == '?';
        read.from_context |= **p == '-';
        read.repeats |= **p == '+';
    }
    return read;
}

const jn_signature *jn_parse_signature(jn_run *run, const char **text)
{
    jn_signature *signature = JN_NEW(run, jn_signature, {0});
    while (**text != ':' && **text != '>')
        JN_PUSH(run, &signature->parameters, read_parameter(run, text));
    *text = skip_to_close(run, *text); /* The type of the result is not checked. */
    return signature;
}

size_t jn_required_count(const jn_signature *signature)
{
    size_t count = 0;
    for (size_t i = 0; i < signature->parameters.count; i++)
        count += !signature->parameters.items[i].optional;
    return count;
}

typedef struct {
    const jn_call *call;
    const parameter *parameters;
    size_t count;
    size_t *taken;   /* How many arguments each parameter takes. */
    size_t furthest; /* The first argument that no attempt could place. */
} fitting;

/* Each parameter takes as many arguments as it can while leaving a fit for the rest. */
static bool fit(jn_run *run, fitting *f, size_t at, size_t arg)
{
    f->furthest = MAX(f->furthest, arg);
    if (at == f->count)
        return arg == f->call->count;
    jn_spend(run, 1);
    const parameter *p = &f->parameters[at];
    size_t most = 0;
    while (arg + most < f->call->count && (p->repeats || most == 0) &&
           jn_is(f->call->args[arg + most], p->types))
        most++;
    for (size_t n = most + 1; n-- > !(p->optional || p->from_context);) {
        f->taken[at] = n;
        if (fit(run, f, at + 1, arg + n))
            return true;
    }
    return false;
}

static const char *name_of(jn_run *run, const jn_function *function)
{
    return function->name ? mr_arena_printf(run->arena, "$%s", function->name).ptr : "the function";
}

static _Noreturn void refuse(jn_run *run, const jn_call *call, size_t arg)
{
    const char *name = name_of(run, call->function);
    if (arg == call->count)
        jn_fail(run, "T0410", "argument %zu of %s is missing", arg + 1, name);
    jn_fail(run, "T0410", "argument %zu of %s cannot be %s", arg + 1, name,
            jn_describe(run, call->args[arg]));
}

static jn_value as_array(jn_run *run, const jn_call *call, const parameter *p, jn_value value)
{
    for (size_t i = 0; p->item_types != ANY_TYPE && i < jn_count(value); i++) {
        jn_spend(run, 1);
        if (!jn_is(&jn_items(value)[i], p->item_types))
            jn_fail(run, "T0412", "the array given to %s cannot hold %s",
                    name_of(run, call->function), jn_describe(run, &jn_items(value)[i]));
    }
    if (jn_is(value, JN_NOTHING | JN_ARRAY))
        return value;
    return JN_NEW(run, mr_value, .kind = MR_ARRAY, .items = value, .len = 1);
}

void jn_fit_arguments(jn_run *run, jn_call *call, jn_value room[JN_FEW_ARGUMENTS])
{
    const jn_signature *signature = call->function->signature;
    size_t few[JN_FEW_ARGUMENTS];
    fitting f = {call, signature->parameters.items, signature->parameters.count, few};
    size_t most = f.count + call->count;
    jn_value *args = room;
    if (most > JN_FEW_ARGUMENTS) {
        f.taken = jn_alloc(run, f.count * sizeof *f.taken);
        args = jn_alloc(run, most * sizeof *args);
    }
    if (!fit(run, &f, 0, 0))
        refuse(run, call, f.furthest);

    size_t count = 0;
    const jn_value *given = call->args;
    for (size_t i = 0; i < f.count; i++) {
        const parameter *p = &f.parameters[i];
        size_t first = count;
        for (size_t n = 0; n < f.taken[i]; n++)
            args[count++] = *given++;
        if (f.taken[i] == 0 && p->from_context) {
            if (!jn_is(call->context, p->types))
                jn_fail(run, "T0411", "%s takes the context as argument %zu, which cannot be %s",
                        name_of(run, call->function), count + 1, jn_describe(run, call->context));
            args[count++] = call->context;
        }
        for (; p->item_types && first < count; first++)
            args[first] = as_array(run, call, p, args[first]);
    }
    call->args = args;
    call->count = count;
    while (count < f.count)
        args[count++] = NULL;
}
