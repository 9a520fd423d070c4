/* Java's date patterns. Where the JDK gives an instant, the expected one is the same. */
#include "millrace/text.h"
#include "stages/parsing/date_pattern.h"
#include "stages/parsing/zone_text.h"
#include "unit.h"

typedef struct {
    const char *pattern;
    const char *text;
    const char *expected; /* An instant, or part of an error. */
    const char *zone;     /* UTC if NULL. */
} example;

#define NO_MATCH "no match"

static const char *outcome(mr_arena *arena, mr_zones *zones, const example *e, mr_error *err)
{
    const mr_date_pattern *pattern;
    mr_zone zone;
    mr_date date;
    if (mr_zone_parse(zones, mr_str_from(e->zone ? e->zone : "UTC"), &zone, err) != MR_OK ||
        mr_date_pattern_compile(arena, zones, mr_str_from(e->pattern), &pattern, err) != MR_OK)
        return err->message;
    if (!mr_date_pattern_read(pattern, mr_str_from(e->text), zone, &date))
        return NO_MATCH;
    char *instant = mr_arena_zero(arena, MR_FORMAT_MAX + 1);
    mr_format_instant(instant, date.seconds, date.nanoseconds);
    return instant;
}

static void check(const example *examples)
{
    mr_arena *arena = mr_arena_new();
    mr_zones *zones = mr_zones_new();
    for (const example *e = examples; e->pattern; e++) {
        mr_error err;
        const char *actual = outcome(arena, zones, e, &err);
        if (actual == err.message ? !strstr(actual, e->expected) : strcmp(actual, e->expected) != 0)
            fail_msg("%s on %s gave %s, not %s", e->pattern, e->text, actual, e->expected);
    }
    mr_zones_free(zones);
    mr_arena_free(arena);
}

TEST(numbers_take_their_widths)
{
    static const example examples[] = {
        {"y-M-d", "21-2-003", "0021-02-03T00:00:00Z"},
        {"yy-MM-dd", "99-02-03", "2099-02-03T00:00:00Z"},
        {"yyyy-MM-dd", "2021-2-03", NO_MATCH},
        {"yyyy-MM-dd", "12021-02-03", NO_MATCH},
        {"yyyy-MM-dd", "+12021-02-03", "+12021-02-03T00:00:00Z"},
        {"uuuu-MM-dd", "-0044-03-15", "-0044-03-15T00:00:00Z"},
        {"yyyy-MM-dd", "0000-03-15", NO_MATCH},
        {"y-M-d", "2021-2-9999999999999999999", NO_MATCH},
        {"yyyyMMddHHmmssSSS", "20210203040506007", "2021-02-03T04:05:06.007Z"},
        {"dMMyy", "30221", "2021-02-03T00:00:00Z"},
        {"yyyy-MM-dd H:m:s.SSSS", "2021-02-03 4:5:6.12345", "2021-02-03T04:05:06.123400Z"},
        {"yyyy-MM-dd H:m:s.SSS", "2021-02-03 4:5:6.12", NO_MATCH},
        {"yyyy-MM-dd H:m:s.n", "2021-02-03 4:5:6.12", "2021-02-03T04:05:06.000000012Z"},
        {"yyyy MMM ppd", "2021 Feb  3", "2021-02-03T00:00:00Z"},
        {0},
    };
    check(examples);
}

TEST(days_are_checked_and_clamped)
{
    static const example examples[] = {
        {"yyyy-MM-dd", "2020-02-31", "2020-02-29T00:00:00Z"},
        {"yyyy-MM-dd", "1900-02-29", "1900-02-28T00:00:00Z"},
        {"yyyy-MM-dd", "2020-01-32", NO_MATCH},
        {"yyyy-DDD", "2020-366", "2020-12-31T00:00:00Z"},
        {"yyyy-DDD", "2021-366", NO_MATCH},
        {"EEE, d MMM yyyy", "Wed, 3 Feb 2021", "2021-02-03T00:00:00Z"},
        {"EEE, d MMM yyyy", "Thu, 3 Feb 2021", NO_MATCH},
        {"EEEE LLLL d y G", "Friday March 15 44 BC", "-0043-03-15T00:00:00Z"},
        {"d MMM yyyy", "3 feb 2021", NO_MATCH},
        {"YYYY-ww-e", "2021-01-1", "2020-12-27T00:00:00Z"},
        {"YYYY-ww-e", "2021-53-1", NO_MATCH},
        {"yyyy QQQ", "2021 Q3", "2021-07-01T00:00:00Z"},
        {0},
    };
    check(examples);
}

TEST(hours_follow_their_clock)
{
    static const example examples[] = {
        {"yyyyMMdd HH:mm", "20211231 24:00", "2022-01-01T00:00:00Z"},
        {"yyyyMMdd HH:mm", "20211231 24:01", NO_MATCH},
        {"yyyyMMdd kk:mm", "20211231 24:01", "2021-12-31T00:01:00Z"},
        {"yyyyMMdd h a", "20211231 12 AM", "2021-12-31T00:00:00Z"},
        {"yyyyMMdd h a", "20211231 12 PM", "2021-12-31T12:00:00Z"},
        {"yyyyMMdd h a", "20211231 13 PM", NO_MATCH},
        {"yyyyMMdd K a", "20211231 11 PM", "2021-12-31T23:00:00Z"},
        {"yyyyMMdd H a", "20211231 3 PM", NO_MATCH},
        {"yyyyMMdd H:m:s", "20211231 23:59:60", NO_MATCH},
        {0},
    };
    check(examples);
}

TEST(literals_and_optional_sections)
{
    static const example examples[] = {
        {"yyyy年M月d日", "2021年2月3日", "2021-02-03T00:00:00Z"},
        {"d MMM ''yy H 'o''clock'", "3 Feb '21 4 o'clock", "2021-02-03T04:00:00Z"},
        {"yyyyMMdd['T'HH[:mm]]", "20210203T04", "2021-02-03T04:00:00Z"},
        {"yyyyMMdd['T'HH:mm]", "20210203T04", "2021-02-03T00:00:00Z"},
        {"[yyyy-MM-dd][dd/MM/yyyy]", "03/02/2021", "2021-02-03T00:00:00Z"},
        {0},
    };
    check(examples);
}

TEST(a_zone_in_the_text_wins)
{
    static const example examples[] = {
        {"yyyyMMdd X", "20210701 Z", "2021-07-01T00:00:00Z", "Asia/Tokyo"},
        {"yyyyMMdd X", "20210701 -0130", "2021-07-01T01:30:00Z"},
        {"yyyyMMdd XXX", "20210701 -0130", NO_MATCH},
        {"yyyyMMdd xxx", "20210701 Z", NO_MATCH},
        {"yyyyMMdd[ Z]", "20210701 +1900", NO_MATCH},
        {"yyyyMMdd O", "20210701 GMT-8", "2021-07-01T08:00:00Z"},
        {"yyyyMMdd VV", "20210701 Europe/Paris!", "2021-06-30T22:00:00Z"},
        {"yyyyMMdd VV", "20210701 ../zoneinfo/UTC", NO_MATCH},
        {"yyyyMMdd z", "20210701 EST", "2021-07-01T04:00:00Z"},
        {"yyyyMMdd z", "20210701 GMT-01:00", "2021-07-01T01:00:00Z"},
        {"yyyyMMdd zzzz", "20210101 Pacific Standard Time", "2021-01-01T08:00:00Z"},
        {"yyyyMMdd XXX VV", "20210701 -01:00 Asia/Tokyo", "2021-07-01T01:00:00Z"},
        {0},
    };
    check(examples);
}

TEST(regions_have_rules_for_every_year)
{
    static const example examples[] = {
        {"yyyyMMdd HH:mm", "20210314 02:30", "2021-03-14T07:30:00Z", "America/New_York"},
        {"yyyyMMdd HH:mm", "20211107 01:30", "2021-11-07T05:30:00Z", "America/New_York"},
        {"yyyyMMdd HH:mm z", "20211107 01:30 EDT", "2021-11-07T05:30:00Z"},
        {"yyyyMMdd HH:mm z", "20211107 01:30 EST", "2021-11-07T06:30:00Z"},
        {"yyyyMMdd", "18000701", "1800-07-01T04:56:02Z", "America/New_York"},
        {"yyyyMMdd", "20500701", "2050-07-01T04:00:00Z", "America/New_York"},
        {"yyyyMMdd", "99990701", "9999-07-01T04:00:00Z", "America/New_York"},
        {"yyyyMMdd", "20500101", "2050-01-01T00:00:00Z", "Europe/Dublin"},
        {"yyyyMMdd", "20210701", "2021-07-01T03:30:00Z", "-0330"},
        {0},
    };
    check(examples);
}

TEST(bad_patterns_and_zones_say_why)
{
    static const example examples[] = {
        {"yyyy-ddd", "", "ddd has the wrong number of letters"},
        {"yyyy b", "", "the letter b is not supported"},
        {"yyyy 'at", "", "a quote is never closed"},
        {"yyyy]", "", "a ] has no ["},
        {"yyyy#", "", "# is reserved"},
        {"yyyy p", "", "p must be followed"},
        {"HH:mm", "", "it has no year"},
        {"yyyy", "", "unknown time zone", "+19:00"},
        {"yyyy", "", "unknown time zone", "ABC5"},
        {"yyyy", "", "unknown time zone", ""},
        {0},
    };
    check(examples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_take_their_widths),
        cmocka_unit_test(days_are_checked_and_clamped),
        cmocka_unit_test(hours_follow_their_clock),
        cmocka_unit_test(literals_and_optional_sections),
        cmocka_unit_test(a_zone_in_the_text_wins),
        cmocka_unit_test(regions_have_rules_for_every_year),
        cmocka_unit_test(bad_patterns_and_zones_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
