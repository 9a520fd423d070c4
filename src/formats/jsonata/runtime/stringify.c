/* Values as text, with numbers as JavaScript writes them. */
#include <math.h>

#include "base/charconv.h"
#include "formats/jsonata/runtime/values.h"
#include "millrace/json.h"

enum {
    SIGNIFICANT_DIGITS = 15, /* So that 0.1 + 0.2 reads 0.3. */
    WIDEST_PLAIN = 21,
    SMALLEST_PLAIN = -5,
};

jn_decimal jn_to_decimal(double number)
{
    jn_decimal decimal = {0};
    char text[MR_FORMAT_MAX];
    const char *end = mr_chars_from_double(text, text + sizeof text, fabs(number));
    const char *p = text;
    for (; p < end && *p != 'e'; p++) {
        if (*p != '.')
            decimal.digits[decimal.count++] = *p;
    }
    int64_t exponent = 0;
    if (p < end)
        mr_chars_to_int(p + 1 + (p[1] == '+'), end, &exponent);
    decimal.point = (int)exponent + 1;
    return decimal;
}

double jn_shift(double number, int places)
{
    if (places == 0 || !isfinite(number))
        return number;
    jn_decimal decimal = jn_to_decimal(number);
    char *p = decimal.digits + decimal.count;
    *p++ = 'e';
    int exponent = decimal.point - decimal.count + places;
    p = mr_chars_from_int(p, decimal.digits + sizeof decimal.digits, exponent);
    double shifted;
    if (!mr_chars_to_double(decimal.digits, p, &shifted))
        shifted = exponent > 0 ? INFINITY : 0;
    return copysign(shifted, number);
}

double jn_round(double number, int places)
{
    double shifted = jn_shift(number, places);
    return fabs(shifted) >= 0x1p53 ? number : jn_shift(nearbyint(shifted), -places);
}

static void write_number(jn_run *run, jn_writer *out, jn_value value)
{
    if (value->kind == MR_INT) {
        jn_write(run, out, jn_text(run, value));
        return;
    }
    double number = jn_finite(run, value);
    jn_decimal d = jn_to_decimal(number);
    if (d.count > SIGNIFICANT_DIGITS && d.count > d.point) {
        char text[MR_FORMAT_MAX];
        d = jn_to_decimal(
            g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.14e", number), NULL));
    }
    if (number < 0)
        jn_write_char(run, out, '-');
    bool plain = d.point >= SMALLEST_PLAIN && d.point <= WIDEST_PLAIN;
    int point = plain ? d.point : 1;
    for (int i = MIN(0, point - 1); i < MAX(d.count, point); i++) {
        if (i == point)
            jn_write_char(run, out, '.');
        jn_write_char(run, out, i >= 0 && i < d.count ? (uint32_t)d.digits[i] : '0');
    }
    if (!plain)
        jn_write(run, out, mr_arena_printf(run->arena, "e%+d", d.point - 1));
}

static void write_string(jn_run *run, jn_writer *out, mr_str text)
{
    mr_buf quoted = {0};
    mr_json_write_string(&quoted, text);
    mr_str copy = mr_arena_copy(run->arena, mr_buf_str(&quoted));
    mr_buf_free(&quoted); /* Before anything that can fail. */
    jn_write(run, out, copy);
}

/* An `indent` below 0 means compact. */
static void write_break(jn_run *run, jn_writer *out, int indent)
{
    for (int i = 0; i <= indent; i++)
        jn_write(run, out, i ? MR_STR("  ") : MR_STR("\n"));
}

static void write_value(jn_run *run, jn_writer *out, jn_value value, int indent);

static void write_container(jn_run *run, jn_writer *out, jn_value value, int indent)
{
    bool is_object = value->kind == MR_OBJECT;
    int inner = indent < 0 ? indent : indent + 1;
    jn_write_char(run, out, is_object ? '{' : '[');
    for (size_t i = 0; i < value->len; i++) {
        if (i > 0)
            jn_write_char(run, out, ',');
        write_break(run, out, inner);
        if (is_object) {
            write_string(run, out, mr_field_name(&value->members[i]));
            jn_write(run, out, indent < 0 ? MR_STR(":") : MR_STR(": "));
        }
        write_value(run, out, is_object ? value->members[i].value : &value->items[i], inner);
    }
    if (value->len)
        write_break(run, out, indent);
    jn_write_char(run, out, is_object ? '}' : ']');
}

static void write_value(jn_run *run, jn_writer *out, jn_value value, int indent)
{
    jn_spend(run, 1);
    if (jn_is(value, JN_ARRAY | JN_OBJECT))
        write_container(run, out, value, indent);
    else if (jn_is(value, JN_NUMBER))
        write_number(run, out, value);
    else if (jn_is(value, JN_STRING | JN_CALLABLE))
        write_string(run, out, jn_stringify(run, value, false));
    else
        jn_write(run, out, jn_is(value, JN_NULL) ? MR_STR("null") : jn_text(run, value));
}

mr_str jn_stringify(jn_run *run, jn_value value, bool pretty)
{
    if (jn_is(value, JN_NOTHING | JN_CALLABLE))
        return MR_STR("");
    if (value->kind == MR_STRING)
        return mr_value_slice(value);
    if (value->kind == MR_BYTES || value->kind == MR_INT)
        return jn_text(run, value);
    if (jn_is(value, JN_NUMBER) && !isfinite(jn_number(value)))
        jn_fail(run, "D3001", "an infinite or undefined number cannot be made a string");
    jn_writer out = {0};
    write_value(run, &out, value, pretty ? 0 : -1);
    return (mr_str){out.items, out.count};
}
