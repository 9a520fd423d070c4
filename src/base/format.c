/* Numbers and instants as Java writes them. */
#include <endian.h>
#include <math.h>

#include "base/charconv.h"
#include "millrace/text.h"

enum {
    SECONDS_A_DAY = 86400,
    DAYS_AN_ERA = 146097, /* The calendar repeats every 400 years. */
    DAYS_BEFORE_EPOCH =
        719468, /* From 0000-03-01: years that start in March end in the leap day. */
};

size_t mr_format_int(char *out, int64_t number)
{
    return (size_t)(mr_chars_from_int(out, out + MR_FORMAT_MAX, number) - out);
}

/* Writes `digits` with a point after `whole` of them, padding both sides with zeros. */
static char *write_decimal(char *out, mr_str digits, int whole)
{
    int count = (int)digits.len;
    int first = whole > 0 ? 0 : whole - 1;
    int last = count > whole ? count : whole + 1;
    for (int i = first; i < last; i++) {
        if (i == whole)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < count ? digits.ptr[i] : '0');
    }
    return out;
}

/* Turns "-1.5e+10" into "-1.5E10", and "1.5e+02" into "150.0". */
static size_t lay_out(char *start, const char *text, const char *end)
{
    char *out = start;
    if (*text == '-')
        *out++ = *text++;
    char digits[MR_FORMAT_MAX];
    size_t count = 0;
    for (; *text != 'e'; text++) {
        if (*text != '.')
            digits[count++] = *text;
    }
    int64_t exponent = 0;
    mr_chars_to_int(text + 1 + (text[1] == '+'), end, &exponent);

    bool plain = exponent >= -3 && exponent < 7;
    out = write_decimal(out, (mr_str){digits, count}, plain ? (int)exponent + 1 : 1);
    if (!plain) {
        *out++ = 'E';
        out = mr_chars_from_int(out, start + MR_FORMAT_MAX, exponent);
    }
    return (size_t)(out - start);
}

size_t mr_format_double(char *out, double number)
{
    if (!isfinite(number)) {
        mr_str name = mr_str_from(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
        memcpy(out, name.ptr, name.len);
        return name.len;
    }
    char text[MR_FORMAT_MAX];
    return lay_out(out, text, mr_chars_from_double(text, text + sizeof text, number));
}

/* The eight digits of a number below 10^8, a byte each, the first lowest. */
static uint64_t spread_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t high = fours * 10486 >> 20 & 0x0000007F0000007F;
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = twos * 103 >> 10 & 0x000F000F000F000F;
    return high | (twos - 10 * high) << 8;
}

/*
 * Most of an embedding's numbers: those from 0.001 up to 1, other than powers of two. Scaled by the
 * power of ten that makes the gap between floats 1 to 10 wide, the shortest digits are the one
 * multiple of ten within half a gap, or else the nearest integer.
 */
static size_t format_fraction(char *start, uint32_t bits)
{
    static const uint64_t gaps[] = {100000000, 1000000000, 10000000000};
    uint32_t shift = 150 - (bits >> 23 & 0xFF);
    uint32_t places = (shift * 1233 >> 12) + 1; /* 1233 / 4096 is log10(2). */
    uint64_t gap = gaps[places - 8];
    uint64_t scaled = ((bits & 0x7FFFFF) | 0x800000) * gap;
    uint64_t below = (scaled - gap / 2) >> shift;
    uint64_t tens = ((scaled + gap / 2) >> shift) / 10 * 10;
    uint64_t nearest = (scaled + (UINT64_C(1) << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
    uint32_t value = (uint32_t)(tens > below ? tens : nearest);

    uint64_t digits = spread_digits(value % 100000000);
    size_t final_zeros = digits ? (size_t)__builtin_clzll(digits) / 8 : 8;
    digits = htole64(digits | 0x3030303030303030);
    *start = '-';
    char *point = start + (bits >> 31) + 1;
    point[-1] = point[1] = '0';
    point[places - 8] = (char)('0' + value / 100000000);
    *point = '.';
    memcpy(point + places - 7, &digits, sizeof digits);
    return (size_t)(point + 1 + places - final_zeros - start);
}

size_t mr_format_float(char *out, float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    if (fabsf(number) >= 0.001F && fabsf(number) < 1 && bits & 0x7FFFFF)
        return format_fraction(out, bits);
    if (!isfinite(number))
        return mr_format_double(out, number);
    char text[MR_FORMAT_MAX];
    return lay_out(out, text, mr_chars_from_float(text, text + sizeof text, number));
}

static int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

int64_t mr_days_from_civil(int64_t year, int month, int day)
{
    year -= month <= 2;
    int64_t era = floor_divide(year, 400);
    int64_t year_of_era = year - era * 400;
    int64_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    int64_t day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    return era * DAYS_AN_ERA + day_of_era - DAYS_BEFORE_EPOCH;
}

typedef struct {
    int64_t year;
    uint32_t month, day;
} civil_date;

/* gmtime_r takes a process-wide lock, which workers would queue on. */
static civil_date civil_from_days(int64_t days)
{
    days += DAYS_BEFORE_EPOCH;
    int64_t era = floor_divide(days, DAYS_AN_ERA);
    uint32_t day = (uint32_t)(days - era * DAYS_AN_ERA);
    uint32_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
    day -= 365 * year + year / 4 - year / 100;
    uint32_t month = (5 * day + 2) / 153;
    return (civil_date){.year = era * 400 + year + (month >= 10),
                        .month = (month + 2) % 12 + 1,
                        .day = day - (153 * month + 2) / 5 + 1};
}

static inline char *write_digits(char *out, uint32_t number, int width)
{
    for (int i = width - 1; i >= 0; i--, number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + width;
}

static inline char *write_part(char *out, char separator, uint32_t number, int width)
{
    *out = separator;
    return write_digits(out + 1, number, width);
}

static char *write_year(char *out, int64_t year)
{
    if (year < 0 || year > 9999)
        *out++ = year < 0 ? '-' : '+';
    year = year < 0 ? -year : year;
    return year > 9999 ? mr_chars_from_int(out, out + 16, year)
                       : write_digits(out, (uint32_t)year, 4);
}

size_t mr_format_instant(char *out, int64_t epoch_seconds, uint32_t nanoseconds)
{
    int64_t days = floor_divide(epoch_seconds, SECONDS_A_DAY);
    uint32_t second = (uint32_t)(epoch_seconds - days * SECONDS_A_DAY);
    civil_date date = civil_from_days(days);

    char *p = write_year(out, date.year);
    p = write_part(p, '-', date.month, 2);
    p = write_part(p, '-', date.day, 2);
    p = write_part(p, 'T', second / 3600, 2);
    p = write_part(p, ':', second / 60 % 60, 2);
    p = write_part(p, ':', second % 60, 2);
    if (nanoseconds % 1000)
        p = write_part(p, '.', nanoseconds, 9);
    else if (nanoseconds % 1000000)
        p = write_part(p, '.', nanoseconds / 1000, 6);
    else if (nanoseconds)
        p = write_part(p, '.', nanoseconds / 1000000, 3);
    *p++ = 'Z';
    return (size_t)(p - out);
}
