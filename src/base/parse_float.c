/* Reading a 32-bit float from text. */
#include <glib.h>
#include <math.h>

#include "base/charconv.h"
#include "millrace/text.h"

/* A leading plus, a name, or a magnitude that rounds to zero or infinity. */
static MR_NOINLINE bool read_rare_form(mr_str text, float *number)
{
    g_autofree char *copy = g_strndup(text.ptr, text.len);
    char *end;
    *number = (float)g_ascii_strtod(copy, &end);
    const char *body = copy + (*copy == '+' || *copy == '-');
    if (end == copy || end != copy + text.len)
        return false;
    return g_ascii_isalpha(*body)
               ? g_strv_contains((const char *[]){"NaN", "Infinity", "INF", NULL}, body)
               : !strpbrk(body, "xX");
}

/* Of the form -0.25, as an embedding's are. The quotient is within two steps of the true double, so
   it rounds to the true float unless it is that near to halfway between two. */
static bool read_short_fraction(mr_str text, float *number)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    const uint64_t halfway = 1 << 28;
    bool is_negative = text.len && *text.ptr == '-';
    const char *digits = text.ptr + is_negative;
    size_t places = text.len - is_negative - strlen("0.");
    if (places - 1 >= MR_COUNT(tens) - 1 || digits[0] != '0' || digits[1] != '.')
        return false;
    int64_t whole = 0;
    for (size_t i = 0; i < places; i++) {
        uint8_t digit = (uint8_t)(digits[2 + i] - '0');
        if (digit > 9)
            return false;
        whole = whole * 10 + digit;
    }
    double quotient = (double)whole / tens[places] * (1 - 2 * is_negative);
    uint64_t bits;
    memcpy(&bits, &quotient, sizeof bits);
    *number = (float)quotient;
    return bits % (2 * halfway) - (halfway - 2) > 4;
}

bool mr_text_to_float(mr_str text, float *number)
{
    return read_short_fraction(text, number) ||
           (mr_chars_to_float(text.ptr, text.ptr + text.len, number) && isfinite(*number)) ||
           read_rare_form(text, number);
}
