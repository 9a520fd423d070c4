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

bool mr_text_to_float(mr_str text, float *number)
{
    return (mr_chars_to_float(text.ptr, text.ptr + text.len, number) && isfinite(*number)) ||
           read_rare_form(text, number);
}
