/* Dates, as feeds write them. */
#include <glib.h>

#include "formats/feed/feed.h"

/* Its groups: day, month, year, hour, minute, second, zone, offset. */
#define RFC_822                                                                                    \
    "^(?:\\pL+[.,\\s]+)?(\\d\\d?)[\\s-]+([a-z]{3})[a-z]*[.\\s-]+(\\d{4}|\\d\\d)"                   \
    "(?:[,\\s]+(\\d\\d?):(\\d\\d)(?::(\\d\\d))?)?\\s*([a-z]*)\\s*([+-]\\d\\d:?\\d\\d)?$"

static int number_in(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

/* 0 for an unknown name. */
static int month_of(const char *name)
{
    static const char names[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    for (size_t i = 0; i < 12; i++)
        if (g_ascii_strncasecmp(name, names + 3 * i, 3) == 0)
            return (int)i + 1;
    return 0;
}

/* RFC 822's names, and Europe's that mean one thing. NULL for another. */
static GTimeZone *zone_of(const char *name, const char *offset)
{
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"", 0},     {"Z", 0},    {"UT", 0},   {"UTC", 0},  {"GMT", 0},  {"EST", -5},
                 {"EDT", -4}, {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8},
                 {"PDT", -7}, {"CET", 1},  {"CEST", 2}, {"EET", 2},  {"EEST", 3}};
    if (offset && *offset)
        return g_time_zone_new_identifier(offset);
    for (size_t i = 0; i < MR_COUNT(zones); i++)
        if (g_ascii_strcasecmp(name, zones[i].name) == 0)
            return g_time_zone_new_offset(zones[i].hours * 3600);
    return NULL;
}

static GDateTime *read_rfc_822(const char *text)
{
    g_autoptr(GRegex) pattern = g_regex_new(RFC_822, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return NULL;
    g_autofree char *month = g_match_info_fetch(match, 2);
    g_autofree char *name = g_match_info_fetch(match, 7);
    g_autofree char *offset = g_match_info_fetch(match, 8);
    g_autoptr(GTimeZone) zone = zone_of(name, offset);
    int year = number_in(match, 3);
    if (year < 100) /* As RFC 2822 reads two digits. */
        year += year < 50 ? 2000 : 1900;
    return zone ? g_date_time_new(zone, year, month_of(month), number_in(match, 1),
                                  number_in(match, 4), number_in(match, 5), number_in(match, 6))
                : NULL;
}

/* Dublin Core's dates may stop at the day or the minute, which GLib's may not. */
static GDateTime *read_iso_8601(const char *text)
{
    const size_t day = strlen("2003-12-31");
    const size_t minute = strlen("2003-12-31T10:14");
    g_autoptr(GString) full = g_string_new(text);
    if (full->len == day)
        g_string_append(full, "T00:00");
    if (full->len >= minute && full->str[minute - 3] == ':' && full->str[minute] != ':')
        g_string_insert(full, (gssize)minute, ":00");
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    return g_date_time_new_from_iso8601(full->str, utc);
}

bool mr_feed_read_date(mr_str text, int64_t *microseconds)
{
    enum {
        LONGEST_DATE = 64
    };
    if (!text.len || text.len > LONGEST_DATE)
        return false;
    g_autofree char *copy = g_strndup(text.ptr, text.len);
    g_autoptr(GDateTime) date = read_iso_8601(copy);
    if (!date && !(date = read_rfc_822(copy)))
        return false;
    *microseconds = g_date_time_to_unix(date) * G_USEC_PER_SEC + g_date_time_get_microsecond(date);
    return true;
}
