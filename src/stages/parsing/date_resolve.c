/* Turning the fields that a date pattern read into an instant. Weeks start on Sunday, and the first
   week of a year is the one that holds 1 January. */
#include <stdlib.h>

#include "millrace/text.h"
#include "stages/parsing/date_steps.h"

enum {
    MAX_YEAR = 999999999
};

static const struct {
    int32_t min, max;
} ranges[MR_DATE_FIELD_COUNT] = {
    [MR_DATE_ERA] = {0, 1},
    [MR_DATE_YEAR] = {-MAX_YEAR, MAX_YEAR},
    [MR_DATE_YEAR_OF_ERA] = {1, MAX_YEAR},
    [MR_DATE_WEEK_YEAR] = {-MAX_YEAR, MAX_YEAR},
    [MR_DATE_QUARTER] = {1, 4},
    [MR_DATE_MONTH] = {1, 12},
    [MR_DATE_WEEK] = {1, 53},
    [MR_DATE_DAY_OF_YEAR] = {1, 366},
    [MR_DATE_DAY] = {1, 31},
    [MR_DATE_WEEKDAY] = {1, 7},
    [MR_DATE_HALF_DAY] = {0, 1},
    [MR_DATE_HOUR] = {0, 24},
    [MR_DATE_CLOCK_HOUR] = {0, 24},
    [MR_DATE_HOUR_OF_HALF] = {0, 11},
    [MR_DATE_CLOCK_HOUR_OF_HALF] = {0, 12},
    [MR_DATE_MINUTE] = {0, 59},
    [MR_DATE_SECOND] = {0, 59},
    [MR_DATE_NANOSECOND] = {0, 999999999},
    [MR_DATE_OFFSET] = {-MR_MAX_ZONE_OFFSET, MR_MAX_ZONE_OFFSET},
};

static bool has(const mr_date_fields *fields, mr_date_field field)
{
    return fields->present >> field & 1;
}

static int32_t value_or(const mr_date_fields *fields, mr_date_field field, int32_t otherwise)
{
    return has(fields, field) ? fields->values[field] : otherwise;
}

static bool agrees(const mr_date_fields *fields, mr_date_field field, int64_t value)
{
    return !has(fields, field) || fields->values[field] == value;
}

static bool are_in_range(const mr_date_fields *fields)
{
    for (uint32_t left = fields->present; left; left &= left - 1) {
        int field = __builtin_ctz(left);
        if (fields->values[field] < ranges[field].min || fields->values[field] > ranges[field].max)
            return false;
    }
    return abs(fields->zone.offset) <= MR_MAX_ZONE_OFFSET;
}

static int days_in_month(int64_t year, int month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] +
           (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static int weekday_of(int64_t day)
{
    return (int)((day % 7 + 11) % 7) + 1; /* Day 0 was a Thursday. */
}

static int64_t start_of_week_year(int64_t year)
{
    int64_t new_year = mr_days_from_civil(year, 1, 1);
    return new_year - weekday_of(new_year) + 1;
}

static bool resolve_year(const mr_date_fields *fields, int32_t *year)
{
    bool before_christ = value_or(fields, MR_DATE_ERA, 1) == 0;
    if (has(fields, MR_DATE_YEAR)) {
        *year = fields->values[MR_DATE_YEAR];
        return agrees(fields, MR_DATE_ERA, *year > 0) &&
               agrees(fields, MR_DATE_YEAR_OF_ERA, *year > 0 ? *year : 1 - *year);
    }
    *year = value_or(fields, MR_DATE_YEAR_OF_ERA, fields->values[MR_DATE_WEEK_YEAR]);
    if (before_christ)
        *year = 1 - *year;
    return has(fields, MR_DATE_YEAR_OF_ERA) || has(fields, MR_DATE_WEEK_YEAR);
}

/* Whether the fields that did not decide the day fit it. */
static bool fits_day(const mr_date_fields *fields, int64_t year, int64_t day)
{
    int64_t day_of_year = day - mr_days_from_civil(year, 1, 1) + 1;
    int month = 1;
    int64_t day_of_month = day_of_year;
    for (; month <= 12 && day_of_month > days_in_month(year, month); month++)
        day_of_month -= days_in_month(year, month);
    int64_t week_year = year + (day >= start_of_week_year(year + 1));
    return month <= 12 && agrees(fields, MR_DATE_MONTH, month) &&
           agrees(fields, MR_DATE_QUARTER, (month + 2) / 3) &&
           agrees(fields, MR_DATE_DAY_OF_YEAR, day_of_year) &&
           (has(fields, MR_DATE_MONTH) || agrees(fields, MR_DATE_DAY, day_of_month)) &&
           agrees(fields, MR_DATE_WEEK, (day - start_of_week_year(week_year)) / 7 + 1);
}

static bool resolve_day(const mr_date_fields *fields, int64_t *day, bool *clamped)
{
    int32_t year;
    if (!resolve_year(fields, &year))
        return false;
    bool has_month_and_day = has(fields, MR_DATE_MONTH) && has(fields, MR_DATE_DAY);
    *clamped = false;
    if (!has_month_and_day && has(fields, MR_DATE_DAY_OF_YEAR)) {
        *day = mr_days_from_civil(year, 1, 1) + fields->values[MR_DATE_DAY_OF_YEAR] - 1;
    } else if (!has_month_and_day && has(fields, MR_DATE_WEEK)) {
        *day = start_of_week_year(year) + 7LL * (fields->values[MR_DATE_WEEK] - 1) +
               value_or(fields, MR_DATE_WEEKDAY, 1) - 1;
        year -= *day < mr_days_from_civil(year, 1, 1);
    } else {
        int month = value_or(fields, MR_DATE_MONTH, value_or(fields, MR_DATE_QUARTER, 1) * 3 - 2);
        int day_of_month = value_or(fields, MR_DATE_DAY, 1);
        *clamped = day_of_month > days_in_month(year, month);
        *day =
            mr_days_from_civil(year, month, *clamped ? days_in_month(year, month) : day_of_month);
    }
    bool overdetermined = has(fields, MR_DATE_DAY_OF_YEAR) || has(fields, MR_DATE_QUARTER) ||
                          has(fields, MR_DATE_WEEK);
    return (!has(fields, MR_DATE_WEEKDAY) || fields->values[MR_DATE_WEEKDAY] == weekday_of(*day)) &&
           (!overdetermined || fits_day(fields, year, *day));
}

static bool resolve_time(const mr_date_fields *fields, int32_t *seconds)
{
    const int32_t *values = fields->values;
    int32_t of_half =
        value_or(fields, MR_DATE_HOUR_OF_HALF, values[MR_DATE_CLOCK_HOUR_OF_HALF] % 12);
    bool on_dial = has(fields, MR_DATE_HOUR_OF_HALF) || has(fields, MR_DATE_CLOCK_HOUR_OF_HALF);
    int32_t hour = on_dial ? values[MR_DATE_HALF_DAY] * 12 + of_half : 0;
    if (has(fields, MR_DATE_CLOCK_HOUR))
        hour = values[MR_DATE_CLOCK_HOUR] % 24;
    hour = value_or(fields, MR_DATE_HOUR, hour);
    *seconds = hour * 3600 + values[MR_DATE_MINUTE] * 60 + values[MR_DATE_SECOND];
    if (hour == 24 && (*seconds > MR_SECONDS_PER_DAY || values[MR_DATE_NANOSECOND] > 0))
        return false;
    return agrees(fields, MR_DATE_HALF_DAY, hour % 24 / 12) &&
           agrees(fields, MR_DATE_HOUR_OF_HALF, hour % 12) &&
           value_or(fields, MR_DATE_CLOCK_HOUR, hour) % 24 == hour % 24 &&
           value_or(fields, MR_DATE_CLOCK_HOUR_OF_HALF, hour) % 12 == hour % 12;
}

bool mr_date_resolve(const mr_date_fields *fields, mr_date *date)
{
    int64_t day;
    int32_t seconds;
    if (!are_in_range(fields) || !resolve_day(fields, &day, &date->clamped) ||
        !resolve_time(fields, &seconds))
        return false;
    mr_zone zone = has(fields, MR_DATE_OFFSET) ? (mr_zone){.offset = fields->values[MR_DATE_OFFSET]}
                                               : fields->zone;
    date->seconds = mr_zone_to_instant(zone, day * MR_SECONDS_PER_DAY + seconds);
    date->nanoseconds = (uint32_t)fields->values[MR_DATE_NANOSECOND];
    return true;
}
