/* A compiled JSONPath, and what the files that compile and evaluate it share. */
#ifndef MR_FORMATS_JSONPATH_PARTS_H
#define MR_FORMATS_JSONPATH_PARTS_H

#include "formats/jsonpath/jsonpath.h"
#include "formats/syntax.h"

typedef struct path_filter path_filter;
typedef struct path_function path_function;

/* A literal, a regex or a path. Function arguments and the keys or indexes of a step are lists. */
typedef struct path_operand {
    const mr_value *literal;
    const mr_regex *regex;
    const mr_jsonpath *path;
    const struct path_operand *next;
} path_operand;

typedef enum {
    STEP_KEYS,
    STEP_INDEXES,
    STEP_SLICE,
    STEP_WILDCARD,
    STEP_SCAN,
    STEP_FILTER,
    STEP_FUNCTION,
} step_kind;

typedef struct path_step {
    step_kind kind;
    const mr_value *list; /* Of keys or indexes. */
    int64_t from, to;
    bool has_from, has_to;
    const path_filter *filter;
    const path_function *function;
    const path_operand *arguments;
    const struct path_step *next;
} path_step;

struct mr_jsonpath {
    bool is_relative; /* It starts with `@`. */
    bool is_definite; /* It matches one value at most. */
    const path_step *steps;
    const path_step *summary; /* A function of all the matches together, as in `$..price.sum()`. */
};

typedef enum {
    FILTER_ANY,
    FILTER_ALL,
    FILTER_NOT,
    FILTER_EXISTS,
    FILTER_EQUAL,
    FILTER_IDENTICAL,
    FILTER_LESS,
    FILTER_LESS_OR_EQUAL,
    FILTER_GREATER,
    FILTER_GREATER_OR_EQUAL,
    FILTER_MATCHES,
    FILTER_IN,
    FILTER_CONTAINS,
    FILTER_SUBSET_OF,
    FILTER_SUPERSET_OF,
    FILTER_ANY_OF,
    FILTER_NONE_OF,
    FILTER_SIZE,
    FILTER_EMPTY,
} filter_kind;

struct path_filter {
    filter_kind kind;
    path_operand left, right;
    const path_filter *parts; /* For the first three kinds. */
    const path_filter *next;
};

/* Compiling */

mr_status mr_jsonpath_read_path(mr_syntax *in, const mr_jsonpath **path);
mr_status mr_jsonpath_read_operand(mr_syntax *in, path_operand *operand);
mr_status mr_jsonpath_read_filter(mr_syntax *in, const path_filter **filter);
/* NULL for an unknown name. */
const path_function *mr_jsonpath_find_function(mr_str name);

/* Evaluating. After a failure, all of these return at once with results of no meaning. */

typedef struct known_path known_path;

typedef struct {
    const mr_value *root;
    mr_arena *arena;
    size_t work_left;
    known_path *known;
    mr_status status;
    mr_error *err;
} path_run;

/* False once the run has failed. */
bool mr_jsonpath_spend(path_run *run, size_t work);
/* NULL when a path matches nothing. A missing final key is null, unless `strictly`. */
const mr_value *mr_jsonpath_value(path_run *run, const path_operand *operand,
                                  const mr_value *current, bool strictly);
bool mr_jsonpath_accepts(path_run *run, const path_filter *filter, const mr_value *current);
const mr_value *mr_jsonpath_call(path_run *run, const path_step *step, const mr_value *value);
/* For a function that follows `..`, given all the matches. */
const mr_value *mr_jsonpath_summarise(path_run *run, const path_step *step,
                                      const mr_value *matches);

static inline bool mr_jsonpath_is(const mr_value *value, mr_kind kind)
{
    return value && mr_value_kind(value) == kind;
}

static inline bool mr_jsonpath_is_number(const mr_value *value)
{
    return mr_jsonpath_is(value, MR_INT) || mr_jsonpath_is(value, MR_DOUBLE);
}

/* An array's elements or an object's values; other values have none. */
static inline size_t mr_jsonpath_child_count(const mr_value *value)
{
    return mr_jsonpath_is(value, MR_ARRAY) ? mr_value_count(value) : mr_value_member_count(value);
}

static inline const mr_value *mr_jsonpath_child(const mr_value *value, size_t index)
{
    return mr_jsonpath_is(value, MR_ARRAY) ? mr_value_at(value, index)
                                           : mr_value_member_at(value, index);
}

/* A negative index counts from the end. NULL when there is no such element. */
static inline const mr_value *mr_jsonpath_element(const mr_value *array, int64_t index)
{
    int64_t count = mr_jsonpath_is(array, MR_ARRAY) ? (int64_t)mr_value_count(array) : 0;
    index += index < 0 ? count : 0;
    return index >= 0 && index < count ? mr_value_at(array, (size_t)index) : NULL;
}

#endif
