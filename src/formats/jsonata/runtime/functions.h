/* Functions as values, their signatures, and the variables that they close over. */
#ifndef MR_JSONATA_FUNCTIONS_H
#define MR_JSONATA_FUNCTIONS_H

#include "formats/jsonata/syntax/tree.h"

typedef struct jn_binding {
    const struct jn_binding *older;
    mr_str name;
    jn_value value;
} jn_binding;

/* A scope. */
typedef struct jn_frame {
    const struct jn_frame *outer;
    const jn_binding *newest;
} jn_frame;

static inline jn_frame *jn_frame_new(jn_run *run, const jn_frame *outer)
{
    return JN_NEW(run, jn_frame, outer);
}

static inline void jn_bind(jn_run *run, jn_frame *frame, mr_str name, jn_value value)
{
    frame->newest = JN_NEW(run, jn_binding, frame->newest, name, value);
}

/* NULL when the name is not bound. */
const jn_binding *jn_find_binding(jn_run *run, const jn_frame *frame, mr_str name);

typedef struct jn_function jn_function;

typedef struct {
    const jn_function *function;
    const jn_value *args; /* Given a signature, there is one for each parameter, if only NULL. */
    size_t count;
    jn_value context;
    jn_frame *frame;
} jn_call;

typedef jn_value jn_native(jn_run *run, const jn_call *call);

struct jn_function {
    jn_native *native; /* NULL for a lambda. */
    const char *name;  /* Of one in the library. */
    const jn_signature *signature;
    size_t arity;        /* How many arguments $map and its like should offer. */
    bool needs_first;    /* Given nothing as its first argument, it gives nothing. */
    const jn_node *node; /* These three are what a lambda or a transform closes over. */
    const jn_frame *frame;
    jn_value context;
    const void *state;
};

#define JN_FUNCTION_VALUE(run, ...) jn_from_function(run, JN_NEW(run, jn_function, __VA_ARGS__))

static inline jn_value jn_from_function(jn_run *run, const jn_function *function)
{
    return mr_value_new(run->arena,
                        (mr_value){.kind = JN_FUNCTION, .text = (const char *)function});
}

static inline const jn_function *jn_function_of(jn_value value)
{
    return (const jn_function *)value->text;
}

jn_value jn_apply(jn_run *run, jn_call call);
/* Calls back from the library, with as many of the arguments as the function takes, and at least
   `least`. */
jn_value jn_call_back(jn_run *run, const jn_call *caller, jn_value function, const jn_value *args,
                      size_t least, size_t most);
jn_value jn_regex_function(jn_run *run, const mr_regex *regex);
jn_value jn_negate(jn_run *run, jn_value number);

/* Reads from after the `<` of a signature to after its `>`. */
const jn_signature *jn_parse_signature(jn_run *run, const char **text);
/* The parameters that are not optional. */
size_t jn_required_count(const jn_signature *signature);

enum {
    JN_FEW_ARGUMENTS = 8
};

/* Checks the arguments, supplies the context and wraps lone items, in `room` if that will do. */
void jn_fit_arguments(jn_run *run, jn_call *call, jn_value room[JN_FEW_ARGUMENTS]);

#endif
