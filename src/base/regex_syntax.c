/* Translating the structure of a Java regular expression: groups, repetition and anchors. */
#include "base/regex_syntax.h"
#include "millrace/text.h"

enum {
    UNBOUNDED = INT32_MAX,
    MAX_REPEAT = 65535,
    MAX_LOOKBEHIND_SPREAD = 255,
    MAX_TRANSLATION_BYTES = 4 << 20,
};

/* How many characters a part of the pattern can match. */
typedef struct {
    int64_t min, max;
} width;

typedef struct {
    mr_regex_reader in;
    mr_translation *result;
    GString *out;
    int groups;          /* Opened so far. */
    int lookbehinds;     /* Open now. */
    bool repeats_anchor; /* PCRE2 then finds no fixed length for a look-behind. */
} translator;

static mr_status alternatives(translator *t, width *size);

static void note_not_literal(translator *t)
{
    if (t->result->literal)
        g_string_free(g_steal_pointer(&t->result->literal), true);
}

static void write_character(translator *t, UChar32 c)
{
    g_autoptr(USet) cases = uset_openEmpty();
    mr_regex_add_range(cases, c, c, t->in.flags);
    mr_regex_write_set(t->out, cases);
    if (uset_size(cases) > 1 || !g_unichar_validate((gunichar)c))
        note_not_literal(t);
    else if (t->result->literal)
        g_string_append_unichar(t->result->literal, (gunichar)c);
}

static int peek_digit(translator *t)
{
    UChar32 c = mr_regex_peek(&t->in);
    return c >= '0' && c <= '9' ? c - '0' : -1;
}

static mr_status group_name(translator *t)
{
    mr_str name = mr_regex_read_until(&t->in, '>');
    bool valid = name.len > 0 && g_ascii_isalpha(name.ptr[0]);
    for (size_t i = 1; i < name.len; i++)
        valid = valid && g_ascii_isalnum(name.ptr[i]);
    if (!valid)
        return mr_regex_reject(&t->in, "a group name is a letter, then letters and digits, in <>");
    g_string_append_printf(t->out, "<%.*s>", MR_STR_ARG(name));
    return MR_OK;
}

static mr_status back_reference(translator *t, char first)
{
    g_string_append(t->out, t->in.flags & MR_REGEX_IGNORE_CASE ? "(?i:" : "(?:");
    if (first == 'k') {
        if (!mr_regex_accept(&t->in, '<'))
            return mr_regex_reject(&t->in, "\\k needs a group name in <>");
        g_string_append(t->out, "\\k");
        MR_TRY(group_name(t));
    } else {
        /* Further digits count only while they name a group that has begun. */
        int number = first - '0';
        while (peek_digit(t) >= 0 && number * 10 + peek_digit(t) <= t->groups)
            number = number * 10 + mr_regex_next(&t->in) - '0';
        g_string_append_printf(t->out, "\\g{%d}", number);
    }
    g_string_append_c(t->out, ')');
    return MR_OK;
}

/* Java can take a CRLF as two \R in a row, but never as two repetitions of one. */
static bool may_be_repeated(translator *t)
{
    UChar32 next = mr_regex_peek(&t->in);
    return next > 0 && next < 0x80 && strchr(t->lookbehinds ? "*+?{" : "*+?{)", next);
}

/* An escape that has no meaning inside a class. */
static mr_status structural_escape(translator *t, char letter, width *size)
{
    *size = (width){0, 0};
    switch (letter) {
    case 'A':
    case 'z':
        g_string_append_printf(t->out, "\\%c", letter);
        return MR_OK;
    case 'Z':
        g_string_append(t->out, mr_regex_line_end(t->in.flags & MR_REGEX_UNIX_LINES));
        return MR_OK;
    case 'b':
    case 'B':
        if (mr_str_starts_with(mr_str_between(t->in.at, t->in.end), MR_STR("{g}")))
            return mr_regex_reject(&t->in, "\\b{g} is not supported");
        mr_regex_write_word_boundary(t->out, letter == 'b', t->in.flags);
        return MR_OK;
    case 'G':
        t->result->has_callouts = true;
        g_string_append(t->out, "(?C1)");
        return MR_OK;
    case 'R':
        *size = (width){1, 2};
        g_string_append(t->out, may_be_repeated(t) ? "\\R" : "(?:\\r\\n|\\v)");
        return MR_OK;
    case 'X':
        *size = (width){1, UNBOUNDED};
        g_string_append(t->out, "\\X");
        return MR_OK;
    default:
        *size = (width){0, UNBOUNDED};
        return back_reference(t, letter);
    }
}

static mr_status escape(translator *t, width *size)
{
    if (t->in.at < t->in.end && *t->in.at && strchr("AzZbBGRXk123456789", *t->in.at)) {
        note_not_literal(t);
        return structural_escape(t, *t->in.at++, size);
    }
    UChar32 c;
    g_autoptr(USet) set = uset_openEmpty();
    MR_TRY(mr_regex_read_escape(&t->in, &c, set));
    if (c == MR_REGEX_END) {
        note_not_literal(t);
        mr_regex_write_set(t->out, set);
    } else {
        write_character(t, c);
    }
    return MR_OK;
}

/* Translates up to and over the `)`, after which the flags are `outer_flags` again. */
static mr_status group_body(translator *t, const char *opening, unsigned outer_flags, width *size)
{
    MR_TRY(mr_regex_descend(&t->in));
    g_string_append(t->out, opening);
    MR_TRY(alternatives(t, size));
    if (!mr_regex_accept(&t->in, ')'))
        return mr_regex_reject(&t->in, "a ( is not closed");
    g_string_append_c(t->out, ')');
    t->in.flags = outer_flags;
    t->in.depth--;
    return MR_OK;
}

/*
 * PCRE2 looks behind by fixed lengths only. For a range of lengths, mark the position, step back
 * by each length in turn and match forwards from there, to end at the mark.
 */
static mr_status lookbehind(translator *t, char sign)
{
    int mark = ++t->lookbehinds;
    if (mark >= MR_REGEX_MARKS)
        return mr_regex_reject(&t->in, "look-behinds are nested too deep");
    size_t start = t->out->len;
    width size;
    MR_TRY(group_body(t, "(?:", t->in.flags, &size));
    t->lookbehinds--;
    if (size.max - size.min > MAX_LOOKBEHIND_SPREAD || size.max > MAX_REPEAT)
        return mr_fail(t->in.err, MR_ERR_CONFIG,
                       "a look-behind's length may vary by at most %d: write {0,%d} in place of *",
                       MAX_LOOKBEHIND_SPREAD, MAX_LOOKBEHIND_SPREAD);

    g_autofree char *body = g_strdup(t->out->str + start);
    g_string_truncate(t->out, start);
    if (size.min == size.max && !t->repeats_anchor) {
        g_string_append_printf(t->out, "(?<%c%s)", sign, body);
        return MR_OK;
    }
    t->result->has_callouts = true;
    g_string_append_printf(t->out, "(?C%d)(?%c(?", 2 * mark, sign);
    for (int n = (int)size.min; n <= size.max && t->out->len <= MAX_TRANSLATION_BYTES; n++)
        g_string_append_printf(t->out, "|(?<=(?=%s(?C%d)).{%d})", body, 2 * mark + 1, n);
    g_string_append(t->out, "))");
    return MR_OK;
}

/* `(?i:x)`, or a bare `(?i)`, which lasts to the end of the enclosing group. */
static mr_status flag_group(translator *t, width *size)
{
    unsigned outer_flags = t->in.flags;
    t->in.flags |= mr_regex_read_flags(&t->in);
    if (mr_regex_accept(&t->in, '-'))
        t->in.flags &= ~mr_regex_read_flags(&t->in);
    if (mr_regex_accept(&t->in, ':'))
        return group_body(t, "(?:", outer_flags, size);
    if (!mr_regex_accept(&t->in, ')'))
        return mr_regex_reject(&t->in, "unknown flag or kind of group after (?");
    UChar32 next = mr_regex_peek(&t->in);
    if (next == '*' || next == '+' || next == '?')
        return mr_regex_reject(&t->in, "flags cannot be repeated");
    return MR_OK;
}

static mr_status group(translator *t, width *size)
{
    unsigned flags = t->in.flags;
    width unused;
    *size = (width){0, 0};
    if (!mr_regex_accept(&t->in, '?')) {
        t->groups++;
        return group_body(t, "(", flags, size);
    }
    if (mr_regex_accept(&t->in, '>'))
        return group_body(t, "(?>", flags, size);
    if (mr_regex_accept(&t->in, '='))
        return group_body(t, "(?=", flags, &unused);
    if (mr_regex_accept(&t->in, '!'))
        return group_body(t, "(?!", flags, &unused);
    if (!mr_regex_accept(&t->in, '<'))
        return flag_group(t, size);
    if (mr_regex_accept(&t->in, '='))
        return lookbehind(t, '=');
    if (mr_regex_accept(&t->in, '!'))
        return lookbehind(t, '!');
    t->groups++;
    g_string_append(t->out, "(?");
    MR_TRY(group_name(t));
    return group_body(t, "", flags, size);
}

static mr_status bracketed_class(translator *t)
{
    g_autoptr(USet) set = uset_openEmpty();
    MR_TRY(mr_regex_read_class(&t->in, set));
    mr_regex_write_set(t->out, set);
    return MR_OK;
}

static mr_status atom(translator *t, width *size)
{
    /* A count with nothing before it repeats the empty text. */
    *size = (width){0, 0};
    if (mr_regex_peek(&t->in) == '{')
        return MR_OK;

    UChar32 c = mr_regex_next(&t->in);
    if (c == '^' || c == '$' || c == '.' || c == '(' || c == '[')
        note_not_literal(t);
    if (c != '^' && c != '$')
        *size = (width){1, 1};
    switch (c) {
    case '(':
        return group(t, size);
    case '[':
        return bracketed_class(t);
    case '\\':
        return escape(t, size);
    case '*':
    case '+':
    case '?':
        return mr_fail(t->in.err, MR_ERR_CONFIG,
                       "nothing to repeat before %c; write \\%c to match it", c, c);
    case '^':
        g_string_append(t->out, mr_regex_line_start(t->in.flags));
        break;
    case '$':
        g_string_append(t->out, mr_regex_line_end(t->in.flags));
        break;
    case '.':
        g_string_append(t->out, mr_regex_any_character(t->in.flags));
        break;
    default:
        write_character(t, c);
    }
    return MR_OK;
}

/* Returns `otherwise` when there is no digit. */
static int64_t read_count(translator *t, int64_t otherwise)
{
    if (peek_digit(t) < 0)
        return otherwise;
    int64_t count = 0;
    while (peek_digit(t) >= 0) {
        count = count * 10 + mr_regex_next(&t->in) - '0';
        count = MIN(count, MAX_REPEAT + 1);
    }
    return count;
}

static mr_status read_counts(translator *t, width *times)
{
    times->min = read_count(t, -1);
    times->max = mr_regex_accept(&t->in, ',') ? read_count(t, UNBOUNDED) : times->min;
    if (times->min < 0 || times->max < times->min || !mr_regex_accept(&t->in, '}'))
        return mr_regex_reject(&t->in, "invalid repetition; write \\{ to match a brace");
    if (times->min > MAX_REPEAT || times->max == MAX_REPEAT + 1)
        return mr_fail(t->in.err, MR_ERR_CONFIG, "a repetition count is over %d", MAX_REPEAT);
    return MR_OK;
}

/* Applies a quantifier, if one follows, to the atom whose translation began at `start`. */
static mr_status quantifier(translator *t, size_t start, width *size)
{
    width times;
    if (mr_regex_accept(&t->in, '?'))
        times = (width){0, 1};
    else if (mr_regex_accept(&t->in, '*'))
        times = (width){0, UNBOUNDED};
    else if (mr_regex_accept(&t->in, '+'))
        times = (width){1, UNBOUNDED};
    else if (mr_regex_accept(&t->in, '{'))
        MR_TRY(read_counts(t, &times));
    else
        return MR_OK;

    note_not_literal(t);
    if (size->max == 0) { /* An anchor can be several items, or none. */
        t->repeats_anchor = true;
        g_string_insert(t->out, (gssize)start, "(?:");
        g_string_append_c(t->out, ')');
    }
    g_string_append_printf(t->out, "{%d,", (int)times.min);
    if (times.max != UNBOUNDED)
        g_string_append_printf(t->out, "%d", (int)times.max);
    g_string_append_c(t->out, '}');
    if (mr_regex_accept(&t->in, '?'))
        g_string_append_c(t->out, '?');
    else if (mr_regex_accept(&t->in, '+'))
        g_string_append_c(t->out, '+');
    *size = (width){size->min * times.min, size->max * times.max};
    return MR_OK;
}

static mr_status sequence(translator *t, width *size)
{
    *size = (width){0, 0};
    for (UChar32 c; (c = mr_regex_peek(&t->in)) != MR_REGEX_END && c != '|' && c != ')';) {
        size_t start = t->out->len;
        width item;
        MR_TRY(atom(t, &item));
        MR_TRY(quantifier(t, start, &item));
        if (t->out->len > MAX_TRANSLATION_BYTES)
            return mr_regex_reject(&t->in, "it is too large");
        *size = (width){MIN(size->min + item.min, UNBOUNDED), MIN(size->max + item.max, UNBOUNDED)};
    }
    return MR_OK;
}

static mr_status alternatives(translator *t, width *size)
{
    MR_TRY(sequence(t, size));
    while (mr_regex_accept(&t->in, '|')) {
        note_not_literal(t);
        g_string_append_c(t->out, '|');
        width other;
        MR_TRY(sequence(t, &other));
        *size = (width){MIN(size->min, other.min), MAX(size->max, other.max)};
    }
    return MR_OK;
}

mr_status mr_regex_translate(mr_str pattern, unsigned flags, mr_translation *result, mr_error *err)
{
    *result = (mr_translation){g_string_new(""), g_string_new("")};
    if (mr_utf8_valid_prefix(pattern) < pattern.len)
        return mr_fail(err, MR_ERR_CONFIG, "it is not UTF-8");
    g_autoptr(GString) source = mr_regex_expand_quotes(pattern, flags & MR_REGEX_LITERAL);
    translator t = {{source->str, source->str + source->len, flags, 0, err}, result, result->pcre};
    width size;
    MR_TRY(alternatives(&t, &size));
    if (t.in.at < t.in.end)
        return mr_regex_reject(&t.in, "a ) has no (");
    if (flags & MR_REGEX_WHOLE)
        g_string_append(g_string_prepend(t.out, "\\A(?:"), ")\\z");
    if (flags & MR_REGEX_WHOLE || size.max == 0)
        note_not_literal(&t);
    return MR_OK;
}

void mr_translation_clear(mr_translation *translation)
{
    g_string_free(translation->pcre, true);
    if (translation->literal)
        g_string_free(translation->literal, true);
}
