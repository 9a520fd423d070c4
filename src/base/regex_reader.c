/* Reading the characters, escapes and bracketed classes of a Java regular expression. */
#include <unicode/uchar.h>
#include <unicode/utf16.h>

#include "base/regex_syntax.h"

enum {
    MAX_DEPTH = 100
};

static UChar32 peek_raw(const mr_regex_reader *reader)
{
    return reader->at < reader->end ? (UChar32)g_utf8_get_char(reader->at) : MR_REGEX_END;
}

static UChar32 next_raw(mr_regex_reader *reader)
{
    UChar32 c = peek_raw(reader);
    if (c != MR_REGEX_END)
        reader->at = g_utf8_next_char(reader->at);
    return c;
}

static bool ends_comment(UChar32 c, unsigned flags)
{
    if (c == MR_REGEX_END || c == '\n')
        return true;
    return !(flags & MR_REGEX_UNIX_LINES) && (c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029);
}

UChar32 mr_regex_peek(mr_regex_reader *reader)
{
    while (reader->flags & MR_REGEX_COMMENTS) {
        UChar32 c = peek_raw(reader);
        if (c == '#') {
            while (!ends_comment(peek_raw(reader), reader->flags))
                next_raw(reader);
        } else if (c == ' ' || (c >= '\t' && c <= '\r')) {
            next_raw(reader);
        } else {
            break;
        }
    }
    return peek_raw(reader);
}

UChar32 mr_regex_next(mr_regex_reader *reader)
{
    mr_regex_peek(reader);
    return next_raw(reader);
}

bool mr_regex_accept(mr_regex_reader *reader, char c)
{
    if (mr_regex_peek(reader) != c)
        return false;
    reader->at++;
    return true;
}

mr_str mr_regex_read_until(mr_regex_reader *reader, char close)
{
    const char *start = reader->at;
    const char *stop = memchr(start, close, (size_t)(reader->end - start));
    if (!stop)
        return MR_STR_NONE;
    reader->at = stop + 1;
    return mr_str_between(start, stop);
}

mr_status mr_regex_reject(mr_regex_reader *reader, const char *reason)
{
    return mr_fail(reader->err, MR_ERR_CONFIG, "%s", reason);
}

mr_status mr_regex_descend(mr_regex_reader *reader)
{
    if (++reader->depth > MAX_DEPTH)
        return mr_fail(reader->err, MR_ERR_CONFIG, "nested more than %d deep", MAX_DEPTH);
    return MR_OK;
}

unsigned mr_regex_read_flags(mr_regex_reader *reader)
{
    static const struct {
        char letter;
        unsigned flags;
    } known[] = {
        {'i', MR_REGEX_IGNORE_CASE},
        {'m', MR_REGEX_MULTILINE},
        {'s', MR_REGEX_DOTALL},
        {'d', MR_REGEX_UNIX_LINES},
        {'x', MR_REGEX_COMMENTS},
        {'u', MR_REGEX_UNICODE_CASE},
        {'U', MR_REGEX_UNICODE_CLASSES | MR_REGEX_UNICODE_CASE},
    };
    unsigned flags = 0;
    for (size_t i = 0; i < MR_COUNT(known);) {
        bool accepted = mr_regex_accept(reader, known[i].letter);
        flags |= accepted ? known[i].flags : 0;
        i = accepted ? 0 : i + 1;
    }
    return flags;
}

GString *mr_regex_expand_quotes(mr_str pattern, bool literal)
{
    GString *out = g_string_new("");
    bool quoting = literal;
    for (size_t i = 0; i < pattern.len; i++) {
        char c = pattern.ptr[i];
        bool escapes = !literal && c == '\\' && i + 1 < pattern.len;
        if (escapes && pattern.ptr[i + 1] == (quoting ? 'E' : 'Q')) {
            quoting = !quoting;
            i++;
        } else if (quoting && (unsigned char)c < 0x80) {
            g_string_append_printf(out, "\\x%02x", c);
        } else {
            g_string_append_c(out, c);
            if (escapes)
                g_string_append_c(out, pattern.ptr[++i]);
        }
    }
    return out;
}

/* Returns -1 if there are fewer than `min` digits. Stops before a digit that would pass `limit`. */
static UChar32 read_digits(mr_regex_reader *reader, int base, int min, int max, UChar32 limit)
{
    UChar32 value = 0;
    int count = 0;
    for (; count < max && reader->at < reader->end; count++, reader->at++) {
        int digit = g_ascii_xdigit_value(*reader->at);
        if (digit < 0 || digit >= base || value * base + digit > limit)
            break;
        value = value * base + digit;
    }
    return count < min ? -1 : value;
}

static UChar32 read_hex(mr_regex_reader *reader)
{
    if (!mr_regex_accept(reader, '{'))
        return read_digits(reader, 16, 2, 2, 0xFF);
    UChar32 c = read_digits(reader, 16, 1, INT_MAX, UCHAR_MAX_VALUE);
    return mr_regex_accept(reader, '}') ? c : -1;
}

/* Two escapes that form a surrogate pair are one character. */
static UChar32 read_utf16(mr_regex_reader *reader)
{
    UChar32 lead = read_digits(reader, 16, 4, 4, 0xFFFF);
    mr_regex_reader ahead = *reader;
    if (!U16_IS_LEAD(lead) || next_raw(&ahead) != '\\' || next_raw(&ahead) != 'u')
        return lead;
    UChar32 trail = read_digits(&ahead, 16, 4, 4, 0xFFFF);
    if (!U16_IS_TRAIL(trail))
        return lead;
    *reader = ahead;
    return U16_GET_SUPPLEMENTARY(lead, trail);
}

static UChar32 read_named_character(mr_regex_reader *reader)
{
    mr_str name = mr_regex_accept(reader, '{') ? mr_regex_read_until(reader, '}') : MR_STR_NONE;
    g_autofree char *text = g_strndup(name.ptr, name.len);
    UErrorCode status = U_ZERO_ERROR;
    UChar32 c = u_charFromName(U_UNICODE_CHAR_NAME, text, &status);
    return U_SUCCESS(status) ? c : -1;
}

/* The character that an escape stands for, or -1. */
static UChar32 read_character(mr_regex_reader *reader, UChar32 letter)
{
    switch (letter) {
    case 'a':
        return '\a';
    case 'e':
        return 0x1B;
    case 'f':
        return '\f';
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case '0':
        return read_digits(reader, 8, 1, 3, 0377);
    case 'c':
        return reader->at < reader->end ? next_raw(reader) ^ 0x40 : -1;
    case 'x':
        return read_hex(reader);
    case 'u':
        return read_utf16(reader);
    case 'N':
        return read_named_character(reader);
    default:
        return letter < 0x80 && g_ascii_isalnum(letter) ? -1 : letter;
    }
}

static mr_status read_property(mr_regex_reader *reader, USet *set)
{
    mr_str name;
    if (mr_regex_accept(reader, '{')) {
        name = mr_regex_read_until(reader, '}');
    } else {
        const char *start = reader->at;
        next_raw(reader);
        name = mr_str_between(start, reader->at);
    }
    if (name.len == 0)
        return mr_regex_reject(reader, "\\p needs a name in braces");
    if (!mr_regex_property(set, name, reader->flags))
        return mr_fail(reader->err, MR_ERR_CONFIG, "unknown character property '%.*s'",
                       MR_STR_ARG(name));
    return MR_OK;
}

mr_status mr_regex_read_escape(mr_regex_reader *reader, UChar32 *c, USet *set)
{
    UChar32 letter = next_raw(reader);
    if (letter == MR_REGEX_END)
        return mr_regex_reject(reader, "it ends with a backslash");
    *c = read_character(reader, letter);
    if (*c >= 0)
        return MR_OK;

    g_autoptr(USet) members = uset_openEmpty();
    char lower = g_ascii_tolower((char)letter);
    if (lower == 'p')
        MR_TRY(read_property(reader, members));
    else if (!mr_regex_shorthand(members, lower, reader->flags))
        return mr_fail(reader->err, MR_ERR_CONFIG, "invalid escape \\%c", letter);
    if (letter != lower)
        uset_complement(members);
    uset_addAll(set, members);
    return MR_OK;
}

/* Reads as mr_regex_read_escape does, but a plain character too. */
static mr_status read_member(mr_regex_reader *reader, UChar32 *c, USet *set)
{
    *c = mr_regex_next(reader);
    if (*c == MR_REGEX_END)
        return mr_regex_reject(reader, "a [ is not closed");
    return *c == '\\' ? mr_regex_read_escape(reader, c, set) : MR_OK;
}

static bool accept_range_dash(mr_regex_reader *reader)
{
    mr_regex_reader ahead = *reader;
    if (!mr_regex_accept(&ahead, '-') || peek_raw(&ahead) == '[' || peek_raw(&ahead) == ']')
        return false;
    *reader = ahead;
    return true;
}

static mr_status read_class_item(mr_regex_reader *reader, USet *set)
{
    if (mr_regex_accept(reader, '[')) {
        g_autoptr(USet) nested = uset_openEmpty();
        MR_TRY(mr_regex_read_class(reader, nested));
        uset_addAll(set, nested);
        return MR_OK;
    }
    UChar32 first;
    MR_TRY(read_member(reader, &first, set));
    if (first == MR_REGEX_END)
        return MR_OK;
    UChar32 last = first;
    if (accept_range_dash(reader))
        MR_TRY(read_member(reader, &last, set));
    if (last < first)
        return mr_regex_reject(reader, "invalid character range");
    mr_regex_add_range(set, first, last, reader->flags);
    return MR_OK;
}

static bool accept_intersection(mr_regex_reader *reader)
{
    mr_regex_reader ahead = *reader;
    if (mr_regex_next(&ahead) != '&' || !mr_regex_accept(&ahead, '&'))
        return false;
    *reader = ahead;
    return true;
}

/* A class is an intersection of unions, and its `^` applies to the whole. */
mr_status mr_regex_read_class(mr_regex_reader *reader, USet *set)
{
    MR_TRY(mr_regex_descend(reader));
    bool negated = peek_raw(reader) == '^' && mr_regex_accept(reader, '^');
    g_autoptr(USet) operand = uset_openEmpty();
    bool has_operand = false;
    uset_complement(set);
    for (bool first = true, closed = false; !closed; first = false) {
        closed = !first && mr_regex_accept(reader, ']');
        if (closed || accept_intersection(reader)) {
            if (has_operand)
                uset_retainAll(set, operand);
            else if (first && (mr_regex_peek(reader) == ']' || mr_regex_peek(reader) == '&'))
                return mr_regex_reject(reader, "&& has no class beside it");
            uset_clear(operand);
            has_operand = false;
        } else {
            MR_TRY(read_class_item(reader, operand));
            has_operand = true;
        }
    }
    if (negated)
        uset_complement(set);
    reader->depth--;
    return MR_OK;
}
