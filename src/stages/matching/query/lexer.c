/* Cutting a query into tokens. */
#include "stages/matching/query/lexer.h"

#include <glib.h>
#include <unicode/utf16.h>

static bool is_at(mr_str text, size_t at, const char *any_of)
{
    return at < text.len && text.ptr[at] && strchr(any_of, text.ptr[at]);
}

static mr_str from(mr_str text, size_t at)
{
    return (mr_str){text.ptr + at, text.len - at};
}

static size_t space_length(mr_str text, size_t at)
{
    return mr_str_starts_with(from(text, at), MR_STR("\u3000")) ? 3 : is_at(text, at, " \t\n\r");
}

static mr_str skip_space(mr_str text)
{
    while (space_length(text, 0))
        text = from(text, space_length(text, 0));
    return text;
}

static mr_token token_of(mr_token_kind kind, mr_str text, size_t length)
{
    return (mr_token){kind, {text.ptr, length}};
}

static size_t end_of_term(mr_str text, size_t at, bool *has_wildcard)
{
    for (; at < text.len && !space_length(text, at) && !is_at(text, at, "!():^[]\"{}~/"); at++) {
        if (is_at(text, at, "*?"))
            *has_wildcard = true;
        else if (text.ptr[at] == '\\' && at + 1 < text.len)
            at++;
    }
    return at;
}

static mr_token lex_term(mr_str text)
{
    bool has_wildcard = false;
    mr_token token = token_of(MR_TOKEN_TERM, text, end_of_term(text, 0, &has_wildcard));
    if (has_wildcard)
        token.kind = MR_TOKEN_WILDCARD;
    else if (mr_str_equal(token.text, MR_STR("AND")) || mr_str_equal(token.text, MR_STR("&&")))
        token.kind = MR_TOKEN_AND;
    else if (mr_str_equal(token.text, MR_STR("OR")) || mr_str_equal(token.text, MR_STR("||")))
        token.kind = MR_TOKEN_OR;
    else if (mr_str_equal(token.text, MR_STR("NOT")))
        token.kind = MR_TOKEN_NOT;
    return token;
}

static mr_token lex_enclosed(mr_token_kind kind, mr_str text)
{
    for (size_t at = 1; at < text.len; at += text.ptr[at] == '\\' ? 2 : 1) {
        if (text.ptr[at] == text.ptr[0])
            return token_of(kind, text, at + 1);
    }
    return token_of(MR_TOKEN_UNCLOSED, text, text.len);
}

static size_t end_of_digits(mr_str text, size_t at)
{
    while (is_at(text, at, "0123456789"))
        at++;
    return at;
}

static mr_token lex_boost(mr_str text)
{
    size_t end = end_of_digits(text, 1);
    if (end == 1)
        return token_of(MR_TOKEN_STRAY, text, 1);
    if (is_at(text, end, ".") && end_of_digits(text, end + 1) > end + 1)
        end = end_of_digits(text, end + 1);
    return token_of(MR_TOKEN_BOOST, text, end);
}

mr_token mr_lex(mr_str text)
{
    static const mr_token_kind signs[UINT8_MAX + 1] = {
        ['+'] = MR_TOKEN_PLUS,       ['-'] = MR_TOKEN_NOT,        ['!'] = MR_TOKEN_NOT,
        ['('] = MR_TOKEN_OPEN,       [')'] = MR_TOKEN_CLOSE,      [':'] = MR_TOKEN_COLON,
        ['['] = MR_TOKEN_RANGE_OPEN, ['{'] = MR_TOKEN_RANGE_OPEN, [']'] = MR_TOKEN_STRAY,
        ['}'] = MR_TOKEN_STRAY,
    };
    text = skip_space(text);
    if (!text.len)
        return token_of(MR_TOKEN_END, text, 0);
    /* An operator that stands apart from what follows is only text. */
    if (is_at(text, 0, "+-!") && space_length(text, 1))
        return token_of(MR_TOKEN_TERM, text, 1);
    switch (text.ptr[0]) {
    case '"':
        return lex_enclosed(MR_TOKEN_QUOTED, text);
    case '/':
        return lex_enclosed(MR_TOKEN_REGEX, text);
    case '^':
        return lex_boost(text);
    case '~':
        return token_of(MR_TOKEN_TILDE, text, end_of_term(text, 1, &(bool){false}));
    default:
        return signs[(uint8_t)text.ptr[0]] ? token_of(signs[(uint8_t)text.ptr[0]], text, 1)
                                           : lex_term(text);
    }
}

mr_token mr_lex_in_range(mr_str text)
{
    text = skip_space(text);
    if (!text.len)
        return token_of(MR_TOKEN_END, text, 0);
    if (is_at(text, 0, "]}"))
        return token_of(MR_TOKEN_RANGE_CLOSE, text, 1);
    if (is_at(text, 0, "\""))
        return lex_enclosed(MR_TOKEN_QUOTED, text);
    size_t end = 0;
    while (end < text.len && !space_length(text, end) && !is_at(text, end, "]}"))
        end++;
    return token_of(MR_TOKEN_TERM, text, end);
}

/* The unit that a \uXXXX at `at` stands for, or -1. */
static int32_t unit_at(mr_str text, size_t at)
{
    if (at + 6 > text.len || !mr_str_starts_with(from(text, at), MR_STR("\\u")))
        return -1;
    int32_t unit = 0;
    for (size_t i = at + 2; i < at + 6; i++) {
        if (!g_ascii_isxdigit(text.ptr[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(text.ptr[i]);
    }
    return unit;
}

mr_status mr_unescape(mr_arena *arena, mr_str text, mr_str *plain, mr_error *err)
{
    char *out = mr_arena_alloc(arena, text.len + 1);
    plain->ptr = out;
    for (size_t at = 0; at < text.len;) {
        if (text.ptr[at] != '\\' || !is_at(text, at + 1, "u")) {
            at += text.ptr[at] == '\\';
            if (at == text.len)
                return mr_fail(err, MR_ERR_CONFIG, "a backslash has nothing after it");
            *out++ = text.ptr[at++];
            continue;
        }
        int32_t c = unit_at(text, at);
        at += 6;
        if (U16_IS_LEAD(c) && U16_IS_TRAIL(unit_at(text, at))) {
            c = U16_GET_SUPPLEMENTARY(c, unit_at(text, at));
            at += 6;
        }
        if (c < 0 || U_IS_SURROGATE(c))
            return mr_fail(err, MR_ERR_CONFIG, "\\u needs the four hex digits of a character");
        out += g_unichar_to_utf8((gunichar)c, out);
    }
    plain->len = (size_t)(out - plain->ptr);
    return MR_OK;
}
