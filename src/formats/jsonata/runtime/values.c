/* Scalars, text and arrays. */
#include "formats/jsonata/runtime/values.h"

#include <math.h>

#include "base/charconv.h"

const char *jn_type_name(jn_type type)
{
    static const char *const names[] = {"nothing", "null",  "boolean", "number",
                                        "string",  "array", "object",  "function"};
    return names[__builtin_ctz(type)];
}

const char *jn_describe(jn_run *run, jn_value value)
{
    const char *type = jn_type_name(jn_type_of(value));
    if (jn_is(value, JN_NOTHING | JN_NULL))
        return type;
    if (jn_is(value, JN_STRING))
        return mr_arena_printf(run->arena, "the string \"%s\"",
                               mr_text_excerpt(jn_text(run, value)).text)
            .ptr;
    if (jn_is(value, JN_BOOLEAN) || (jn_is(value, JN_NUMBER) && isfinite(jn_number(value))))
        return mr_arena_printf(run->arena, "the %s %s", type,
                               mr_text_excerpt(jn_stringify(run, value, false)).text)
            .ptr;
    return mr_arena_printf(run->arena, "%s %s", jn_is(value, JN_ARRAY | JN_OBJECT) ? "an" : "a",
                           type)
        .ptr;
}

double jn_number(jn_value number)
{
    if (!number)
        return NAN;
    if (number->kind != MR_FLOAT || !isfinite(number->real))
        return mr_value_as_double(number);
    /* The float 0.1 is written as 0.1, so that is its value. */
    char text[MR_FORMAT_MAX];
    double real = number->real;
    mr_chars_to_double(text, mr_chars_from_float(text, text + sizeof text, (float)real), &real);
    return real;
}

double jn_finite(jn_run *run, jn_value number)
{
    double real = jn_number(number);
    if (!isfinite(real))
        jn_fail(run, "D1001", "a number is infinite or undefined, as after a division by zero");
    return real;
}

jn_value jn_from_number(jn_run *run, double number)
{
    if (fabs(number) < 0x1p63 && (double)(int64_t)number == number)
        return mr_value_int(run->arena, (int64_t)number);
    return mr_value_double(run->arena, number);
}

jn_value jn_from_digits(jn_run *run, mr_str digits)
{
    int64_t integer;
    if (mr_chars_to_int(digits.ptr, digits.ptr + digits.len, &integer))
        return mr_value_int(run->arena, integer);
    jn_value number = mr_value_number(run->arena, digits);
    double real = jn_number(number);
    if (!isfinite(real))
        return NULL;
    bool is_json_integer = number->kind == MR_INT && digits.ptr[*digits.ptr == '-'] != '0';
    return is_json_integer ? number : jn_from_number(run, real);
}

mr_str jn_text(jn_run *run, jn_value string)
{
    if (!string)
        return MR_STR("");
    jn_spend(run, string->len / JN_BYTES_A_STEP);
    return mr_value_text(string, run->arena);
}

jn_value jn_from_text(jn_run *run, mr_str text)
{
    return mr_value_string(run->arena, text);
}

bool jn_truth(jn_run *run, jn_value value)
{
    switch (jn_type_of(value)) {
    case JN_BOOLEAN:
        return value->truth;
    case JN_NUMBER:
        return jn_finite(run, value) != 0;
    case JN_STRING:
    case JN_OBJECT:
        return value->len > 0;
    case JN_ARRAY:
        jn_spend(run, value->len);
        for (size_t i = 0; i < value->len; i++) {
            if (jn_truth(run, &value->items[i]))
                return true;
        }
        return false;
    default:
        return false;
    }
}

void jn_write(jn_run *run, jn_writer *out, mr_str text)
{
    if (text.len == 0)
        return;
    JN_RESERVE(run, out, text.len);
    memcpy(out->items + out->count, text.ptr, text.len);
    out->count += text.len;
}

void jn_write_char(jn_run *run, jn_writer *out, uint32_t code_point)
{
    char bytes[8];
    /* Pictures count on from a digit of the user's choice, which can lead out of Unicode. */
    int length = g_unichar_to_utf8(g_unichar_validate(code_point) ? code_point : 0xFFFD, bytes);
    jn_write(run, out, (mr_str){bytes, (size_t)length});
}

jn_value jn_written(jn_run *run, const jn_writer *out)
{
    return jn_from_text(run, (mr_str){out->items, out->count});
}

uint32_t jn_take_char(mr_str *text)
{
    uint32_t c = g_utf8_get_char(text->ptr);
    *text = jn_after(*text, (size_t)(g_utf8_next_char(text->ptr) - text->ptr));
    return c;
}

void jn_add(jn_run *run, jn_list *list, jn_value value)
{
    if (value)
        JN_PUSH(run, list, *value);
}

void jn_add_items(jn_run *run, jn_list *list, jn_value value)
{
    size_t count = jn_count(value);
    if (count == 0)
        return;
    JN_RESERVE(run, list, count);
    memcpy(list->items + list->count, jn_items(value), count * sizeof *list->items);
    list->count += count;
}

jn_value jn_from_list(jn_run *run, const jn_list *list, unsigned kind)
{
    return JN_NEW(run, mr_value, .kind = kind, .items = list->items, .len = list->count);
}

jn_value jn_with_kind(jn_run *run, jn_value array, unsigned kind)
{
    return JN_NEW(run, mr_value, .kind = kind, .items = array->items, .len = array->len);
}

jn_value jn_append(jn_run *run, jn_value a, jn_value b)
{
    if (!a || !b)
        return a ? a : b;
    if (jn_is(a, JN_ARRAY) && a->kind != MR_ARRAY)
        a = jn_with_kind(run, a, MR_ARRAY);
    size_t before = mr_arena_size(run->arena);
    jn_value joined = mr_array_append(run->arena, a, jn_items(b), jn_count(b));
    jn_spend(run, jn_count(b) + (mr_arena_size(run->arena) - before) / JN_BYTES_A_STEP);
    return joined;
}
