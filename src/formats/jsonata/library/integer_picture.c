/* Integers as digits, letters and Roman numerals, written and read. */
#include <unicode/uchar.h>

#include "formats/jsonata/library/pictures.h"

static const struct {
    int value;
    const char *letters;
} numerals[] = {{1000, "m"}, {900, "cm"}, {500, "d"}, {400, "cd"}, {100, "c"},
                {90, "xc"},  {50, "l"},   {40, "xl"}, {10, "x"},   {9, "ix"},
                {5, "v"},    {4, "iv"},   {1, "i"}};

long double jn_exact_whole(jn_run *run, jn_value number)
{
    double real = jn_finite(run, number);
    return number->kind == MR_INT && fabs(real) <= 0x1p63 ? (long double)mr_value_as_int(number)
                                                          : floorl(real);
}

static void read_digit_pattern(jn_run *run, mr_str text, jn_integer_picture *picture)
{
    for (const char *end = text.ptr + text.len; end > text.ptr;) {
        mr_str character = mr_str_between(g_utf8_prev_char(end), end);
        end = character.ptr;
        uint32_t c = g_utf8_get_char(end);
        if (u_isdigit((UChar32)c)) {
            uint32_t zero = c - (uint32_t)u_charDigitValue((UChar32)c);
            if (picture->mandatory++ && zero != picture->zero)
                jn_fail(run, "D3131", "the digits of a picture must be of one family");
            picture->zero = zero;
        } else if (c == '#') {
            picture->optional++;
        } else {
            JN_PUSH(run, &picture->separators,
                    (jn_separator){picture->mandatory + picture->optional, character});
        }
    }
    if (!picture->mandatory)
        jn_fail(run, "D3130", "the numbering '%s' is not supported", mr_text_excerpt(text).text);
}

jn_integer_picture jn_read_integer_picture(jn_run *run, mr_str text)
{
    static const struct {
        const char *text;
        jn_numbering numbering;
        jn_letter_case letter_case;
    } named[] = {{"A", JN_LETTERS, JN_UPPER_CASE}, {"a", JN_LETTERS, JN_LOWER_CASE},
                 {"I", JN_ROMAN, JN_UPPER_CASE},   {"i", JN_ROMAN, JN_LOWER_CASE},
                 {"W", JN_WORDS, JN_UPPER_CASE},   {"w", JN_WORDS, JN_LOWER_CASE},
                 {"Ww", JN_WORDS, JN_TITLE_CASE}};
    jn_integer_picture picture = {0};
    const char *semicolon = memrchr(text.ptr, ';', text.len);
    if (semicolon) {
        picture.ordinal = semicolon + 1 < text.ptr + text.len && semicolon[1] == 'o';
        text = mr_str_between(text.ptr, semicolon);
    }
    for (size_t i = 0; i < MR_COUNT(named); i++) {
        if (mr_str_equal(text, mr_str_from(named[i].text)))
            return (jn_integer_picture){named[i].numbering, named[i].letter_case, picture.ordinal};
    }
    read_digit_pattern(run, text, &picture);
    return picture;
}

/* Writing */

static bool is_regular(const jn_separators *separators)
{
    for (size_t i = 0; i < separators->count; i++) {
        if (separators->items[i].position != (i + 1) * separators->items[0].position ||
            !mr_str_equal(separators->items[i].mark, separators->items[0].mark))
            return false;
    }
    return separators->count && separators->items[0].position;
}

void jn_write_digits(jn_run *run, jn_writer *out, mr_str digits, size_t width, uint32_t zero,
                     const jn_separators *separators)
{
    bool regular = is_regular(separators);
    size_t next = separators->count;
    for (size_t left = MAX(width, digits.len); left-- > 0;) {
        uint32_t digit = left < digits.len ? (uint32_t)digits.ptr[digits.len - 1 - left] - '0' : 0;
        jn_write_char(run, out, zero + digit);
        while (!regular && next > 0 && separators->items[next - 1].position > left)
            next--;
        if (regular ? left && left % separators->items[0].position == 0
                    : next > 0 && separators->items[next - 1].position == left)
            jn_write(run, out, separators->items[regular ? 0 : next - 1].mark);
    }
}

static void write_decimal(jn_run *run, jn_writer *out, long double number,
                          const jn_integer_picture *picture)
{
    char small[MR_FORMAT_MAX];
    mr_str digits = number < 0x1p63 ? (mr_str){small, mr_format_int(small, (int64_t)number)}
                                    : mr_arena_printf(run->arena, "%.0Lf", number);
    jn_write_digits(run, out, digits, picture->mandatory, picture->zero, &picture->separators);
    if (!picture->ordinal)
        return;
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    int last_two = (int)fmodl(number, 100);
    bool is_usual = last_two % 10 > 3 || last_two / 10 == 1;
    jn_write(run, out, mr_str_from(suffixes[is_usual ? 0 : last_two % 10]));
}

static void write_letters(jn_run *run, jn_writer *out, long double number)
{
    if (number < 1)
        return;
    write_letters(run, out, floorl((number - 1) / 26));
    jn_write_char(run, out, 'a' + (uint32_t)fmodl(number - 1, 26));
}

static void write_roman(jn_run *run, jn_writer *out, long double number)
{
    for (size_t i = 0; i < MR_COUNT(numerals); i++) {
        while (number >= numerals[i].value) {
            jn_spend(run, 1);
            jn_write(run, out, mr_str_from(numerals[i].letters));
            number -= numerals[i].value;
        }
    }
}

void jn_set_case(char *text, size_t length, jn_letter_case letter_case)
{
    for (size_t i = 0; i < length && letter_case != JN_LOWER_CASE; i++) {
        bool starts_word = (i == 0 || !g_ascii_isalpha(text[i - 1])) &&
                           !mr_str_starts_with((mr_str){text + i, length - i}, MR_STR("and "));
        if (letter_case == JN_UPPER_CASE || starts_word)
            text[i] = g_ascii_toupper(text[i]);
    }
}

void jn_write_integer(jn_run *run, jn_writer *out, long double number,
                      const jn_integer_picture *picture)
{
    if (number < 0)
        jn_write_char(run, out, '-');
    number = fabsl(number);
    size_t start = out->count;
    if (picture->numbering == JN_DIGITS)
        write_decimal(run, out, number, picture);
    else if (picture->numbering == JN_LETTERS)
        write_letters(run, out, number);
    else if (picture->numbering == JN_ROMAN)
        write_roman(run, out, number);
    else
        jn_write_words(run, out, (double)number, picture->ordinal);
    if (out->count > start)
        jn_set_case(out->items + start, out->count - start, picture->letter_case);
}

/* Reading */

static bool skip_separator(jn_run *run, mr_str *text, const jn_separators *separators)
{
    jn_spend(run, separators->count);
    for (size_t i = 0; i < separators->count; i++) {
        if (mr_str_starts_with(*text, separators->items[i].mark)) {
            *text = jn_after(*text, separators->items[i].mark.len);
            return true;
        }
    }
    return false;
}

static bool read_decimal(jn_run *run, mr_str text, const jn_integer_picture *picture,
                         long double *number)
{
    if (picture->ordinal) {
        if (text.len < 2 || !g_ascii_isalpha(text.ptr[text.len - 1]) ||
            !g_ascii_isalpha(text.ptr[text.len - 2]))
            return false;
        text.len -= 2;
    }
    bool has_digits = false;
    while (text.len) {
        if (has_digits && skip_separator(run, &text, &picture->separators))
            continue;
        uint32_t digit = jn_take_char(&text) - picture->zero;
        if (digit > 9)
            return false;
        *number = *number * 10 + digit;
        has_digits = true;
    }
    return has_digits;
}

static bool read_letters(mr_str text, long double *number)
{
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isalpha(text.ptr[i]))
            return false;
        *number = *number * 26 + (g_ascii_tolower(text.ptr[i]) - 'a' + 1);
    }
    return true;
}

static bool read_roman(mr_str text, long double *number)
{
    for (size_t i = 0; i < MR_COUNT(numerals); i++) {
        mr_str letters = mr_str_from(numerals[i].letters);
        while (text.len >= letters.len &&
               mr_str_equal_nocase((mr_str){text.ptr, letters.len}, letters)) {
            *number += numerals[i].value;
            text = jn_after(text, letters.len);
        }
    }
    return text.len == 0;
}

bool jn_read_integer(jn_run *run, mr_str text, const jn_integer_picture *picture,
                     long double *number)
{
    jn_spend(run, text.len);
    *number = 0;
    switch (picture->numbering) {
    case JN_DIGITS:
        return read_decimal(run, text, picture, number);
    case JN_LETTERS:
        return read_letters(text, number);
    case JN_ROMAN:
        return read_roman(text, number);
    default:
        return jn_read_words(text, number);
    }
}
