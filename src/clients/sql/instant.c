/* Dates and times as databases print them. */
#include "clients/sql/driver.h"
#include "millrace/text.h"

typedef struct {
    const char *at;
    const char *end;
    bool is_bad;
} reader;

static bool skip(reader *r, char c)
{
    bool is_there = r->at < r->end && *r->at == c;
    r->at += is_there;
    return is_there;
}

static bool at_digit(const reader *r)
{
    return r->at < r->end && *r->at >= '0' && *r->at <= '9';
}

static int number(reader *r, int least_digits, int most_digits, int greatest)
{
    int value = 0;
    int digits = 0;
    for (; digits < most_digits && at_digit(r); digits++)
        value = value * 10 + (*r->at++ - '0');
    r->is_bad |= digits < least_digits || value > greatest;
    return value;
}

/* "04", "04:05" or "04:05:06", as seconds. */
static int read_clock(reader *r)
{
    int seconds = 3600 * number(r, 1, 2, 23);
    if (skip(r, ':') || at_digit(r))
        seconds += 60 * number(r, 2, 2, 59);
    return seconds + (skip(r, ':') ? number(r, 2, 2, 59) : 0);
}

static int read_milliseconds(reader *r)
{
    int milliseconds = 0;
    for (int unit = 100; at_digit(r); unit /= 10)
        milliseconds += unit * (*r->at++ - '0');
    return milliseconds;
}

static bool read_offset(reader *r, mr_zone *zone)
{
    int sign = skip(r, '+') ? 1 : skip(r, '-') ? -1 : 0;
    if (!sign && !skip(r, 'Z'))
        return false;
    *zone = (mr_zone){.offset = sign ? sign * read_clock(r) : 0};
    return true;
}

static int64_t read_days(reader *r, bool is_before_christ)
{
    int year = number(r, 4, 7, INT_MAX);
    int month = skip(r, '-') ? number(r, 2, 2, 12) : 0;
    int day = skip(r, '-') ? number(r, 2, 2, 31) : 0;
    r->is_bad |= !month || !day;
    if (r->is_bad)
        return 0;
    year = is_before_christ ? 1 - year : year;
    int64_t days = mr_days_from_civil(year, month, day);
    r->is_bad |= day > 28 && month < 12 && days >= mr_days_from_civil(year, month + 1, 1);
    return days;
}

bool mr_sql_read_instant(mr_str text, mr_zone zone, int64_t *milliseconds)
{
    bool is_before_christ = text.len > 3 && memcmp(text.ptr + text.len - 3, " BC", 3) == 0;
    reader r = {text.ptr, text.ptr + text.len - (is_before_christ ? 3 : 0)};
    int64_t local = read_days(&r, is_before_christ) * MR_SECONDS_PER_DAY;
    int fraction = 0;
    if (skip(&r, ' ') || skip(&r, 'T')) {
        local += read_clock(&r);
        fraction = skip(&r, '.') ? read_milliseconds(&r) : 0;
        skip(&r, ' ');
        read_offset(&r, &zone);
    }
    if (r.is_bad || r.at != r.end)
        return false;
    *milliseconds = mr_zone_to_instant(zone, local) * 1000 + fraction;
    return true;
}

bool mr_sql_find_zone(mr_zones *zones, const char *name, mr_zone *zone)
{
    bool is_universal = g_str_has_prefix(name, "UTC") || g_str_has_prefix(name, "GMT");
    reader r = {name + (is_universal ? 3 : 0), name + strlen(name)};
    mr_zone found = {.region = mr_zones_find(zones, mr_str_from(name)), .is_standard = true};
    bool is_offset = (read_offset(&r, &found) || is_universal) && !r.is_bad && r.at == r.end;
    if (is_offset || found.region)
        *zone = found;
    return is_offset || found.region;
}
