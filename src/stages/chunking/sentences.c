/*
 * A scan stops at each character that could end a sentence, and the words on either side decide.
 * No rule looks further than a word, so time is linear in the text.
 */
#include "stages/chunking/sentences.h"

#include <unicode/uchar.h>

#include "millrace/simd.h"
#include "stages/chunking/lexicon.h"
#include "stages/chunking/spaces.h"

enum {
    WORD_REACH = 24,          /* Bytes. No abbreviation is longer. */
    LONGEST_ABBREVIATION = 4, /* Of those that the lexicon lacks. */
    LONGEST_ITEM_NUMBER = 3,
};

/* The "2." or "• b)" that starts an item of a list. */
typedef struct {
    const char *end; /* NULL when there is none. */
    uint32_t bullet;
    int ordinal; /* Letters count from 1000. */
    mr_str punctuation;
} list_marker;

typedef struct {
    const char *start;
    const char *end; /* Of the whole text. */
    list_marker marker;
    const char *resume; /* A rule has judged everything before this. */
} sentence;

static bool is_spaced_stop(uint32_t c)
{
    return c == '.' || c == '!' || c == '?' || c == U'…' || c == U'‼' || c == U'⁇' || c == U'؟' ||
           c == U'۔' || c == U'։' || c == U'।' || c == U'॥' || c == U'።';
}

/* These need no space after them. */
static bool is_wide_stop(uint32_t c)
{
    return c == U'。' || c == U'！' || c == U'？' || c == U'．' || c == U'｡';
}

static bool is_closer(uint32_t c)
{
    if (c < 0x80)
        return c == '"' || c == '\'' || c == ')' || c == ']' || c == '*' || c == '_';
    return U_GET_GC_MASK((UChar32)c) & (U_GC_PE_MASK | U_GC_PF_MASK);
}

static bool is_opener(uint32_t c)
{
    if (c < 0x80)
        return c == '"' || c == '\'' || c == '(' || c == '[' || c == '*' || c == '_';
    return U_GET_GC_MASK((UChar32)c) & (U_GC_PS_MASK | U_GC_PI_MASK);
}

static bool is_lower(uint32_t c)
{
    return c < 0x80 ? g_ascii_islower(c) : u_islower((UChar32)c);
}

static bool is_digit(uint32_t c)
{
    return c < 0x80 ? g_ascii_isdigit(c) : u_isdigit((UChar32)c);
}

static bool is_alphanumeric(uint32_t c)
{
    return c < 0x80 ? g_ascii_isalnum(c) : u_isalnum((UChar32)c);
}

static bool is_bullet(uint32_t c)
{
    return c == '-' || c == '*' || c == '+' || c == U'•' || c == U'⁃' || c == U'‣' || c == U'◦';
}

/* Lists */

static list_marker read_marker(const char *p, const char *end)
{
    list_marker marker = {0};
    if (is_bullet(mr_char_at(p, end))) {
        marker.bullet = mr_char_at(p, end);
        p = mr_char_next(p);
        p += mr_char_at(p, end) == ' ';
    }
    const char *label = p;
    for (; p < end && p - label < LONGEST_ITEM_NUMBER && g_ascii_isdigit(*p); p++)
        marker.ordinal = marker.ordinal * 10 + (*p - '0');
    if (p == label && p < end && g_ascii_islower(*p))
        marker.ordinal = 1000 + *p++;
    if (p == label)
        return marker;
    const char *punctuation = p;
    p += mr_char_at(p, end) == '.';
    p += mr_char_at(p, end) == ')';
    marker.punctuation = mr_str_between(punctuation, p);
    marker.end = p > punctuation && p < end && (*p == ' ' || *p == '\t') ? p : NULL;
    return marker;
}

/* The letters, digits and inner full stops that end at `p`. */
static mr_str word_before(const sentence *s, const char *p)
{
    const char *start = p;
    while (start > s->start && p - start < WORD_REACH) {
        const char *previous = mr_char_previous(start);
        bool inside = *previous == '.' || (*previous == '\'' && start < p);
        if (!inside && !is_alphanumeric(mr_char_at(previous, p)))
            break;
        start = previous;
    }
    while (start < p && (*start == '.' || *start == '\''))
        start++;
    return mr_str_between(start, p);
}

/* In a sentence that starts with "1)", where the "2)" starts whose punctuation is at `p`. */
static const char *next_item(const sentence *s, const char *p)
{
    const char *start = word_before(s, p).ptr;
    if (s->marker.bullet && start > s->marker.end + 1)
        start = mr_char_previous(start - (start[-1] == ' '));
    if (start <= s->marker.end + 1 || (uint8_t)start[-1] > ' ')
        return NULL;
    list_marker next = read_marker(start, s->end);
    bool follows = next.end && next.ordinal == s->marker.ordinal + 1 &&
                   next.bullet == s->marker.bullet &&
                   mr_str_equal(next.punctuation, s->marker.punctuation);
    return follows && !(mr_word_roles(word_before(s, start - 1)) & MR_WORD_NUMBERS) ? start : NULL;
}

/* A hard-wrapped line goes on; a blank line or an item of a list does not. */
static const char *end_at_line_break(sentence *s, const char *p)
{
    const char *next = s->resume = mr_skip_spaces(p, s->end);
    if (mr_find_line_gap(mr_str_between(p, next), 2).ptr)
        return p;
    list_marker marker = read_marker(next, s->end);
    if (marker.bullet)
        return marker.end || mr_char_at(mr_char_next(next), s->end) == ' ' ? p : NULL;
    bool after_colon = mr_char_at(p - 1, p) == ':';
    return marker.end && (after_colon || s->marker.end || marker.ordinal == 1) ? p : NULL;
}

/* Stops */

/* "J", "U.S", "a.m" or "Ph.D". */
static bool is_initials(mr_str word)
{
    const char *end = word.ptr + word.len;
    int letters = 0;
    bool dotted = false;
    for (const char *p = word.ptr; p < end; p = mr_char_next(p)) {
        dotted |= *p == '.';
        letters = *p == '.' ? 0 : letters + 1;
        uint32_t c = mr_char_at(p, end);
        if (letters > 2 || (c != '.' && !is_lower(c) && !u_isupper((UChar32)c)))
            return false;
    }
    return dotted || letters == 1;
}

static bool starts_sentence(const char *p, const char *end)
{
    const char *after = p;
    while (after < end && after - p < WORD_REACH && g_ascii_isalpha(*after))
        after++;
    uint32_t following = mr_char_at(after, end);
    return after > p && g_ascii_isupper(*p) && following != '.' && !is_alphanumeric(following) &&
           mr_word_roles(mr_str_between(p, after)) & MR_WORD_STARTS;
}

/* Judges a lone full stop at `stop`, given the first letter after it. */
static bool full_stop_ends(const sentence *s, const char *stop, const char *next)
{
    mr_str word = word_before(s, stop);
    unsigned roles = mr_word_roles(word);
    uint32_t c = mr_char_at(next, s->end);
    if (roles & MR_WORD_LEADS || (roles & MR_WORD_NUMBERS && is_digit(c)))
        return false;
    if (roles & MR_WORD_ABBREVIATES || is_initials(word))
        return starts_sentence(next, s->end);
    /* A small letter suggests an unknown abbreviation, unless the writer uses no capitals. */
    return !is_lower(c) || g_utf8_strlen(word.ptr, (gssize)word.len) > LONGEST_ABBREVIATION ||
           is_lower(mr_char_at(s->start, s->end));
}

typedef struct {
    const char *end;
    size_t dots; /* An ellipsis counts as three. */
    size_t others;
    bool wide;
    bool closed; /* By a quotation mark or a bracket. */
} stop_run;

/* Past a footnote's "[12]", if one is at `p`. */
static const char *skip_footnote(const char *p, const char *end)
{
    if (p == end || *p != '[')
        return p;
    const char *close = p + 1;
    while (close < end && g_ascii_isdigit(*close))
        close++;
    return close > p + 1 && close < end && *close == ']' ? close + 1 : p;
}

static stop_run read_stops(const char *p, const char *end)
{
    stop_run run = {0};
    for (uint32_t c; c = mr_char_at(p, end), is_spaced_stop(c) || is_wide_stop(c);) {
        run.dots += c == '.' ? 1 : c == U'…' ? 3 : 0;
        run.others += c != '.' && c != U'…';
        run.wide |= is_wide_stop(c);
        p = mr_char_next(p);
        /* The dots of ". . ." belong together, but not those of ". .NET" or ". ./run". */
        if (c == '.' && end - p > 1 && p[0] == ' ' && p[1] == '.') {
            uint32_t after = mr_char_at(p + 2, end);
            p += after != '/' && !is_alphanumeric(after);
        }
    }
    for (; is_closer(mr_char_at(p, end)); run.closed = true)
        p = mr_char_next(p);
    while ((run.end = skip_footnote(p, end)) != p)
        p = run.end;
    return run;
}

static bool wide_stop_ends(const sentence *s, const char *stop, stop_run run)
{
    uint32_t c = mr_char_at(run.end, s->end);
    bool is_decimal = mr_char_at(stop, s->end) == U'．' && is_digit(c);
    bool is_quoted = run.closed && (c == U'と' || c == U'っ'); /* 「…。」と言った */
    return !is_decimal && !is_quoted && c != U'、' && c != U'，';
}

static const char *end_at_stop(sentence *s, const char *stop)
{
    stop_run run = read_stops(stop, s->end);
    s->resume = run.end;
    if (run.wide)
        return wide_stop_ends(s, stop, run) ? run.end : NULL;
    const char *next = mr_skip_spaces(run.end, s->end);
    uint32_t c = mr_char_at(next, s->end);
    if (next == run.end) {
        bool is_cjk = c >= 0x3040 && u_hasBinaryProperty((UChar32)c, UCHAR_IDEOGRAPHIC);
        return is_cjk && run.others && !run.closed ? run.end : NULL;
    }
    if (c == ',' || c == ';' || c == ':')
        return NULL;
    while (is_opener(mr_char_at(next, s->end)))
        next = mr_char_next(next);

    bool ends = !is_lower(mr_char_at(next, s->end));
    if (run.dots == 1 && !run.others && !run.closed)
        ends = full_stop_ends(s, stop, next);
    else if (run.dots == 3 && !run.others && !run.closed) /* A pause; "I" always has a capital. */
        ends = starts_sentence(next, s->end) &&
               (*next != 'I' || is_alphanumeric(mr_char_at(next + 1, s->end)));
    return ends ? run.end : NULL;
}

/* Where the sentence ends if it does so by the character at `p`, or NULL. */
static const char *end_at(sentence *s, const char *p)
{
    uint32_t c = mr_char_at(p, s->end);
    if (s->marker.end && (c == '.' || c == ')')) {
        const char *item = next_item(s, p);
        if (item)
            return item;
    }
    if (is_spaced_stop(c) || is_wide_stop(c))
        return end_at_stop(s, p);
    return mr_char_breaks_line(c) ? end_at_line_break(s, p) : NULL;
}

/* The ASCII characters that matter, and the first bytes of the ranges that hold the others. */
static MR_ALWAYS_INLINE uint32_t candidates(mr_block block)
{
    uint32_t found = MR_BLOCK_WHERE(block, bytes,
                                    (bytes == '.') | (bytes == '!') | (bytes == '?') |
                                        (bytes == ')') | ((mr_lanes)(bytes - '\n') < 4));
    if (mr_block_non_ascii(block))
        found |= MR_BLOCK_WHERE(
            block, bytes, (bytes == 0xC2) | ((mr_lanes)(bytes - 0xD6) < 14) | (bytes == 0xEF));
    return found;
}

static const char *find_end(sentence *s)
{
    for (const char *p = s->resume; p < s->end; p += MR_BLOCK_SIZE) {
        for (uint32_t found = candidates(mr_block_load(p, s->end)); found; found &= found - 1) {
            const char *at = p + mr_mask_first(found);
            const char *end = at < s->resume ? NULL : end_at(s, at);
            if (end)
                return end;
        }
    }
    return s->end;
}

mr_str mr_take_sentence(mr_str *rest)
{
    sentence s = {.end = rest->ptr + rest->len};
    s.start = mr_skip_spaces(rest->ptr, s.end);
    s.marker = read_marker(s.start, s.end);
    s.resume = s.marker.end ? s.marker.end : s.start;
    const char *end = find_end(&s);
    *rest = mr_str_between(end, s.end);
    return mr_strip_spaces(mr_str_between(s.start, end));
}
