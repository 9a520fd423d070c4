/* Reading the steps of a JSONPath. */
#include "formats/jsonpath/parts.h"

enum {
    MAX_STEPS = 100
};

static mr_status read_arguments(mr_syntax *in, const path_operand **link)
{
    if (mr_syntax_take(in, ")"))
        return MR_OK;
    do {
        path_operand *argument = mr_arena_zero(in->arena, sizeof *argument);
        MR_TRY(mr_jsonpath_read_operand(in, argument));
        *link = argument;
        link = &argument->next;
    } while (mr_syntax_take(in, ","));
    return mr_syntax_expect(in, ")");
}

/* What follows a dot. Within a filter or a call, operators end a name too. */
static mr_status read_name(mr_syntax *in, path_step *step)
{
    mr_str name = {in->at, strcspn(in->at, in->depth > 1 ? " .[()]<>=!~&|," : " .[(")};
    if (!name.len)
        return mr_syntax_expected(in, "a key");
    if (name.ptr[name.len] == '(') {
        step->kind = STEP_FUNCTION;
        step->function = mr_jsonpath_find_function(name);
        if (!step->function)
            return mr_syntax_expected(in, "a known function");
        in->at += name.len + 1;
        return read_arguments(in, &step->arguments);
    }
    in->at += name.len;
    step->kind = mr_str_equal(name, MR_STR("*")) ? STEP_WILDCARD : STEP_KEYS;
    step->list = mr_value_string(in->arena, mr_arena_copy(in->arena, name));
    return MR_OK;
}

static mr_status read_keys(mr_syntax *in, path_step *step)
{
    mr_builder keys = {in->arena};
    do {
        path_operand key = {0};
        mr_syntax_skip_space(in);
        if (*in->at != '\'' && *in->at != '"')
            return mr_syntax_expected(in, "a key in quotes");
        MR_TRY(mr_jsonpath_read_operand(in, &key));
        mr_builder_add(&keys, key.literal);
    } while (mr_syntax_take(in, ","));
    step->kind = STEP_KEYS;
    step->list = mr_builder_array(&keys);
    return MR_OK;
}

static mr_status read_indexes(mr_syntax *in, path_step *step)
{
    step->has_from = mr_syntax_take_int(in, &step->from);
    if (mr_syntax_take(in, ":")) {
        step->kind = STEP_SLICE;
        step->has_to = mr_syntax_take_int(in, &step->to);
        return MR_OK;
    }
    if (!step->has_from)
        return mr_syntax_expected(in, "an index, a key in quotes, '*' or a filter");
    mr_builder indexes = {in->arena};
    for (int64_t index = step->from;;) {
        mr_builder_add(&indexes, mr_value_int(in->arena, index));
        if (!mr_syntax_take(in, ","))
            break;
        if (!mr_syntax_take_int(in, &index))
            return mr_syntax_expected(in, "an index");
    }
    step->kind = STEP_INDEXES;
    step->list = mr_builder_array(&indexes);
    return MR_OK;
}

static mr_status read_brackets(mr_syntax *in, path_step *step)
{
    if (mr_syntax_take(in, "*")) {
        step->kind = STEP_WILDCARD;
    } else if (mr_syntax_take(in, "?")) {
        step->kind = STEP_FILTER;
        MR_TRY(mr_syntax_expect(in, "("));
        MR_TRY(mr_jsonpath_read_filter(in, &step->filter));
        MR_TRY(mr_syntax_expect(in, ")"));
    } else {
        MR_TRY(*in->at == '\'' || *in->at == '"' ? read_keys(in, step) : read_indexes(in, step));
    }
    return mr_syntax_expect(in, "]");
}

static mr_status read_step(mr_syntax *in, bool follows_scan, path_step *step)
{
    if (!follows_scan && in->at[0] == '.' && in->at[1] == '.') {
        step->kind = STEP_SCAN;
        in->at += 2;
        return MR_OK;
    }
    in->at += !follows_scan && *in->at == '.';
    if (*in->at != '[')
        return read_name(in, step);
    in->at++;
    return read_brackets(in, step);
}

/* Several keys at the end of a path give one object. */
static bool is_definite(const path_step *step)
{
    for (; step; step = step->next) {
        bool has_one = mr_value_count(step->list) == 1;
        if (!(step->kind == STEP_KEYS && (has_one || !step->next)) &&
            !(step->kind == STEP_INDEXES && has_one) && step->kind != STEP_FUNCTION)
            return false;
    }
    return true;
}

mr_status mr_jsonpath_read_path(mr_syntax *in, const mr_jsonpath **compiled)
{
    MR_TRY(mr_syntax_enter(in));
    mr_jsonpath *path = mr_arena_zero(in->arena, sizeof *path);
    path->is_relative = *in->at == '@';
    /* "a.b" is short for "$.a.b". */
    bool needs_step = *in->at != '$' && *in->at != '@';
    in->at += !needs_step;
    const path_step **link = &path->steps;
    for (int count = 0; needs_step || *in->at == '.' || *in->at == '['; count++) {
        if (count == MAX_STEPS)
            return mr_syntax_expected(in, "the end, after 100 steps,");
        path_step *step = mr_arena_zero(in->arena, sizeof *step);
        MR_TRY(read_step(in, needs_step && count, step));
        if (step->kind == STEP_FUNCTION && path->steps && path->steps->kind == STEP_SCAN) {
            path->summary = step;
            break;
        }
        needs_step = step->kind == STEP_SCAN;
        *link = step;
        link = &step->next;
    }
    path->is_definite = path->summary || is_definite(path->steps);
    *compiled = path;
    in->depth--;
    return MR_OK;
}

mr_status mr_jsonpath_compile(mr_setup *setup, const char *text, const mr_jsonpath **path,
                              mr_error *err)
{
    mr_syntax in = mr_syntax_start(setup, "JSONPath", text, err);
    mr_syntax_skip_space(&in);
    MR_TRY(mr_jsonpath_read_path(&in, path));
    mr_syntax_skip_space(&in);
    return *in.at ? mr_syntax_expected(&in, "the end") : MR_OK;
}
