/* Following the steps of a JSONPath. */
#include <glib.h>

#include "formats/jsonpath/parts.h"

enum {
    /* A path may visit and give this much, and this much for each byte of the JSON. */
    BASE_WORK = 1 << 20,
    WORK_PER_BYTE = 32,
    MATCH_WORK = 8,
};

/* A path from the root has one value, however many elements a filter tries. */
struct known_path {
    const mr_jsonpath *path;
    const mr_value *value;
    known_path *next;
};

typedef struct {
    path_run *run;
    bool strictly;
    bool wants_one;
    const mr_value *one;
    mr_builder all;
} walk;

static void follow(walk *self, const path_step *step, const mr_value *value);

bool mr_jsonpath_spend(path_run *run, size_t work)
{
    if (run->status == MR_OK && work > run->work_left)
        run->status =
            mr_fail(run->err, MR_ERR_DOCUMENT,
                    "the path visits or gives more than %d times the JSON's size", WORK_PER_BYTE);
    run->work_left -= MIN(work, run->work_left);
    return run->status == MR_OK;
}

static const mr_value *member(walk *self, const mr_value *object, const mr_value *key, bool is_last)
{
    mr_jsonpath_spend(self->run, mr_value_member_count(object) / 4);
    const mr_value *found = mr_value_member(object, mr_value_text(key, NULL));
    return found || !is_last || self->strictly ? found : mr_value_null();
}

static void follow_keys(walk *self, const path_step *step, const mr_value *object)
{
    size_t count = mr_value_count(step->list);
    bool merges = count > 1 && !step->next;
    mr_builder merged = {self->run->arena};
    for (size_t i = 0; i < count; i++) {
        const mr_value *key = mr_value_at(step->list, i);
        const mr_value *found = member(self, object, key, !step->next);
        if (!merges)
            follow(self, step->next, found);
        else if (found)
            mr_builder_add_member(&merged, mr_value_text(key, NULL), found);
        else
            return;
    }
    if (merges)
        follow(self, NULL, mr_builder_object(&merged));
}

/* With both ends given, Jayway counts from one to the other, so [-2:1] wraps and [1:-1] is empty.
 */
static void follow_slice(walk *self, const path_step *step, const mr_value *array)
{
    int64_t count = (int64_t)mr_value_count(array);
    int64_t from = MAX(step->from, -count);
    int64_t to = step->has_to ? MIN(step->to, count) : count;
    if (!step->has_to && from < 0)
        from += count;
    if (!step->has_from && to < 0)
        to += count;
    for (int64_t i = from; i < to; i++)
        follow(self, step->next, mr_jsonpath_element(array, i));
}

static void follow_if_accepted(walk *self, const path_step *step, const mr_value *value)
{
    if (mr_jsonpath_accepts(self->run, step->filter, value))
        follow(self, step->next, value);
}

static void scan(walk *self, const path_step *step, const mr_value *value)
{
    if (!mr_jsonpath_spend(self->run, 1) ||
        (!mr_jsonpath_is(value, MR_ARRAY) && !mr_jsonpath_is(value, MR_OBJECT)))
        return;
    /* The scan itself brings an array's objects to a filter. */
    if (!step || step->kind != STEP_FILTER || mr_jsonpath_is(value, MR_OBJECT) ||
        mr_jsonpath_accepts(self->run, step->filter, value))
        follow(self, step, value);
    for (size_t i = 0; i < mr_jsonpath_child_count(value); i++)
        scan(self, step, mr_jsonpath_child(value, i));
}

static void follow(walk *self, const path_step *step, const mr_value *value)
{
    if (!value || !mr_jsonpath_spend(self->run, step ? 1 : MATCH_WORK))
        return;
    if (!step) {
        if (self->wants_one)
            self->one = value;
        else
            mr_builder_add(&self->all, value);
        return;
    }
    bool is_array = mr_jsonpath_is(value, MR_ARRAY);
    bool is_object = mr_jsonpath_is(value, MR_OBJECT);
    switch (step->kind) {
    case STEP_KEYS:
        if (is_object)
            follow_keys(self, step, value);
        break;
    case STEP_INDEXES:
        for (size_t i = 0; i < mr_value_count(step->list); i++)
            follow(self, step->next,
                   mr_jsonpath_element(value, mr_value_as_int(mr_value_at(step->list, i))));
        break;
    case STEP_SLICE:
        if (is_array)
            follow_slice(self, step, value);
        break;
    case STEP_WILDCARD:
        for (size_t i = 0; i < mr_jsonpath_child_count(value); i++)
            follow(self, step->next, mr_jsonpath_child(value, i));
        break;
    case STEP_SCAN:
        scan(self, step->next, value);
        break;
    case STEP_FILTER:
        for (size_t i = 0; (is_array || is_object) && i < mr_value_count(value); i++)
            follow_if_accepted(self, step, mr_value_at(value, i));
        break;
    case STEP_FUNCTION:
        follow(self, step->next, mr_jsonpath_call(self->run, step, value));
    }
}

static const mr_value *evaluate(path_run *run, const mr_jsonpath *path, const mr_value *start,
                                bool strictly)
{
    walk self = {run, strictly, path->is_definite && !path->summary, .all = {run->arena}};
    follow(&self, path->steps, start);
    if (self.wants_one)
        return self.one;
    const mr_value *matches = mr_builder_array(&self.all);
    return path->summary ? mr_jsonpath_summarise(run, path->summary, matches) : matches;
}

const mr_value *mr_jsonpath_value(path_run *run, const path_operand *operand,
                                  const mr_value *current, bool strictly)
{
    const mr_jsonpath *path = operand->path;
    if (!path)
        return operand->literal;
    if (path->is_relative)
        return evaluate(run, path, current, strictly);
    for (const known_path *known = run->known; known; known = known->next) {
        if (known->path == path)
            return known->value;
    }
    const mr_value *value = evaluate(run, path, run->root, strictly);
    known_path *known = mr_arena_alloc(run->arena, sizeof *known);
    *known = (known_path){path, value, run->known};
    run->known = known;
    return value;
}

/* Matches may lie within each other, so that written out they are far larger than the JSON. */
static void spend_size(path_run *run, const mr_value *value)
{
    if (!mr_jsonpath_spend(run,
                           mr_jsonpath_is(value, MR_STRING) ? mr_value_text(value, NULL).len : 1))
        return;
    for (size_t i = 0; i < mr_value_member_count(value); i++)
        mr_jsonpath_spend(run, mr_value_member_name(value, i).len);
    for (size_t i = 0; i < mr_jsonpath_child_count(value); i++)
        spend_size(run, mr_jsonpath_child(value, i));
}

mr_status mr_jsonpath_read(const mr_jsonpath *path, const mr_value *root, size_t root_size,
                           mr_arena *arena, const mr_value **result, mr_error *err)
{
    path_run run = {root, arena, BASE_WORK + WORK_PER_BYTE * root_size, .err = err};
    *result = evaluate(&run, path, root, false);
    if (!path->is_definite)
        spend_size(&run, *result);
    return run.status;
}
