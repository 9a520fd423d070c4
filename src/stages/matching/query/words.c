/*
 * The word rules of UAX 29. Where those leave scripts without spaces to a dictionary, an ideograph
 * or a hiragana is a word, and so is a run of Thai, Lao, Khmer or Myanmar. So is an emoji.
 */
#include "stages/matching/query/words.h"

#include <stdatomic.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

#include "millrace/text.h"

enum {
    LONGEST_WORD = 255,
};

typedef uint16_t traits;

enum {
    LETTER = 1 << 0,
    HEBREW = 1 << 1,
    DIGIT = 1 << 2,
    KATAKANA = 1 << 3,
    CONNECTOR = 1 << 4, /* The underscore and its like. */
    MARK = 1 << 5,      /* Belongs to the character before it. */
    BETWEEN_LETTERS = 1 << 6,
    BETWEEN_DIGITS = 1 << 7,
    BETWEEN_HEBREW = 1 << 8,
    AFTER_HEBREW = 1 << 9,
    UNSPACED = 1 << 10,
    ALONE = 1 << 11,
    PICTURE = 1 << 12,
    FLAG_HALF = 1 << 13,
    KEYCAP_BASE = 1 << 14,
    KNOWN = 1 << 15,
    WORD_BODY = LETTER | DIGIT | KATAKANA,
    STARTS_WORD = WORD_BODY | CONNECTOR | UNSPACED | ALONE | PICTURE | FLAG_HALF | KEYCAP_BASE,
};

static traits look_up_traits(UChar32 c)
{
    static const traits by_word_break[] = {
        [U_WB_ALETTER] = LETTER,
        [U_WB_HEBREW_LETTER] = LETTER | HEBREW,
        [U_WB_NUMERIC] = DIGIT,
        [U_WB_KATAKANA] = KATAKANA,
        [U_WB_EXTENDNUMLET] = CONNECTOR,
        [U_WB_EXTEND] = MARK,
        [U_WB_FORMAT] = MARK,
        [U_WB_ZWJ] = MARK,
        [U_WB_MIDLETTER] = BETWEEN_LETTERS,
        [U_WB_MIDNUM] = BETWEEN_DIGITS,
        [U_WB_MIDNUMLET] = BETWEEN_LETTERS | BETWEEN_DIGITS,
        [U_WB_SINGLE_QUOTE] = BETWEEN_LETTERS | BETWEEN_DIGITS | AFTER_HEBREW,
        [U_WB_DOUBLE_QUOTE] = BETWEEN_HEBREW,
        [U_WB_REGIONAL_INDICATOR] = FLAG_HALF,
    };
    size_t word_break = (size_t)u_getIntPropertyValue(c, UCHAR_WORD_BREAK);
    traits found = word_break < MR_COUNT(by_word_break) ? by_word_break[word_break] : 0;
    int script = u_getIntPropertyValue(c, UCHAR_SCRIPT);
    if (script == USCRIPT_HAN || script == USCRIPT_HIRAGANA)
        found |= ALONE;
    if (u_getIntPropertyValue(c, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT)
        found |= UNSPACED;
    if (u_hasBinaryProperty(c, UCHAR_EXTENDED_PICTOGRAPHIC) ||
        u_hasBinaryProperty(c, UCHAR_EMOJI_MODIFIER))
        found |= PICTURE;
    if (c == '#' || c == '*')
        found |= KEYCAP_BASE;
    return found | KNOWN;
}

/* Filled as characters are met. Threads that race write the same value. */
static _Atomic traits known_traits[0x20000];

static MR_ALWAYS_INLINE traits traits_of(UChar32 c)
{
    if ((size_t)c >= MR_COUNT(known_traits))
        return look_up_traits(c);
    traits found = atomic_load_explicit(&known_traits[c], memory_order_relaxed);
    if (MR_UNLIKELY(!found)) {
        found = look_up_traits(c);
        atomic_store_explicit(&known_traits[c], found, memory_order_relaxed);
    }
    return found;
}

/* One character of a text. At the text's end, it has no traits. */
typedef struct {
    size_t start;
    size_t end;
    traits is;
} character;

static MR_ALWAYS_INLINE character character_at(mr_str text, size_t start)
{
    if (start >= text.len)
        return (character){start, start};
    size_t end = start;
    UChar32 c;
    U8_NEXT_UNSAFE(text.ptr, end, c);
    return (character){start, end, traits_of(c)};
}

/* The character after this one and its marks. */
static MR_ALWAYS_INLINE character after(mr_str text, character c)
{
    do
        c = character_at(text, c.end);
    while (c.is & MARK);
    return c;
}

static bool are_joined(traits left, traits right)
{
    if (left & (LETTER | DIGIT))
        return right & (LETTER | DIGIT | CONNECTOR);
    return right & (left & KATAKANA ? KATAKANA | CONNECTOR : WORD_BODY | CONNECTOR);
}

static bool are_bridged(traits left, traits middle, traits right)
{
    traits both = left & right;
    return (both & LETTER && middle & BETWEEN_LETTERS) ||
           (both & DIGIT && middle & BETWEEN_DIGITS) || (both & HEBREW && middle & BETWEEN_HEBREW);
}

/* Each of these gives the length of what starts the text, and whether that is a word. */

static bool measure_spaced(mr_str text, character first, size_t *length)
{
    traits last = first.is;
    traits seen = last;
    character next = after(text, first);
    for (;; next = after(text, next)) {
        if (are_joined(last, next.is)) {
            last = next.is;
            seen |= last;
            continue;
        }
        bool goes_on = next.is & (BETWEEN_LETTERS | BETWEEN_DIGITS | BETWEEN_HEBREW) &&
                       (are_bridged(last, next.is, after(text, next).is) ||
                        (last & HEBREW && next.is & AFTER_HEBREW));
        if (!goes_on)
            break;
        last = CONNECTOR;
    }
    *length = next.start;
    return seen & WORD_BODY;
}

static bool has_at(mr_str text, size_t at, mr_str part)
{
    return mr_str_starts_with((mr_str){text.ptr + at, text.len - at}, part);
}

static size_t measure_emoji(mr_str text, character c)
{
    for (;;) {
        bool joined = has_at(text, c.start, MR_STR("\u200D"));
        c = character_at(text, c.end);
        /* U+FE0E asks for a symbol in place of the emoji. */
        if (has_at(text, c.start, MR_STR("\uFE0E")) || !(c.is & (joined ? MARK | PICTURE : MARK)))
            return c.start;
    }
}

static bool measure(mr_str text, character first, size_t *length)
{
    if (first.is & (WORD_BODY | CONNECTOR))
        return measure_spaced(text, first, length);
    character next = after(text, first);
    bool is_word = true;
    if (first.is & UNSPACED) {
        while (next.is & UNSPACED)
            next = after(text, next);
    } else if (first.is & FLAG_HALF) {
        is_word = next.is & FLAG_HALF;
        next = is_word ? after(text, next) : next;
    } else if (first.is & KEYCAP_BASE) {
        is_word = memmem(text.ptr, next.start, "\u20E3", 3);
    } else if (first.is & PICTURE) {
        next.start = measure_emoji(text, first);
    }
    *length = is_word ? next.start : first.end;
    return is_word;
}

/* A prefix that holds more than the longest word, so that measuring never goes far. */
static mr_str horizon(mr_str text)
{
    size_t length = (size_t)4 * LONGEST_WORD;
    if (text.len <= length)
        return text;
    while (U8_IS_TRAIL(text.ptr[length]))
        length--;
    return (mr_str){text.ptr, length};
}

bool mr_next_word(mr_str *text, mr_str *word)
{
    mr_str rest = *text;
    bool is_word = false;
    while (rest.len && !is_word) {
        character first = character_at(rest, 0);
        size_t length = first.end;
        if (first.is & STARTS_WORD) {
            is_word = measure(horizon(rest), first, &length);
            if (is_word && length > LONGEST_WORD)
                is_word = measure(mr_utf16_prefix(rest, LONGEST_WORD), first, &length);
        }
        *word = (mr_str){rest.ptr, length};
        rest = (mr_str){rest.ptr + length, rest.len - length};
    }
    *text = rest;
    return is_word;
}
