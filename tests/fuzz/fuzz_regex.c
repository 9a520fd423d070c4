/* Regular expressions: matches advance and are whole characters of the text, and a pattern that
   takes the short cut for literals finds what it would without.
   Input: a byte of flags, a line of pattern, and the text. */
#include "fuzz.h"

#include "millrace/regex.h"

/* Absent if matching took too long. */
static mr_str list_matches(const mr_regex *regex, mr_str text, mr_arena *arena)
{
    mr_matcher *matcher = mr_matcher_new(regex);
    mr_matcher_reset(matcher, text);
    mr_buf out = {0};
    bool found;
    mr_status status;
    for (const char *reached = text.ptr;
         (status = mr_matcher_find(matcher, &found, &(mr_error){0})) == MR_OK && found;) {
        mr_str match = mr_matcher_group(matcher, 0);
        CHECK(match.ptr >= reached && match.ptr <= text.ptr + text.len);
        reached = match.ptr + MAX(match.len, 1);
        for (size_t i = 0; i <= mr_regex_group_count(regex); i++)
            CHECK(!mr_matcher_group(matcher, i).ptr || is_utf8(mr_matcher_group(matcher, i)));
        mr_buf_put(&out, (char)(match.ptr - text.ptr));
        mr_buf_append(&out, match);
    }
    mr_matcher_free(matcher);
    mr_str matches = keep(&out, arena);
    return status == MR_OK ? matches : MR_STR_NONE;
}

static void check_literal(mr_str literal, mr_str text, mr_str matches, mr_arena *arena)
{
    mr_buf pattern = {0};
    mr_buf_put(&pattern, '(');
    for (const char *at = literal.ptr; at < literal.ptr + literal.len; at = g_utf8_next_char(at))
        mr_buf_printf(&pattern, "\\x{%x}", g_utf8_get_char(at));
    mr_buf_put(&pattern, ')');
    mr_regex *regex;
    CHECK(mr_regex_compile(keep(&pattern, arena), 0, &regex, &(mr_error){0}) == MR_OK);
    check_same(list_matches(regex, text, arena), matches);
    mr_regex_free(regex);
}

FUZZ(data, arena)
{
    unsigned flags = (unsigned)take_choice(&data, 32);
    if (!is_utf8(data))
        return;
    mr_str pattern = take_line(&data, arena);
    mr_regex *regex;
    mr_error err;
    if (mr_regex_compile(pattern, flags, &regex, &err) != MR_OK) {
        check_error(&err, MR_ERR_CONFIG);
        return;
    }
    mr_str matches = list_matches(regex, data, arena);
    mr_regex_free(regex);
    if (flags == MR_REGEX_LITERAL && pattern.len)
        check_literal(pattern, data, matches, arena);
}
