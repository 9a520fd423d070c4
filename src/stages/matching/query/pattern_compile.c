/* The syntax of wildcards and of Lucene's regular expressions. */
#include <glib.h>
#include <unicode/utf8.h>

#include "stages/matching/query/query.h"
#include "stages/matching/query/steps.h"

typedef struct {
    mr_str text;
    size_t at;
    int depth;
    mr_error *err;
    mr_steps steps;
} compiler;

static bool next_is(const compiler *c, const char *any_of)
{
    return c->at < c->text.len && c->text.ptr[c->at] && strchr(any_of, c->text.ptr[c->at]);
}

static bool skip(compiler *c, const char *any_of)
{
    bool found = next_is(c, any_of);
    c->at += found;
    return found;
}

static mr_status expect(compiler *c, const char *closer)
{
    return skip(c, closer) ? MR_OK
                           : mr_fail(c->err, MR_ERR_CONFIG, "the pattern lacks a '%s'", closer);
}

static mr_status read_character(compiler *c, UChar32 *character)
{
    if (c->at == c->text.len)
        return mr_fail(c->err, MR_ERR_CONFIG, "the pattern ends too soon");
    U8_NEXT_UNSAFE(c->text.ptr, c->at, *character);
    return MR_OK;
}

static mr_status read_escapable(compiler *c, UChar32 *character)
{
    skip(c, "\\");
    return read_character(c, character);
}

/* A character, a class such as \d or, in brackets, a range. */
static mr_status read_set_member(compiler *c, USet *set, bool in_brackets)
{
    bool escaped = next_is(c, "\\");
    UChar32 low = 0;
    MR_TRY(read_escapable(c, &low));
    if (escaped && low >= 'a' && low <= 'z') {
        const char *ranges = low == 'd'   ? "09"
                             : low == 'w' ? "09AZ__az"
                             : low == 's' ? "\t\n\r\r  "
                                          : NULL;
        if (!ranges)
            return mr_fail(c->err, MR_ERR_CONFIG, "\\%c is not a class of characters", low);
        for (; *ranges; ranges += 2)
            uset_addRange(set, ranges[0], ranges[1]);
        return MR_OK;
    }
    UChar32 high = low;
    if (in_brackets && skip(c, "-"))
        MR_TRY(read_escapable(c, &high));
    if (low > high)
        return mr_fail(c->err, MR_ERR_CONFIG, "a range of characters runs backwards");
    uset_addRange(set, low, high);
    return MR_OK;
}

static mr_status read_set(compiler *c, USet *set)
{
    if (!skip(c, "["))
        return read_set_member(c, set, false);
    bool negated = skip(c, "^");
    do
        MR_TRY(read_set_member(c, set, true));
    while (c->at < c->text.len && !next_is(c, "]"));
    if (negated)
        uset_complement(set);
    return expect(c, "]");
}

static mr_status compile_set(compiler *c)
{
    USet *set = uset_openEmpty();
    mr_status status = read_set(c, set);
    if (status == MR_OK)
        status = mr_steps_take_one_of(&c->steps, set);
    uset_close(set);
    return status;
}

static mr_status compile_quoted(compiler *c)
{
    while (c->at < c->text.len && !next_is(c, "\"")) {
        UChar32 character = 0;
        MR_TRY(read_character(c, &character));
        MR_TRY(mr_steps_take_character(&c->steps, character));
    }
    return expect(c, "\"");
}

/* -1 when there are no digits, or too many. */
static int32_t read_number(compiler *c)
{
    int64_t number = -1;
    while (number <= INT32_MAX && skip(c, "0123456789"))
        number = MAX(number, 0) * 10 + (c->text.ptr[c->at - 1] - '0');
    return number <= INT32_MAX ? (int32_t)number : -1;
}

/* Ends of equal width fix the width of the number. */
static mr_status compile_number_range(compiler *c)
{
    size_t start = c->at;
    int32_t low = read_number(c);
    size_t width = c->at - start;
    int32_t high = skip(c, "-") ? read_number(c) : -1;
    if (low < 0 || high < 0 || width > 10 || !skip(c, ">"))
        return mr_fail(c->err, MR_ERR_CONFIG, "a range of numbers must look like <1-100>");
    return mr_steps_take_number(&c->steps, MIN(low, high), MAX(low, high),
                                c->at - start == 2 * width + 2 ? (int)width : 0);
}

static mr_status compile_choice(compiler *c);

static mr_status compile_group(compiler *c)
{
    if (skip(c, ")"))
        return MR_OK;
    if (++c->depth > MR_QUERY_MOST_DEPTH)
        return mr_fail(c->err, MR_ERR_CONFIG, "the pattern nests more than %d deep",
                       MR_QUERY_MOST_DEPTH);
    MR_TRY(compile_choice(c));
    c->depth--;
    return expect(c, ")");
}

static mr_status compile_atom(compiler *c)
{
    if (skip(c, "<"))
        return compile_number_range(c);
    if (skip(c, "."))
        return mr_steps_take_any_character(&c->steps);
    if (skip(c, "@"))
        return mr_steps_take_any_text(&c->steps);
    if (skip(c, "#"))
        return mr_steps_dead_end(&c->steps);
    if (skip(c, "\""))
        return compile_quoted(c);
    return skip(c, "(") ? compile_group(c) : compile_set(c);
}

static mr_status compile_counted(compiler *c, int32_t start)
{
    int32_t least = read_number(c);
    bool has_comma = skip(c, ",");
    bool is_open = has_comma && next_is(c, "}");
    int32_t most = is_open ? MR_UNBOUNDED : has_comma ? read_number(c) : least;
    if (least < 0 || (!is_open && most < least))
        return mr_fail(c->err, MR_ERR_CONFIG, "a repeat must be {n}, {n,} or {n,m} with n <= m");
    MR_TRY(expect(c, "}"));
    return mr_steps_repeat(&c->steps, start, least, most);
}

static mr_status compile_sequence(compiler *c)
{
    do {
        int32_t start = c->steps.count;
        MR_TRY(compile_atom(c));
        while (skip(c, "?*+{")) {
            char sign = c->text.ptr[c->at - 1];
            MR_TRY(sign == '{' ? compile_counted(c, start)
                               : mr_steps_repeat(&c->steps, start, sign == '+',
                                                 sign == '?' ? 1 : MR_UNBOUNDED));
        }
    } while (c->at < c->text.len && !next_is(c, ")|&"));
    return MR_OK;
}

static mr_status compile_intersection(compiler *c)
{
    int32_t start = c->steps.count;
    MR_TRY(compile_sequence(c));
    while (skip(c, "&")) {
        int32_t middle = c->steps.count;
        MR_TRY(compile_sequence(c));
        MR_TRY(mr_steps_intersect(&c->steps, start, middle));
    }
    return MR_OK;
}

static mr_status compile_choice(compiler *c)
{
    int32_t start = c->steps.count;
    MR_TRY(compile_intersection(c));
    while (skip(c, "|")) {
        int32_t mark = 0;
        MR_TRY(mr_steps_open_alternative(&c->steps, start, &mark));
        MR_TRY(compile_intersection(c));
        mr_steps_close_alternative(&c->steps, mark);
    }
    return MR_OK;
}

mr_status mr_pattern_from_regex(mr_arena *arena, mr_str regex, const mr_pattern **pattern,
                                mr_error *err)
{
    compiler c = {regex, .err = err, .steps.err = err};
    if (regex.len)
        MR_TRY(compile_choice(&c));
    if (c.at < regex.len)
        return mr_fail(err, MR_ERR_CONFIG, "the pattern has a ')' without a '('");
    *pattern = mr_pattern_new(arena, c.steps.items, c.steps.count);
    return MR_OK;
}

mr_status mr_pattern_from_wildcard(mr_arena *arena, mr_str wildcard, const mr_pattern **pattern,
                                   mr_error *err)
{
    compiler c = {wildcard, .err = err, .steps.err = err};
    while (c.at < wildcard.len) {
        if (skip(&c, "*")) {
            MR_TRY(mr_steps_take_any_text(&c.steps));
        } else if (skip(&c, "?")) {
            MR_TRY(mr_steps_take_any_character(&c.steps));
        } else {
            UChar32 character = 0;
            MR_TRY(read_escapable(&c, &character));
            MR_TRY(mr_steps_take_character(&c.steps, character));
        }
    }
    *pattern = mr_pattern_new(arena, c.steps.items, c.steps.count);
    return MR_OK;
}
