/* Writing an instant by a picture. Weeks are ISO's: each belongs where its Thursday does. */
#include "formats/jsonata/library/pictures.h"

static int64_t modulo(int64_t number, int64_t divisor)
{
    return (number % divisor + divisor) % divisor;
}

jn_date jn_date_of(int64_t epoch_days)
{
    jn_date date = {1971 + (int64_t)floor((double)epoch_days / 365.2425), 12};
    while (mr_days_from_civil(date.year, 1, 1) > epoch_days)
        date.year--;
    while (mr_days_from_civil(date.year, date.month, 1) > epoch_days)
        date.month--;
    date.day = (int)(epoch_days - mr_days_from_civil(date.year, date.month, 1)) + 1;
    return date;
}

static int64_t date_component(char component, int64_t days)
{
    int64_t weekday = modulo(days + 3, 7) + 1;
    if (strchr("WwXx", component))
        days += 4 - weekday;
    jn_date date = jn_date_of(days);
    int64_t day_of_year = days - mr_days_from_civil(date.year, 1, 1);
    switch (component) {
    case 'Y':
    case 'X':
        return date.year;
    case 'M':
    case 'x':
        return date.month;
    case 'D':
        return date.day;
    case 'd':
        return day_of_year + 1;
    case 'W':
        return day_of_year / 7 + 1;
    case 'w':
        return (date.day - 1) / 7 + 1;
    case 'F':
        return weekday;
    default:
        return 1; /* The one calendar and era. */
    }
}

static int64_t component_of(char component, int64_t millis)
{
    int64_t time = modulo(millis, JN_DAY);
    switch (component) {
    case 'H':
        return time / JN_HOUR;
    case 'h':
        return (time / JN_HOUR + 11) % 12 + 1;
    case 'P':
        return time / JN_HOUR / 12;
    case 'm':
        return time / JN_MINUTE % 60;
    case 's':
        return time / 1000 % 60;
    case 'f':
        return time % 1000;
    default:
        return date_component(component, (millis - time) / JN_DAY);
    }
}

static void write_offset(jn_run *run, jn_writer *out, const jn_date_part *part, int64_t offset)
{
    const jn_integer_picture *number = &part->number;
    if (number->mandatory > 4 && number->separators.count == 0)
        jn_fail(run, "D3134", "a time zone cannot have more than four digits");
    if (offset == 0 && part->zulu) {
        jn_write_char(run, out, 'Z');
        return;
    }
    if (part->component == 'z')
        jn_write(run, out, MR_STR("GMT"));
    jn_write_char(run, out, offset < 0 ? '-' : '+');
    int64_t hours = ABS(offset) / 60, minutes = ABS(offset) % 60;
    bool has_minutes = number->separators.count || number->mandatory > 2;
    jn_write_integer(run, out, has_minutes ? hours * 100 + minutes : hours, number);
    if (!has_minutes && minutes)
        jn_write(run, out, mr_arena_printf(run->arena, ":%02d", (int)minutes));
}

static void write_fraction(jn_run *run, jn_writer *out, const jn_date_part *part, int64_t millis)
{
    int64_t places[] = {millis / 100, millis / 10 % 10, millis % 10};
    size_t count = part->max_width ? MIN(part->max_width, 3) : 3;
    while (count > 0 && places[count - 1] == 0)
        count--;
    for (size_t i = 0; i < MAX(count, part->number.mandatory); i++)
        jn_write_char(run, out, part->number.zero + (uint32_t)(i < count ? places[i] : 0));
}

static void write_component(jn_run *run, jn_writer *out, const jn_date_part *part, int64_t value)
{
    if (part->number.numbering == JN_NAMES) {
        mr_str name = jn_date_name(part->component, value);
        name.len = part->max_width ? MIN(name.len, part->max_width) : name.len;
        jn_write(run, out, name);
        jn_set_case(out->items + out->count - name.len, name.len, part->number.letter_case);
    } else if (part->component == 'f' && part->number.numbering == JN_DIGITS) {
        write_fraction(run, out, part, value);
    } else {
        bool is_cut = part->component == 'Y' && part->max_width;
        jn_write_integer(run, out, is_cut ? fmodl(value, powl(10, part->max_width)) : value,
                         &part->number);
    }
}

jn_value jn_format_date(jn_run *run, int64_t millis, int64_t offset_minutes,
                        jn_date_picture picture)
{
    jn_writer out = {0};
    for (size_t i = 0; i < picture.count; i++) {
        const jn_date_part *part = &picture.items[i];
        if (!part->component)
            jn_write(run, &out, part->literal);
        else if (g_ascii_toupper(part->component) == 'Z')
            write_offset(run, &out, part, offset_minutes);
        else
            write_component(run, &out, part,
                            component_of(part->component, millis + offset_minutes * JN_MINUTE));
    }
    return jn_written(run, &out);
}
