/* Reading config text as booleans, numbers, durations and sizes. */
#include "config/convert.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "millrace/text.h"

#define DIGITS "0123456789"

/* One of a unit is `times / per` of the base unit. */
typedef struct {
    const char *names[8];
    long double times;
    long double per;
} unit;

static const unit no_units[] = {{{""}, 1, 1}, {{NULL}}};

static const unit time_units[] = {
    {{"ns", "nano", "nanos", "nanosecond", "nanoseconds"}, 1, 1e6},
    {{"us", "micro", "micros", "microsecond", "microseconds"}, 1, 1e3},
    {{"", "ms", "milli", "millis", "millisecond", "milliseconds"}, 1, 1},
    {{"s", "second", "seconds"}, 1e3, 1},
    {{"m", "minute", "minutes"}, 60e3, 1},
    {{"h", "hour", "hours"}, 3600e3, 1},
    {{"d", "day", "days"}, 86400e3, 1},
    {{NULL}},
};

static const unit size_units[] = {
    {{"", "B", "b", "byte", "bytes"}, 1, 1},
    {{"kB", "KB", "kilobyte", "kilobytes"}, 1e3, 1},
    {{"MB", "megabyte", "megabytes"}, 1e6, 1},
    {{"GB", "gigabyte", "gigabytes"}, 1e9, 1},
    {{"TB", "terabyte", "terabytes"}, 1e12, 1},
    {{"PB", "petabyte", "petabytes"}, 1e15, 1},
    {{"EB", "exabyte", "exabytes"}, 1e18, 1},
    {{"ZB", "zettabyte", "zettabytes"}, 1e21L, 1},
    {{"YB", "yottabyte", "yottabytes"}, 1e24L, 1},
    {{"K", "k", "Ki", "KiB", "kibibyte", "kibibytes"}, 0x1p10, 1},
    {{"M", "m", "Mi", "MiB", "mebibyte", "mebibytes"}, 0x1p20, 1},
    {{"G", "g", "Gi", "GiB", "gibibyte", "gibibytes"}, 0x1p30, 1},
    {{"T", "t", "Ti", "TiB", "tebibyte", "tebibytes"}, 0x1p40, 1},
    {{"P", "p", "Pi", "PiB", "pebibyte", "pebibytes"}, 0x1p50, 1},
    {{"E", "e", "Ei", "EiB", "exbibyte", "exbibytes"}, 0x1p60, 1},
    {{"Z", "z", "Zi", "ZiB", "zebibyte", "zebibytes"}, 0x1p70, 1},
    {{"Y", "y", "Yi", "YiB", "yobibyte", "yobibytes"}, 0x1p80, 1},
    {{NULL}},
};

static const char *skip_exponent(const char *at)
{
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    return g_ascii_isdigit(*digits) ? digits + strspn(digits, DIGITS) : at;
}

size_t mr_json_number_length(const char *text)
{
    const char *at = text + (*text == '-');
    if (!g_ascii_isdigit(*at))
        return 0;
    at += *at == '0' ? 1 : strspn(at, DIGITS);
    if (*at == '.' && g_ascii_isdigit(at[1]))
        at += 1 + strspn(at + 1, DIGITS);
    return (size_t)(skip_exponent(at) - text);
}

bool mr_convert_bool(mr_str text, bool *truth)
{
    static const char *const names[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        if (mr_str_equal_nocase(mr_text_trim(text), mr_str_from(names[i]))) {
            *truth = i % 2;
            return true;
        }
    }
    return false;
}

/* Splits text into a decimal number, as people write them (`+5`, `.5`, `007`), and the rest. */
static bool split_amount(mr_str text, mr_str *amount, mr_str *rest)
{
    text = mr_text_trim(text);
    const char *at = text.ptr + (*text.ptr == '+' || *text.ptr == '-');
    if (!g_ascii_isdigit(at[*at == '.']))
        return false;
    at += strspn(at, DIGITS);
    if (*at == '.')
        at += 1 + strspn(at + 1, DIGITS);
    *amount = mr_str_between(text.ptr, skip_exponent(at));
    *rest = mr_text_trim((mr_str){text.ptr + amount->len, text.len - amount->len});
    return true;
}

/* A long double holds every 64-bit integer exactly. */
static bool read_quantity(mr_str text, const unit *units, long double *quantity)
{
    mr_str amount;
    mr_str name;
    if (!split_amount(text, &amount, &name))
        return false;
    for (; units->names[0]; units++) {
        for (const char *const *known = units->names; *known; known++) {
            if (mr_str_equal(name, mr_str_from(*known))) {
                *quantity = strtold(amount.ptr, NULL) * units->times / units->per;
                return *quantity >= -0x1p63L && *quantity < 0x1p63L;
            }
        }
    }
    return false;
}

bool mr_convert_int(mr_str text, int64_t *number)
{
    long double quantity = 0;
    if (!read_quantity(text, no_units, &quantity) || quantity != truncl(quantity))
        return false;
    *number = (int64_t)quantity;
    return true;
}

bool mr_convert_number(mr_str text, double *number)
{
    mr_str amount;
    mr_str rest;
    if (!split_amount(text, &amount, &rest) || rest.len)
        return false;
    *number = g_ascii_strtod(amount.ptr, NULL);
    return isfinite(*number);
}

static bool read_whole_units(mr_str text, const unit *units, int64_t *count)
{
    long double quantity = 0;
    if (!read_quantity(text, units, &quantity))
        return false;
    /* A fraction is dropped, but 0.29 s must not become 289 ms by a rounding error. */
    long double nearest = roundl(quantity);
    *count = (int64_t)(fabsl(quantity - nearest) < 1e-7L ? nearest : quantity);
    return true;
}

bool mr_convert_duration(mr_str text, int64_t *milliseconds)
{
    return read_whole_units(text, time_units, milliseconds);
}

bool mr_convert_size(mr_str text, int64_t *bytes)
{
    return read_whole_units(text, size_units, bytes);
}
