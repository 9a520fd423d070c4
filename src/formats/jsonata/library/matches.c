/* Searching, and regular expressions as functions. */
#include "formats/jsonata/library/matches.h"

static jn_matches find_literal(jn_run *run, mr_str text, mr_str literal, size_t limit)
{
    jn_matches matches = {0};
    const char *end = text.ptr + text.len;
    for (const char *p = text.ptr;
         matches.count < limit && (p = memmem(p, (size_t)(end - p), literal.ptr, literal.len));
         p += literal.len)
        JN_PUSH(run, &matches, (jn_match){{p, literal.len}});
    return matches;
}

static mr_matcher *matcher_for(jn_run *run, const mr_regex *regex)
{
    mr_matcher *matcher = g_hash_table_lookup(run->matchers, regex);
    if (!matcher)
        g_hash_table_insert(run->matchers, (void *)regex, matcher = mr_matcher_new(regex));
    return matcher;
}

static bool find_next(jn_run *run, mr_matcher *matcher)
{
    enum {
        STEPS_A_SEARCH = 512 /* One can be slow, so the clock should be read soon. */
    };
    bool found;
    mr_error err;
    if (mr_matcher_find(matcher, &found, &err) != MR_OK)
        jn_fail(run, "U1001", "%s", err.message);
    jn_spend(run, STEPS_A_SEARCH);
    return found;
}

static jn_matches find_regex(jn_run *run, mr_str text, const mr_regex *regex, size_t limit)
{
    mr_matcher *matcher = matcher_for(run, regex);
    mr_matcher_reset(matcher, text);
    jn_matches matches = {0};
    jn_match last = {{text.ptr}};
    while (matches.count < limit && find_next(run, matcher)) {
        jn_match match = {mr_matcher_group(matcher, 0)};
        if (matches.count && match.text.len == 0)
            jn_fail(run, "D1004", "the regular expression matches an empty string");
        match.index = last.index + mr_utf16_length(mr_str_between(last.text.ptr, match.text.ptr));
        for (size_t i = 1; i <= mr_regex_group_count(regex); i++) {
            mr_str group = mr_matcher_group(matcher, i);
            jn_add(run, &match.groups, group.ptr ? jn_from_text(run, group) : mr_value_null());
        }
        JN_PUSH(run, &matches, last = match);
        if (match.text.ptr + match.text.len == text.ptr + text.len)
            break;
    }
    return matches;
}

/* Takes what a matcher function found, from `*rest`, which starts `*index` units into the text. */
static jn_match read_match(jn_run *run, jn_value found, mr_str *rest, size_t *index)
{
    jn_value from = jn_member(run, found, MR_STR("start")),
             to = jn_member(run, found, MR_STR("end"));
    if (!jn_is(from, JN_NUMBER) || !jn_is(to, JN_NUMBER) || jn_whole(from) < (int64_t)*index ||
        jn_whole(to) < jn_whole(from))
        jn_fail(run, "T1010",
                "a matcher function must give matches in order, as objects with "
                "start, end, groups and next");
    jn_match match = {.index = (size_t)jn_whole(from)};
    *rest = jn_after(*rest, mr_utf16_prefix(*rest, match.index - *index).len);
    *index = (size_t)jn_whole(to);
    match.text = mr_utf16_prefix(*rest, *index - match.index);
    *rest = jn_after(*rest, match.text.len);
    jn_add_items(run, &match.groups, jn_member(run, found, MR_STR("groups")));
    return match;
}

static jn_matches find_by_function(jn_run *run, const jn_call *call, mr_str text, jn_value function,
                                   size_t limit)
{
    jn_matches matches = {0};
    jn_value argument = jn_from_text(run, text);
    size_t index = 0;
    while (matches.count < limit && jn_is(function, JN_CALLABLE)) {
        size_t count = matches.count == 0;
        jn_value found = jn_call_back(run, call, function, &argument, count, count);
        if (!found)
            break;
        JN_PUSH(run, &matches, read_match(run, found, &text, &index));
        function = jn_member(run, found, MR_STR("next"));
    }
    return matches;
}

/* The `next` of a match. The later matches are all found when it is first called. */
typedef struct {
    const mr_regex *regex;
    mr_str text;
    jn_matches matches;
    size_t next;
} search;

static jn_value call_next(jn_run *run, const jn_call *call);

static jn_value next_match(jn_run *run, search state)
{
    if (state.next <= 1)
        state.matches = find_regex(run, state.text, state.regex, state.next ? SIZE_MAX : 1);
    if (state.next >= state.matches.count)
        return NULL;
    const search *later =
        JN_NEW(run, search, state.regex, state.text, state.matches, state.next + 1);
    return jn_matcher_object(run, &state.matches.items[state.next],
                             JN_FUNCTION_VALUE(run, call_next, .state = later));
}

static jn_value call_next(jn_run *run, const jn_call *call)
{
    return next_match(run, *(const search *)call->function->state);
}

static jn_value call_regex(jn_run *run, const jn_call *call)
{
    if (call->count == 0 || !call->args[0])
        return NULL;
    mr_str text = jn_stringify(run, call->args[0], false);
    jn_spend(run, text.len / JN_BYTES_A_STEP);
    return next_match(run, (search){call->function->state, text});
}

jn_value jn_regex_function(jn_run *run, const mr_regex *regex)
{
    return JN_FUNCTION_VALUE(run, call_regex, .arity = 1, .state = regex);
}

jn_matches jn_find_matches(jn_run *run, const jn_call *call, mr_str text, jn_value pattern,
                           size_t limit)
{
    if (!pattern)
        return (jn_matches){0};
    if (jn_is(pattern, JN_STRING))
        return find_literal(run, text, jn_text(run, pattern), limit);
    if (jn_function_of(pattern)->native == call_regex)
        return find_regex(run, text, jn_function_of(pattern)->state, limit);
    return find_by_function(run, call, text, pattern, limit);
}

jn_value jn_match_object(jn_run *run, const jn_match *match)
{
    mr_table object = {0};
    jn_put(run, &object, MR_STR("match"), jn_from_text(run, match->text));
    jn_put(run, &object, MR_STR("index"), jn_from_number(run, (double)match->index));
    jn_put(run, &object, MR_STR("groups"), jn_from_list(run, &match->groups, MR_ARRAY));
    return jn_from_table(run, &object);
}

jn_value jn_matcher_object(jn_run *run, const jn_match *match, jn_value next)
{
    size_t end = match->index + mr_utf16_length(match->text);
    mr_table object = {0};
    jn_put(run, &object, MR_STR("match"), jn_from_text(run, match->text));
    jn_put(run, &object, MR_STR("start"), jn_from_number(run, (double)match->index));
    jn_put(run, &object, MR_STR("end"), jn_from_number(run, (double)end));
    jn_put(run, &object, MR_STR("groups"), jn_from_list(run, &match->groups, MR_ARRAY));
    jn_put(run, &object, MR_STR("next"), next);
    return jn_from_table(run, &object);
}
