/* The functions that may end a JSONPath. Each gives nothing for a value that it cannot use. */
#include <math.h>

#include "formats/jsonpath/parts.h"

/* `items` are the elements of `value` if it is an array, and then those of the arguments. */
typedef struct {
    mr_arena *arena;
    const mr_value *value;
    const mr_value *items;
} call;

struct path_function {
    const char *name;
    const mr_value *(*apply)(const call *self);
    bool needs_items;
};

typedef struct {
    double count, sum, squares, least, most;
} statistics;

static statistics measure(const call *self)
{
    statistics all = {.least = INFINITY, .most = -INFINITY};
    for (size_t i = 0; i < mr_value_count(self->items); i++) {
        if (!mr_jsonpath_is_number(mr_value_at(self->items, i)))
            continue;
        double number = mr_value_as_double(mr_value_at(self->items, i));
        all = (statistics){all.count + 1, all.sum + number, all.squares + number * number,
                           fmin(all.least, number), fmax(all.most, number)};
    }
    return all;
}

#define STATISTIC(name, formula)                                                                   \
    static const mr_value *name(const call *self)                                                  \
    {                                                                                              \
        statistics s = measure(self);                                                              \
        return s.count > 0 ? mr_value_double(self->arena, formula) : NULL;                         \
    }

STATISTIC(least, s.least)
STATISTIC(most, s.most)
STATISTIC(sum, s.sum)
STATISTIC(mean, s.sum / s.count)
STATISTIC(deviation, sqrt(fmax(0, s.squares / s.count - s.sum * s.sum / s.count / s.count)))

static const mr_value *length(const call *self)
{
    return mr_jsonpath_is(self->value, MR_ARRAY) || mr_jsonpath_is(self->value, MR_OBJECT)
               ? mr_value_int(self->arena, (int64_t)mr_jsonpath_child_count(self->value))
               : mr_value_null();
}

static const mr_value *keys(const call *self)
{
    mr_builder names = {self->arena};
    for (size_t i = 0; i < mr_value_member_count(self->value); i++)
        mr_builder_add_text(&names, mr_value_member_name(self->value, i));
    return mr_jsonpath_is(self->value, MR_OBJECT) ? mr_builder_array(&names) : mr_value_null();
}

static size_t own_count(const call *self)
{
    return mr_jsonpath_is(self->value, MR_ARRAY) ? mr_value_count(self->value) : 0;
}

/* The array's strings, then the arguments of any kind. */
static const mr_value *concat(const call *self)
{
    mr_buf text = {0};
    for (size_t i = 0; i < mr_value_count(self->items); i++) {
        const mr_value *item = mr_value_at(self->items, i);
        if (i >= own_count(self) || mr_jsonpath_is(item, MR_STRING))
            mr_buf_append(&text, mr_value_text(item, self->arena));
    }
    const mr_value *joined =
        mr_value_string(self->arena, mr_arena_copy(self->arena, mr_buf_str(&text)));
    mr_buf_free(&text);
    return joined;
}

static const mr_value *append(const call *self)
{
    return mr_jsonpath_is(self->value, MR_ARRAY) ? self->items : self->value;
}

static const mr_value *first(const call *self)
{
    return mr_jsonpath_element(self->value, 0);
}

static const mr_value *last(const call *self)
{
    return mr_jsonpath_element(self->value, -1);
}

static const mr_value *at_index(const call *self)
{
    const mr_value *index = mr_jsonpath_element(self->items, (int64_t)own_count(self));
    return index ? mr_jsonpath_element(self->value, mr_value_as_int(index)) : NULL;
}

static const path_function functions[] = {
    {"min", least, true},
    {"max", most, true},
    {"sum", sum, true},
    {"avg", mean, true},
    {"stddev", deviation, true},
    {"concat", concat, true},
    {"append", append, true},
    {"index", at_index, true},
    {"length", length},
    {"size", length},
    {"keys", keys},
    {"first", first},
    {"last", last},
};

const path_function *mr_jsonpath_find_function(mr_str name)
{
    for (size_t i = 0; i < MR_COUNT(functions); i++) {
        if (mr_str_equal(name, mr_str_from(functions[i].name)))
            return &functions[i];
    }
    return NULL;
}

static void add_items(path_run *run, mr_builder *items, const mr_value *values)
{
    for (size_t i = 0; i < mr_value_count(values); i++) {
        const mr_value *item = mr_value_at(values, i);
        size_t size = mr_jsonpath_is(item, MR_STRING) ? mr_value_text(item, NULL).len : 0;
        if (!mr_jsonpath_spend(run, 1 + size))
            return;
        mr_builder_add(items, item);
    }
}

const mr_value *mr_jsonpath_call(path_run *run, const path_step *step, const mr_value *value)
{
    mr_builder items = {run->arena};
    if (step->function->needs_items && mr_jsonpath_is(value, MR_ARRAY))
        add_items(run, &items, value);
    for (const path_operand *argument = step->arguments; argument; argument = argument->next)
        add_items(run, &items, mr_jsonpath_value(run, argument, value, false));
    return mr_jsonpath_spend(run, mr_value_member_count(value))
               ? step->function->apply(&(call){run->arena, value, mr_builder_array(&items)})
               : NULL;
}

const mr_value *mr_jsonpath_summarise(path_run *run, const path_step *step, const mr_value *matches)
{
    if (step->function->apply != length)
        return mr_jsonpath_call(run, step, matches);
    /* `$..book.length()` counts books, not lists of them. */
    size_t total = 0;
    for (size_t i = 0; i < mr_value_count(matches); i++)
        total += mr_jsonpath_child_count(mr_value_at(matches, i));
    return mr_value_int(run->arena, (int64_t)total);
}
