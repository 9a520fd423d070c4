/* Dates: whatever a pattern reads is an instant whose ISO form is read back as the same one.
   Input: a line of pattern, a line of text, and a zone. */
#include "fuzz.h"

#include "formats/feed/feed.h"
#include "stages/parsing/date_pattern.h"
#include "stages/parsing/zone_text.h"

static void check_round_trip(mr_zones *zones, mr_date date, mr_arena *arena)
{
    const int64_t year_9999 = 253370764800;
    char instant[MR_FORMAT_MAX];
    mr_str text = {instant, mr_format_instant(instant, date.seconds, date.nanoseconds)};
    CHECK(date.nanoseconds < 1000000000);
    if (date.seconds < -year_9999 || date.seconds > year_9999)
        return;
    const mr_date_pattern *iso;
    mr_date again;
    CHECK(mr_date_pattern_compile(arena, zones, MR_STR("uuuu-MM-dd'T'HH:mm:ss"), &iso,
                                  &(mr_error){0}) == MR_OK);
    CHECK(mr_date_pattern_read(iso, text, (mr_zone){0}, &again));
    CHECK(again.seconds == date.seconds && !again.clamped);
}

FUZZ(data, arena)
{
    static mr_zones *zones;
    zones = zones ? zones : mr_zones_new();
    if (!is_utf8(data))
        return;
    mr_str source = take_line(&data, arena);
    mr_str text = take_line(&data, arena);
    mr_feed_read_date(text, &(int64_t){0});

    const mr_date_pattern *pattern;
    mr_zone zone = {0};
    mr_date date;
    mr_error err;
    if ((data.len && mr_zone_parse(zones, data, &zone, &err) != MR_OK) ||
        mr_date_pattern_compile(arena, zones, source, &pattern, &err) != MR_OK)
        check_error(&err, MR_ERR_CONFIG);
    else if (mr_date_pattern_read(pattern, text, zone, &date))
        check_round_trip(zones, date, arena);
}
