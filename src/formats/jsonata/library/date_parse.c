/* Reading an instant, in ISO 8601 or by a picture. */
#include "formats/jsonata/library/pictures.h"

enum {
    LONGEST_COMPONENT = 100, /* Bytes; enough for a year in words. */
    LARGEST_COMPONENT = 100000000,
    NOT_GIVEN = INT32_MIN,
};

static bool take(mr_str *text, char c)
{
    bool found = text->len && g_ascii_toupper(*text->ptr) == c;
    *text = jn_after(*text, found);
    return found;
}

/* Exactly `count` digits, for a value up to `most`. */
static bool take_number(mr_str *text, size_t count, int64_t most, int64_t *number)
{
    int64_t value = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == text->len || !g_ascii_isdigit(text->ptr[i]))
            return false;
        value = value * 10 + (text->ptr[i] - '0');
    }
    *text = jn_after(*text, count);
    *number = value;
    return value <= most;
}

static bool take_fraction(mr_str *text, int64_t *millis)
{
    const char *start = text->ptr;
    *millis = 0;
    for (int64_t digit, weight = 100; take_number(text, 1, 9, &digit); weight /= 10)
        *millis += digit * weight;
    return text->ptr > start;
}

bool jn_parse_offset(mr_str text, int64_t *minutes)
{
    int64_t hours = 0;
    *minutes = 0;
    if (take(&text, 'Z'))
        return text.len == 0;
    int sign = take(&text, '-') ? -1 : 1;
    if (sign > 0)
        take(&text, '+');
    bool has_one_digit = text.len == 1 || text.len == 3 || (text.len == 4 && text.ptr[1] == ':');
    if (!take_number(&text, has_one_digit ? 1 : 2, 24, &hours))
        return false;
    if ((take(&text, ':') || text.len) && !take_number(&text, 2, 59, minutes))
        return false;
    *minutes = sign * (hours * 60 + *minutes);
    return text.len == 0;
}

static bool parse_signed_offset(mr_str text, int64_t *minutes)
{
    return text.len && !g_ascii_isdigit(*text.ptr) && jn_parse_offset(text, minutes);
}

static bool take_iso_time(mr_str *text, int64_t *millis)
{
    int64_t hour, minute, second = 0, fraction = 0;
    if (!take_number(text, 2, 24, &hour) || !take(text, ':') ||
        !take_number(text, 2, 59, &minute) ||
        (take(text, ':') && !take_number(text, 2, 59, &second)) ||
        (take(text, '.') && !take_fraction(text, &fraction)))
        return false;
    *millis = hour * JN_HOUR + minute * JN_MINUTE + second * 1000 + fraction;
    return *millis <= JN_DAY;
}

bool jn_parse_iso_date(mr_str text, int64_t *millis)
{
    int64_t year, month = 1, day = 1, time = 0, offset = 0;
    if (!take_number(&text, 4, 9999, &year) ||
        (take(&text, '-') && !take_number(&text, 2, 12, &month)) ||
        (take(&text, '-') && !take_number(&text, 2, 31, &day)) ||
        (take(&text, 'T') && !take_iso_time(&text, &time)) ||
        (text.len && !parse_signed_offset(text, &offset)) || month == 0)
        return false;
    int64_t days = mr_days_from_civil(year, (int)month, (int)day);
    *millis = days * JN_DAY + time - offset * JN_MINUTE;
    return jn_date_of(days).day == day;
}

static bool read_name(mr_str text, const jn_date_part *part, int64_t *value)
{
    *value = part->component != 'P';
    for (mr_str name; (name = jn_date_name(part->component, *value)).ptr; ++*value) {
        name.len = part->max_width ? MIN(name.len, part->max_width) : name.len;
        if (mr_str_equal_nocase(text, name))
            return true;
    }
    return false;
}

static bool read_component(jn_run *run, mr_str text, const jn_date_part *part, int64_t *value)
{
    if (part->component == 'z' && !(take(&text, 'G') && take(&text, 'M') && take(&text, 'T')))
        return false;
    if (part->component == 'Z' || part->component == 'z')
        return parse_signed_offset(text, value);
    if (part->number.numbering == JN_NAMES)
        return read_name(text, part, value);
    if (part->component == 'f')
        return take_fraction(&text, value) && text.len == 0;
    long double number;
    if (!jn_read_integer(run, text, &part->number, &number) || number > LARGEST_COMPONENT)
        return false;
    *value = (int64_t)number;
    return true;
}

static bool is_digits(const jn_date_part *part)
{
    return part->component && part->number.numbering == JN_DIGITS && !part->number.ordinal &&
           g_ascii_toupper(part->component) != 'Z';
}

/* Each component takes as much text as it can while leaving a fit for the rest. */
static bool fit(jn_run *run, mr_str text, const jn_date_part *part, const jn_date_part *end,
                int64_t values[128])
{
    jn_spend(run, 1);
    if (part == end)
        return text.len == 0;
    if (!part->component) {
        size_t length = part->literal.len;
        return text.len >= length &&
               mr_str_equal_nocase((mr_str){text.ptr, length}, part->literal) &&
               fit(run, jn_after(text, length), part + 1, end, values);
    }
    size_t longest = MIN(text.len, LONGEST_COMPONENT);
    /* Where two numbers touch, only the picture's width can part them. */
    if (part + 1 < end && is_digits(part) && is_digits(part + 1) && part->number.mandatory > 1)
        longest = MIN(longest, jn_char_prefix(text, part->number.mandatory).len);
    for (size_t length = longest; length > 0; length--) {
        if ((length == text.len || (text.ptr[length] & 0xC0) != 0x80) &&
            read_component(run, (mr_str){text.ptr, length}, part, &values[(int)part->component]) &&
            fit(run, jn_after(text, length), part + 1, end, values))
            return true;
    }
    return false;
}

/* Components above the first that is given are today's, and those below the last are the least. */
static void fill_gaps(jn_run *run, int64_t values[128], const char *order)
{
    int64_t now = jn_now(run);
    jn_date today = jn_date_of(now / JN_DAY);
    int64_t current[128] = {
        ['Y'] = today.year,         ['M'] = today.month,          ['D'] = today.day,
        ['H'] = now / JN_HOUR % 24, ['m'] = now / JN_MINUTE % 60, ['s'] = now / 1000 % 60};
    bool started = false, ended = false;
    for (const char *c = order; *c; c++) {
        int64_t *value = &values[(int)*c];
        if (*value != NOT_GIVEN && ended)
            jn_fail(run, "D3136", "the date picture leaves out a component between two others");
        started |= *value != NOT_GIVEN;
        ended |= started && *value == NOT_GIVEN;
        if (*value == NOT_GIVEN)
            *value = !started ? current[(int)*c] : *c == 'M' || *c == 'D';
    }
}

static bool to_millis(const int64_t values[128], int64_t *millis)
{
    bool by_month = values['d'] == NOT_GIVEN;
    if ((by_month && (values['M'] < 1 || values['M'] > 12)) || values['H'] > 24 ||
        values['m'] > 59 || values['s'] > 60)
        return false;
    int month = by_month ? (int)values['M'] : 1;
    int64_t days = mr_days_from_civil(values['Y'], month, 1) + values[by_month ? 'D' : 'd'] - 1;
    int64_t offset = values['Z'] != NOT_GIVEN   ? values['Z']
                     : values['z'] != NOT_GIVEN ? values['z']
                                                : 0;
    *millis = days * JN_DAY + values['H'] * JN_HOUR + (values['m'] - offset) * JN_MINUTE +
              values['s'] * 1000 + values['f'];
    jn_date date = jn_date_of(days);
    return date.year == values['Y'] && (!by_month || date.month == month);
}

bool jn_parse_date(jn_run *run, mr_str text, jn_date_picture picture, int64_t *millis)
{
    int64_t values[128];
    for (size_t i = 0; i < MR_COUNT(values); i++)
        values[i] = NOT_GIVEN;
    bool has_components = false;
    for (size_t i = 0; i < picture.count; i++)
        has_components |= picture.items[i].component != 0;
    if (!has_components || !fit(run, text, picture.items, picture.items + picture.count, values))
        return false;
    if (values['D'] == NOT_GIVEN && values['d'] == NOT_GIVEN &&
        (values['X'] != NOT_GIVEN || values['W'] != NOT_GIVEN || values['w'] != NOT_GIVEN))
        jn_fail(run, "D3136", "a date cannot be read from its week");
    if (values['h'] != NOT_GIVEN)
        values['H'] =
            values['h'] > 12 ? values['h'] : values['h'] % 12 + (values['P'] == 1 ? 12 : 0);
    fill_gaps(run, values, values['d'] == NOT_GIVEN ? "YMDHmsf" : "YdHmsf");
    return to_millis(values, millis);
}
