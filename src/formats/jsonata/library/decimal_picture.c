/* $formatNumber, as XPath and XQuery Functions and Operators 3.1 defines it in section 4.7. */
#include <float.h>

#include "formats/jsonata/library/pictures.h"

enum {
    MOST_PLACES = 400 /* Beyond any double. */
};

typedef struct {
    uint32_t point, exponent, zero, digit, pattern_separator;
    mr_str grouping, minus, percent, per_mille;
} symbols;

typedef struct {
    mr_str prefix, suffix;
    int scale; /* A power of ten, for a percentage. */
    size_t min_whole, whole_scale, min_fraction, max_fraction, min_exponent;
    jn_separators whole_groups, fraction_groups;
} layout;

static mr_str symbol(jn_run *run, jn_value options, const char *name, const char *otherwise)
{
    jn_value given = jn_member(run, options, mr_str_from(name));
    return jn_is(given, JN_STRING) && given->len ? jn_text(run, given) : mr_str_from(otherwise);
}

static symbols read_symbols(jn_run *run, jn_value options)
{
    return (symbols){
        .point = g_utf8_get_char(symbol(run, options, "decimal-separator", ".").ptr),
        .exponent = g_utf8_get_char(symbol(run, options, "exponent-separator", "e").ptr),
        .zero = g_utf8_get_char(symbol(run, options, "zero-digit", "0").ptr),
        .digit = g_utf8_get_char(symbol(run, options, "digit", "#").ptr),
        .pattern_separator = g_utf8_get_char(symbol(run, options, "pattern-separator", ";").ptr),
        .grouping = symbol(run, options, "grouping-separator", ","),
        .minus = symbol(run, options, "minus-sign", "-"),
        .percent = symbol(run, options, "percent", "%"),
        .per_mille = symbol(run, options, "per-mille", "‰"),
    };
}

/* The character in the default symbols, with '0' for any digit, and ' ' for a passive one. */
static char role_of(const symbols *s, uint32_t c)
{
    return (char)(c - s->zero < 10                        ? '0'
                  : c == s->digit                         ? '#'
                  : c == s->point                         ? '.'
                  : c == g_utf8_get_char(s->grouping.ptr) ? ','
                  : c == s->exponent                      ? 'e'
                                                          : ' ');
}

/* Finds the prefix and the suffix, and returns the roles of what lies between. */
static char *read_active_part(jn_run *run, const symbols *s, mr_str picture, layout *l)
{
    const char *end = picture.ptr + picture.len;
    char *roles = jn_alloc(run, picture.len + 1);
    size_t count = 0, active = 0;
    l->prefix = picture;
    l->suffix = MR_STR("");
    for (mr_str rest = picture; rest.len;) {
        const char *at = rest.ptr;
        char role = role_of(s, jn_take_char(&rest));
        bool is_active = role != ' ' && role != 'e';
        if (is_active && count == 0)
            l->prefix = mr_str_between(picture.ptr, at);
        if (is_active || count)
            roles[count++] = role;
        if (is_active) {
            active = count;
            l->suffix = mr_str_between(rest.ptr, end);
        }
    }
    roles[active] = '\0';
    return roles;
}

static size_t occurrences(mr_str text, mr_str part)
{
    size_t count = 0;
    for (const char *p; (p = memmem(text.ptr, text.len, part.ptr, part.len)); count++)
        text = mr_str_between(p + part.len, text.ptr + text.len);
    return count;
}

static size_t count_of(const char *roles, const char *role)
{
    return occurrences(mr_str_from(roles), mr_str_from(role));
}

static bool comes_after(const char *roles, char later, char earlier)
{
    const char *first = strchr(roles, earlier);
    return first && strchr(first, later);
}

static void refuse_if(jn_run *run, bool wrong, const char *code, const char *what)
{
    if (wrong)
        jn_fail(run, code, "the picture of $formatNumber has %s", what);
}

/* Ends `roles` at the first `role`; returns what followed it, or NULL. */
static char *cut_at(char *roles, char role)
{
    char *found = strchr(roles, role);
    if (found)
        *found++ = '\0';
    return found;
}

static jn_separators read_groups(jn_run *run, const symbols *s, const char *roles, bool backwards)
{
    jn_separators groups = {0};
    size_t length = strlen(roles);
    for (size_t i = 0; i < length; i++) {
        if (roles[backwards ? length - 1 - i : i] == ',')
            JN_PUSH(run, &groups, (jn_separator){i - groups.count, s->grouping});
    }
    return groups;
}

static int read_scale(jn_run *run, const symbols *s, mr_str picture)
{
    size_t percents = occurrences(picture, s->percent);
    size_t per_milles = occurrences(picture, s->per_mille);
    refuse_if(run, percents > 1, "D3082", "more than one percent sign");
    refuse_if(run, per_milles > 1, "D3083", "more than one per-mille sign");
    refuse_if(run, percents && per_milles, "D3084", "both a percent and a per-mille sign");
    return percents ? 2 : per_milles ? 3 : 0;
}

/* So that some digit is always shown. */
static void adjust_sizes(layout *l, bool has_optional_whole)
{
    if (l->min_whole == 0 && l->max_fraction == 0) {
        if (l->min_exponent)
            l->min_fraction = l->max_fraction = 1;
        else
            l->min_whole = 1;
    }
    if (l->min_exponent && l->min_whole == 0 && has_optional_whole)
        l->min_whole = 1;
    if (l->min_whole == 0 && l->min_fraction == 0)
        l->min_fraction = 1;
}

static layout read_layout(jn_run *run, const symbols *s, mr_str picture)
{
    layout l = {0};
    char *whole = read_active_part(run, s, picture, &l);
    refuse_if(run, strchr(whole, ' ') || (!*whole && picture.len), "D3086",
              "text where its digits should be");
    refuse_if(run, count_of(whole, ".") > 1, "D3081", "more than one decimal separator");
    l.scale = read_scale(run, s, picture);
    refuse_if(run, strstr(whole, ",.") || strstr(whole, ".,"), "D3087",
              "a grouping separator beside the decimal separator");
    refuse_if(run, strstr(whole, ",,"), "D3089", "two grouping separators together");
    const char *exponent = cut_at(whole, 'e');
    refuse_if(run, !strpbrk(whole, "0#"), "D3085", "no digits");
    const char *fraction = cut_at(whole, '.');
    fraction = fraction ? fraction : "";
    refuse_if(run, g_str_has_suffix(whole, ","), "D3088", "a grouping separator after its digits");
    refuse_if(run, comes_after(whole, '#', '0'), "D3090",
              "an optional digit after a mandatory one");
    refuse_if(run, comes_after(fraction, '0', '#'), "D3091",
              "a mandatory decimal place after an optional one");
    refuse_if(run, exponent && l.scale, "D3092",
              "both an exponent and a percent or per-mille sign");
    refuse_if(run, exponent && exponent[strspn(exponent, "0")], "D3093",
              "an exponent that is not all digits");

    l.min_whole = l.whole_scale = count_of(whole, "0");
    l.min_fraction = count_of(fraction, "0");
    l.max_fraction = l.min_fraction + count_of(fraction, "#");
    l.min_exponent = exponent ? strlen(exponent) : 0;
    l.whole_groups = read_groups(run, s, whole, true);
    l.fraction_groups = read_groups(run, s, fraction, false);
    adjust_sizes(&l, strchr(whole, '#'));
    return l;
}

/* Takes the text up to the next pattern separator; `*rest` becomes absent if there is none. */
static mr_str take_subpicture(const symbols *s, mr_str *rest)
{
    mr_str whole = *rest;
    while (rest->len) {
        const char *at = rest->ptr;
        if (jn_take_char(rest) == s->pattern_separator)
            return mr_str_between(whole.ptr, at);
    }
    *rest = MR_STR_NONE;
    return whole;
}

static layout choose_layout(jn_run *run, const symbols *s, mr_str picture, bool negative)
{
    mr_str first = take_subpicture(s, &picture);
    mr_str second = take_subpicture(s, &picture);
    refuse_if(run, picture.ptr, "D3080", "more than two sub-pictures");
    layout positive = read_layout(run, s, first);
    layout other = second.ptr ? read_layout(run, s, second) : positive;
    if (!second.ptr)
        other.prefix = mr_arena_concat(run->arena, s->minus, other.prefix);
    return negative ? other : positive;
}

/* `index` counts from the first significant digit. */
static char digit_at(const jn_decimal *d, int64_t index)
{
    return (char)(index >= 0 && index < d->count ? d->digits[index] : '0');
}

static void write_mantissa(jn_run *run, jn_writer *out, const symbols *s, const layout *l,
                           const jn_decimal *d)
{
    jn_writer whole = {0};
    for (int i = 0; i < d->point && d->digits[0] != '0'; i++)
        JN_PUSH(run, &whole, digit_at(d, i));
    jn_write_digits(run, out, (mr_str){whole.items, whole.count}, l->min_whole, s->zero,
                    &l->whole_groups);

    size_t places = MAX(l->min_fraction, (size_t)MAX(d->count - d->point, 0));
    if (places)
        jn_write_char(run, out, s->point);
    for (size_t i = 0, group = 0; i < places; i++) {
        if (group < l->fraction_groups.count && l->fraction_groups.items[group].position == i)
            jn_write(run, out, l->fraction_groups.items[group++].mark);
        jn_write_char(run, out, s->zero + (uint32_t)(digit_at(d, d->point + (int64_t)i) - '0'));
    }
}

jn_value jn_format_number(jn_run *run, jn_value number, mr_str picture, jn_value options)
{
    symbols s = read_symbols(run, options);
    double real = jn_finite(run, number);
    layout l = choose_layout(run, &s, picture, real < 0);
    int exponent = 0;
    if (l.min_exponent && real != 0)
        exponent = jn_to_decimal(real).point - (int)MIN(l.whole_scale, DBL_MAX_10_EXP);
    real =
        jn_round(jn_shift(fabs(real), l.scale - exponent), (int)MIN(l.max_fraction, MOST_PLACES));
    jn_decimal d = jn_to_decimal(jn_finite(run, jn_from_number(run, real)));
    if (number->kind == MR_INT && !l.scale && !l.min_exponent && real <= 0x1p63) {
        mr_str digits = jn_text(run, number);
        digits = jn_after(digits, *digits.ptr == '-');
        d.count = d.point = (int)digits.len;
        memcpy(d.digits, digits.ptr, digits.len);
    }

    jn_writer out = {0};
    jn_write(run, &out, l.prefix);
    write_mantissa(run, &out, &s, &l, &d);
    if (l.min_exponent) {
        jn_write_char(run, &out, s.exponent);
        if (exponent < 0)
            jn_write(run, &out, s.minus);
        jn_write_digits(run, &out, mr_arena_printf(run->arena, "%d", ABS(exponent)), l.min_exponent,
                        s.zero, &(jn_separators){0});
    }
    jn_write(run, &out, l.suffix);
    return jn_written(run, &out);
}
