/* Numeric and aggregating functions. */
#include <float.h>

#include "formats/jsonata/library/pictures.h"

enum {
    MOST_PLACES = 400 /* Beyond any double. */
};

double jn_random(void)
{
    static _Thread_local unsigned short state[3];
    if (!(state[0] | state[1] | state[2]))
        arc4random_buf(state, sizeof state);
    return erand48(state);
}

static size_t skip_digits(mr_str *text)
{
    size_t count = 0;
    while (count < text->len && g_ascii_isdigit(text->ptr[count]))
        count++;
    *text = jn_after(*text, count);
    return count;
}

static bool skip_one_of(mr_str *text, const char *set)
{
    bool found = text->len && *text->ptr && strchr(set, *text->ptr);
    *text = jn_after(*text, found);
    return found;
}

/* JSON's notation, but that zeros may lead. */
static bool is_decimal(mr_str text)
{
    skip_one_of(&text, "-");
    if (!skip_digits(&text) || (skip_one_of(&text, ".") && !skip_digits(&text)))
        return false;
    if (!skip_one_of(&text, "eE"))
        return text.len == 0;
    skip_one_of(&text, "+-");
    return skip_digits(&text) && text.len == 0;
}

/* "0x1F", "0o17" or "0b11"; otherwise NULL. */
static jn_value from_prefixed(jn_run *run, mr_str text)
{
    int radix = !skip_one_of(&text, "0")   ? 0
                : skip_one_of(&text, "xX") ? 16
                : skip_one_of(&text, "oO") ? 8
                : skip_one_of(&text, "bB") ? 2
                                           : 0;
    double number = 0;
    for (size_t i = 0; i < text.len; i++) {
        int digit = g_ascii_xdigit_value(text.ptr[i]);
        if (digit < 0 || digit >= radix)
            return NULL;
        number = number * radix + digit;
    }
    return text.len && isfinite(number) ? jn_from_number(run, number) : NULL;
}

static jn_value fn_number(jn_run *run, const jn_call *call)
{
    jn_value value = call->args[0];
    if (!jn_is(value, JN_STRING))
        return jn_is(value, JN_NUMBER) ? value : jn_from_number(run, value->truth);
    mr_str text = jn_text(run, value);
    jn_value number = is_decimal(text) ? jn_from_digits(run, text) : from_prefixed(run, text);
    if (!number)
        jn_fail(run, "D3030", "%s is not a number", jn_describe(run, value));
    return number;
}

static jn_value fn_abs(jn_run *run, const jn_call *call)
{
    return jn_number(call->args[0]) < 0 ? jn_negate(run, call->args[0]) : call->args[0];
}

/* An integer is left alone, so that a large one keeps its digits. */
static jn_value to_whole(jn_run *run, jn_value number, double (*round_off)(double))
{
    return number->kind == MR_INT ? number : jn_from_number(run, round_off(jn_number(number)));
}

static jn_value fn_floor(jn_run *run, const jn_call *call)
{
    return to_whole(run, call->args[0], floor);
}

static jn_value fn_ceil(jn_run *run, const jn_call *call)
{
    return to_whole(run, call->args[0], ceil);
}

static jn_value fn_round(jn_run *run, const jn_call *call)
{
    int64_t places = jn_whole(call->args[1]);
    if (places == 0)
        return to_whole(run, call->args[0], nearbyint);
    return jn_from_number(
        run, jn_round(jn_number(call->args[0]), (int)CLAMP(places, -MOST_PLACES, MOST_PLACES)));
}

static jn_value fn_power(jn_run *run, const jn_call *call)
{
    double result = pow(jn_number(call->args[0]), jn_number(call->args[1]));
    if (!isfinite(result))
        jn_fail(run, "D3061", "the result of $power is not a number that JSON can hold");
    return jn_from_number(run, result);
}

static jn_value fn_sqrt(jn_run *run, const jn_call *call)
{
    if (jn_number(call->args[0]) < 0)
        jn_fail(run, "D3060", "%s has no square root", jn_describe(run, call->args[0]));
    return jn_from_number(run, sqrt(jn_number(call->args[0])));
}

static jn_value fn_random(jn_run *run, const jn_call *call)
{
    return jn_from_number(run, jn_random());
}

static jn_value fn_format_base(jn_run *run, const jn_call *call)
{
    double radix = call->args[1] ? nearbyint(jn_number(call->args[1])) : 10;
    if (!(radix >= 2 && radix <= 36))
        jn_fail(run, "D3100", "the radix of $formatBase must be from 2 to 36");
    long double number = jn_exact_whole(run, to_whole(run, call->args[0], nearbyint));
    char digits[DBL_MAX_EXP + 2];
    char *p = digits + sizeof digits;
    long double rest = fabsl(number);
    do {
        *--p = "0123456789abcdefghijklmnopqrstuvwxyz"[(int)fmodl(rest, radix)];
        rest = floorl(rest / radix);
    } while (rest > 0);
    if (number < 0)
        *--p = '-';
    return jn_from_text(run, mr_arena_copy(run->arena, mr_str_between(p, digits + sizeof digits)));
}

static jn_value fn_format_number(jn_run *run, const jn_call *call)
{
    return jn_format_number(run, call->args[0], jn_text(run, call->args[1]), call->args[2]);
}

static jn_value fn_format_integer(jn_run *run, const jn_call *call)
{
    jn_integer_picture picture = jn_read_integer_picture(run, jn_text(run, call->args[1]));
    jn_writer out = {0};
    jn_write_integer(run, &out, jn_exact_whole(run, call->args[0]), &picture);
    return jn_written(run, &out);
}

static jn_value fn_parse_integer(jn_run *run, const jn_call *call)
{
    jn_integer_picture picture = jn_read_integer_picture(run, jn_text(run, call->args[1]));
    mr_str text = jn_text(run, call->args[0]);
    bool negative = skip_one_of(&text, "-");
    long double number;
    if (!jn_read_integer(run, text, &picture, &number))
        return NULL;
    number = negative ? -number : number;
    return fabsl(number) < 0x1p63 ? mr_value_int(run->arena, (int64_t)number)
                                  : jn_from_number(run, (double)number);
}

static double sum(jn_value array)
{
    double total = 0;
    for (size_t i = 0; i < array->len; i++)
        total += jn_number(&array->items[i]);
    return total;
}

static jn_value fn_sum(jn_run *run, const jn_call *call)
{
    return jn_from_number(run, sum(call->args[0]));
}

static jn_value fn_average(jn_run *run, const jn_call *call)
{
    jn_value array = call->args[0];
    return array->len ? jn_from_number(run, sum(array) / (double)array->len) : NULL;
}

static jn_value extreme(jn_run *run, jn_value array, int sign)
{
    jn_value best = NULL;
    for (size_t i = 0; i < array->len; i++) {
        if (!best || sign * jn_compare(run, &array->items[i], best) > 0)
            best = &array->items[i];
    }
    return best;
}

static jn_value fn_max(jn_run *run, const jn_call *call)
{
    return extreme(run, call->args[0], 1);
}

static jn_value fn_min(jn_run *run, const jn_call *call)
{
    return extreme(run, call->args[0], -1);
}

const jn_builtin jn_number_functions[] = {
    {"number", "<(nsb)->", fn_number},
    {"abs", "<n->", fn_abs},
    {"floor", "<n->", fn_floor},
    {"ceil", "<n->", fn_ceil},
    {"round", "<n-n?>", fn_round},
    {"power", "<n-n>", fn_power},
    {"sqrt", "<n->", fn_sqrt},
    {"random", "<>", fn_random, .takes_nothing = true},
    {"formatBase", "<n-n?>", fn_format_base},
    {"formatNumber", "<n-so?>", fn_format_number},
    {"formatInteger", "<n-s>", fn_format_integer},
    {"parseInteger", "<s-s>", fn_parse_integer},
    {"sum", "<a<n>>", fn_sum},
    {"average", "<a<n>>", fn_average},
    {"max", "<a<n>>", fn_max},
    {"min", "<a<n>>", fn_min},
    {0},
};
