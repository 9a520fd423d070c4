/* $contains, $match, $split and $replace. */
#include "formats/jsonata/library/matches.h"

static size_t limit_of(jn_run *run, const jn_call *call, size_t arg, const char *code)
{
    if (!call->args[arg])
        return SIZE_MAX;
    if (jn_number(call->args[arg]) < 0)
        jn_fail(run, code, "the limit of $%s cannot be negative", call->function->name);
    return (size_t)jn_whole(call->args[arg]);
}

static bool is_empty_string(jn_value value)
{
    return jn_is(value, JN_STRING) && value->len == 0;
}

static jn_value fn_contains(jn_run *run, const jn_call *call)
{
    if (!call->args[1])
        return NULL;
    return mr_value_bool(
        jn_find_matches(run, call, jn_text(run, call->args[0]), call->args[1], 1).count);
}

static jn_value fn_match(jn_run *run, const jn_call *call)
{
    jn_matches matches = jn_find_matches(run, call, jn_text(run, call->args[0]), call->args[1],
                                         limit_of(run, call, 2, "D3040"));
    jn_list objects = {0};
    for (size_t i = 0; i < matches.count; i++)
        jn_add(run, &objects, jn_match_object(run, &matches.items[i]));
    return jn_from_list(run, &objects, JN_SEQUENCE);
}

static void add_text(jn_run *run, jn_list *list, mr_str text)
{
    JN_PUSH(run, list, (mr_value){.kind = MR_STRING, .text = text.ptr, .len = text.len});
}

static void split_characters(jn_run *run, mr_str text, size_t limit, jn_list *pieces)
{
    while (text.len && pieces->count < limit) {
        const char *start = text.ptr;
        jn_take_char(&text);
        add_text(run, pieces, mr_str_between(start, text.ptr));
    }
}

static void split_at(jn_run *run, mr_str text, jn_matches matches, size_t limit, jn_list *pieces)
{
    const char *start = text.ptr;
    JN_RESERVE(run, pieces, matches.count + 1);
    for (size_t i = 0; i < matches.count; i++) {
        add_text(run, pieces, mr_str_between(start, matches.items[i].text.ptr));
        start = matches.items[i].text.ptr + matches.items[i].text.len;
    }
    if (pieces->count < limit)
        add_text(run, pieces, mr_str_between(start, text.ptr + text.len));
}

static jn_value fn_split(jn_run *run, const jn_call *call)
{
    mr_str text = jn_text(run, call->args[0]);
    size_t limit = limit_of(run, call, 2, "D3020");
    jn_list pieces = {0};
    if (is_empty_string(call->args[1]))
        split_characters(run, text, limit, &pieces);
    else
        split_at(run, text, jn_find_matches(run, call, text, call->args[1], limit), limit, &pieces);
    return jn_from_list(run, &pieces, MR_ARRAY);
}

/* Takes a group's number from the front: one digit, and more while they still name a group. */
static size_t take_group_number(mr_str *text, size_t group_count)
{
    size_t number = jn_take_char(text) - '0';
    while (number && text->len && g_ascii_isdigit(*text->ptr) &&
           number * 10 + (size_t)(*text->ptr - '0') <= group_count)
        number = number * 10 + (jn_take_char(text) - '0');
    return number;
}

static void write_template(jn_run *run, jn_writer *out, mr_str template, const jn_match *match)
{
    for (const char *dollar; (dollar = memchr(template.ptr, '$', template.len));) {
        jn_spend(run, 1);
        jn_write(run, out, mr_str_between(template.ptr, dollar));
        template = mr_str_between(dollar + 1, template.ptr + template.len);
        if (template.len == 0 || !g_ascii_isdigit(*template.ptr)) {
            jn_write_char(run, out, '$');
            template = jn_after(template, mr_str_starts_with(template, MR_STR("$")));
            continue;
        }
        size_t group = take_group_number(&template, match->groups.count);
        if (group == 0)
            jn_write(run, out, match->text);
        else if (group <= match->groups.count && jn_is(&match->groups.items[group - 1], JN_STRING))
            jn_write(run, out, jn_text(run, &match->groups.items[group - 1]));
    }
    jn_write(run, out, template);
}

static void write_replacement(jn_run *run, const jn_call *call, jn_writer *out,
                              const jn_match *match)
{
    jn_value replacement = call->args[2];
    if (jn_is(replacement, JN_CALLABLE)) {
        /* The documentation promises $match's `index`; other implementations give `start`. */
        jn_value object =
            mr_value_with_member(run->arena, jn_matcher_object(run, match, NULL), MR_STR("index"),
                                 jn_from_number(run, (double)match->index));
        replacement = jn_call_back(run, call, replacement, &object, 1, 1);
    } else if (replacement && !jn_is(call->args[1], JN_STRING)) {
        write_template(run, out, jn_text(run, replacement), match);
        return;
    }
    if (!jn_is(replacement, JN_STRING))
        jn_fail(run, "D3012", "a replacement must be a string, not %s",
                jn_describe(run, replacement));
    jn_write(run, out, jn_text(run, replacement));
}

static jn_value fn_replace(jn_run *run, const jn_call *call)
{
    if (is_empty_string(call->args[1]))
        jn_fail(run, "D3010", "the pattern of $replace cannot be an empty string");
    mr_str text = jn_text(run, call->args[0]);
    jn_matches matches =
        jn_find_matches(run, call, text, call->args[1], limit_of(run, call, 3, "D3011"));
    if (matches.count == 0)
        return call->args[0];
    jn_writer out = {0};
    JN_RESERVE(run, &out, text.len);
    const char *start = text.ptr;
    for (size_t i = 0; i < matches.count; i++) {
        const jn_match *match = &matches.items[i];
        jn_write(run, &out, mr_str_between(start, match->text.ptr));
        write_replacement(run, call, &out, match);
        start = match->text.ptr + match->text.len;
    }
    jn_write(run, &out, mr_str_between(start, text.ptr + text.len));
    return jn_written(run, &out);
}

const jn_builtin jn_pattern_functions[] = {
    {"contains", "<s-(sf)>", fn_contains},
    {"match", "<s-fn?>", fn_match},
    {"split", "<s-(sf)n?>", fn_split},
    {"replace", "<s-(sf)(sf)n?>", fn_replace},
    {0},
};
