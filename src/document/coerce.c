/* Reading a value as another type, by Lucille's rules. */
#include <glib.h>
#include <math.h>

#include "base/charconv.h"
#include "document/value.h"
#include "millrace/text.h"

/* 0 when the text is not a number. */
static double parse_double(mr_str text)
{
    double number;
    if (mr_chars_to_double(text.ptr, text.ptr + text.len, &number))
        return number;
    /* The rare forms: a leading plus, or a magnitude that rounds to zero or infinity. */
    g_autofree char *copy = g_strndup(text.ptr, text.len);
    char *end;
    number = g_ascii_strtod(copy, &end);
    return end == copy + text.len && !strpbrk(copy, "xX") ? number : 0;
}

double mr_value_as_double(const mr_value *value)
{
    if (!value)
        return 0;
    if (value->has_digits || value->kind == MR_STRING)
        return parse_double(mr_text_trim(mr_value_slice(value)));
    switch (value->kind) {
    case MR_BOOL:
        return value->truth;
    case MR_INT:
        return (double)value->integer;
    case MR_FLOAT:
    case MR_DOUBLE:
        return value->real;
    default:
        return 0;
    }
}

float mr_value_as_float(const mr_value *value)
{
    float number = 0;
    /* Going through a double would round twice. */
    if (value && value->has_digits)
        mr_text_to_float(mr_value_slice(value), &number);
    else if (value && value->kind >= MR_INT && value->kind <= MR_DOUBLE)
        number = (float)mr_value_as_double(value);
    /* The integer -0 is plain 0. */
    return number == 0 && value && value->kind == MR_INT ? 0 : number;
}

static int64_t saturate(double number)
{
    if (isnan(number))
        return 0;
    if (fabs(number) >= 0x1p63)
        return number > 0 ? INT64_MAX : INT64_MIN;
    return (int64_t)number;
}

int64_t mr_value_as_int(const mr_value *value)
{
    if (value && (value->has_digits || value->kind == MR_STRING)) {
        mr_str text = mr_text_trim(mr_value_slice(value));
        int64_t number;
        if (mr_chars_to_int(text.ptr, text.ptr + text.len, &number))
            return number;
    } else if (value && value->kind == MR_INT) {
        return value->integer;
    }
    return saturate(mr_value_as_double(value));
}

bool mr_value_as_bool(const mr_value *value)
{
    if (value && value->kind == MR_STRING)
        return mr_str_equal(mr_text_trim(mr_value_slice(value)), MR_STR("true"));
    return value && (value->kind == MR_BOOL || value->kind == MR_INT) &&
           mr_value_as_int(value) != 0;
}

mr_str mr_value_as_bytes(const mr_value *value, mr_arena *arena)
{
    mr_str bytes = MR_STR_NONE;
    if (value && value->kind == MR_BYTES)
        bytes = mr_value_slice(value);
    else if (value && value->kind == MR_STRING)
        mr_base64_decode(arena, mr_value_slice(value), &bytes);
    return bytes;
}

size_t mr_value_format_number(char *out, const mr_value *number)
{
    if (number->kind == MR_INT)
        return mr_format_int(out, number->integer);
    if (number->kind == MR_FLOAT)
        return mr_format_float(out, (float)number->real);
    return mr_format_double(out, mr_value_as_double(number));
}

static mr_str base64_text(const mr_value *bytes, mr_arena *arena)
{
    mr_buf encoded = {0};
    mr_base64_append(&encoded, mr_value_slice(bytes));
    mr_str text = mr_arena_copy(arena, mr_buf_str(&encoded));
    mr_buf_free(&encoded);
    return text;
}

static MR_NOINLINE mr_str converted_text(const mr_value *value, mr_arena *arena)
{
    switch (value->kind) {
    case MR_NULL:
        return MR_STR_NONE;
    case MR_BOOL:
        return value->truth ? MR_STR("true") : MR_STR("false");
    case MR_BYTES:
        return base64_text(value, arena);
    case MR_ARRAY:
    case MR_OBJECT:
        return MR_STR("");
    default:
        break;
    }
    if (value->kind == MR_INT && value->has_digits)
        return mr_value_slice(value);
    char *out = mr_arena_alloc(arena, MR_FORMAT_MAX);
    return (mr_str){out, mr_value_format_number(out, value)};
}

mr_str mr_value_text(const mr_value *value, mr_arena *arena)
{
    if (!value)
        return MR_STR_NONE;
    return MR_LIKELY(value->kind == MR_STRING) ? mr_value_slice(value)
                                               : converted_text(value, arena);
}
