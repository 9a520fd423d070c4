/* The function library. Each file has a table of its functions. */
#ifndef MR_JSONATA_LIBRARY_H
#define MR_JSONATA_LIBRARY_H

#include <math.h>

#include "formats/jsonata/runtime/functions.h"

typedef struct {
    const char *name;
    const char *signature;
    jn_native *native;
    bool takes_nothing; /* Otherwise, given nothing as its first argument, it gives nothing. */
} jn_builtin;

/* Each ends with `{0}`. */
extern const jn_builtin jn_general_functions[], jn_string_functions[], jn_pattern_functions[],
    jn_encoding_functions[], jn_number_functions[], jn_array_functions[], jn_object_functions[],
    jn_higher_functions[], jn_date_functions[];

/* NULL when there is none of that name. */
jn_value jn_library_function(jn_run *run, mr_str name);

/* A number as a count or a position: rounded towards zero, and kept far from overflow. */
static inline int64_t jn_whole(jn_value number)
{
    double real = jn_number(number);
    return isnan(real) ? 0 : (int64_t)CLAMP(real, -0x1p53, 0x1p53);
}

/* In code points. */
size_t jn_char_count(mr_str text);
mr_str jn_char_prefix(mr_str text, size_t count);
/* From 0 up to but not including 1. */
double jn_random(void);

#endif
