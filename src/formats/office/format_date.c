/* Showing a spreadsheet's serial number as a date, a time of day or a length of time. */
#include <glib.h>
#include <math.h>
#include <time.h>

#include "formats/office/format_parts.h"

enum {
    DAY = 24 * 60 * 60,
    DAYS_1900_TO_1970 = 25569,
    DAYS_1904_TO_1970 = 24107,
    FALSE_LEAP_DAY = 60, /* Spreadsheets count a 29 February 1900. */
    YEAR_10000 = 2958466,
};

double mr_serial_to_seconds(double serial, bool from_1904)
{
    int epoch = from_1904 ? DAYS_1904_TO_1970 : DAYS_1900_TO_1970 - (serial < FALSE_LEAP_DAY);
    return round((serial - epoch) * DAY * 1000) / 1000;
}

static void show_number(mr_buf *out, int64_t number, size_t width)
{
    mr_buf_printf(out, "%0*" G_GINT64_FORMAT, (int)MIN(width, 2), number);
}

static void show_name(mr_buf *out, const char *name, size_t width)
{
    mr_buf_append(out, (mr_str){name, width == 3 ? 3 : width == 5 ? 1 : strlen(name)});
}

static void show_field(mr_buf *out, mr_str code, const struct tm *time, bool has_half_day)
{
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    static const char *const days[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};
    switch (g_ascii_tolower(*code.ptr)) {
    case 'y':
        show_number(out, code.len > 2 ? time->tm_year + 1900 : (time->tm_year + 1900) % 100, 2);
        break;
    case 'm':
        if (code.len > 2)
            show_name(out, months[time->tm_mon], code.len);
        else
            show_number(out, time->tm_mon + 1, code.len);
        break;
    case 'd':
        if (code.len > 2)
            show_name(out, days[time->tm_wday], MIN(code.len, 4));
        else
            show_number(out, time->tm_mday, code.len);
        break;
    case 'h':
        show_number(out, has_half_day ? (time->tm_hour + 11) % 12 + 1 : time->tm_hour, code.len);
        break;
    default:
        show_number(out, time->tm_sec, code.len);
    }
}

bool mr_format_show_date(const mr_format_section *section, double serial, bool from_1904,
                         mr_buf *out)
{
    if (serial < 0 || serial >= YEAR_10000)
        return false;
    size_t subsecond = mr_format_find(section, 0, MR_PART_SUBSECOND);
    int places = subsecond < section->count ? (int)MIN(section->parts[subsecond].text.len, 3) : 0;
    int64_t per_second = llround(pow(10, places));
    int64_t ticks = llround(serial * DAY * (double)per_second);
    int64_t elapsed = ticks / per_second;
    time_t seconds = (time_t)llround(mr_serial_to_seconds((double)elapsed / DAY, from_1904));
    struct tm time;
    gmtime_r(&seconds, &time);
    bool has_half_day = mr_format_find(section, 0, MR_PART_HALF_DAY) < section->count;

    for (const mr_format_part *part = section->parts; part < section->parts + section->count;
         part++) {
        char unit = g_ascii_tolower(*(part->kind == MR_PART_ELAPSED ? part->text.ptr : ""));
        if (unit)
            show_number(out, elapsed / (unit == 'h' ? 3600 : unit == 'm' ? 60 : 1), part->text.len);
        else if (part->kind == MR_PART_DATE)
            show_field(out, part->text, &time, has_half_day);
        else if (part->kind == MR_PART_MINUTE)
            show_number(out, time.tm_min, part->text.len);
        else if (part->kind == MR_PART_HALF_DAY)
            mr_buf_append(out, (mr_str){time.tm_hour < 12 ? "AM" : "PM", part->text.len / 2});
        else if (part->kind == MR_PART_SUBSECOND)
            mr_buf_printf(out, ".%0*d", places, (int)(ticks % per_second));
        else
            mr_buf_append(out, part->text);
    }
    return true;
}
