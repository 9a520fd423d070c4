/* Which of the common date patterns read a text. */
#include "cli/init/init.h"
#include "stages/parsing/date_pattern.h"

#define TIME "( \\d\\d?:\\d\\d(:\\d\\d)?)?"
#define TIME_PATTERN "[ H:mm[:ss]]"

/* A pattern reads the start of a text, so the expression vouches for the rest. An instant in
   ISO 8601 is not here, since it needs no parsing. Nor is a year of two digits, which is a guess.
 */
static const struct {
    const char *shape;
    const char *pattern;
} forms[] = {
    {"\\d{4}-\\d\\d-\\d\\d" TIME, "yyyy-MM-dd" TIME_PATTERN},
    {"\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d(:\\d\\d)?", "yyyy-MM-dd'T'HH:mm[:ss]"},
    {"\\d{4}/\\d\\d?/\\d\\d?" TIME, "yyyy/M/d" TIME_PATTERN},
    {"\\d\\d?/\\d\\d?/\\d{4}" TIME, "M/d/yyyy" TIME_PATTERN},
    {"\\d\\d?/\\d\\d?/\\d{4}" TIME, "d/M/yyyy" TIME_PATTERN},
    {"\\d\\d?[.]\\d\\d?[.]\\d{4}" TIME, "d.M.yyyy" TIME_PATTERN},
    {"\\d\\d?[.]\\d\\d?[.]\\d{4}" TIME, "M.d.yyyy" TIME_PATTERN},
    {"\\d\\d?-\\d\\d?-\\d{4}" TIME, "d-M-yyyy" TIME_PATTERN},
    {"\\d\\d?-\\d\\d?-\\d{4}" TIME, "M-d-yyyy" TIME_PATTERN},
    {"\\d\\d? [A-Za-z]+ \\d{4}" TIME, "d [MMMM][MMM] yyyy" TIME_PATTERN},
    {"\\d\\d?-[A-Za-z]{3}-\\d{4}" TIME, "d-MMM-yyyy" TIME_PATTERN},
    {"[A-Za-z]+ \\d\\d?, \\d{4}" TIME, "[MMMM][MMM] d, yyyy" TIME_PATTERN},
    {"\\w{3}, \\d\\d? \\w{3} \\d{4} \\d\\d:\\d\\d:\\d\\d (GMT|[-+]\\d{4})",
     "EEE, d MMM yyyy HH:mm:ss [Z]['GMT']"},
};

struct mr_date_guesser {
    mr_zones *zones;
    GRegex *shapes[MR_COUNT(forms)];
    const mr_date_pattern *patterns[MR_COUNT(forms)];
};

mr_date_guesser *mr_date_guesser_new(mr_arena *arena)
{
    mr_date_guesser *guesser = mr_arena_zero(arena, sizeof *guesser);
    guesser->zones = mr_zones_new();
    for (size_t i = 0; i < MR_COUNT(forms); i++) {
        mr_error err;
        const char *whole = mr_arena_printf(arena, "^%s\\z", forms[i].shape).ptr;
        guesser->shapes[i] = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
        if (mr_date_pattern_compile(arena, guesser->zones, mr_str_from(forms[i].pattern),
                                    &guesser->patterns[i], &err) != MR_OK)
            g_error("%s", err.message);
    }
    return guesser;
}

void mr_date_guesser_free(mr_date_guesser *guesser)
{
    for (size_t i = 0; i < MR_COUNT(forms); i++)
        g_regex_unref(guesser->shapes[i]);
    mr_zones_free(guesser->zones);
}

uint32_t mr_date_guess(const mr_date_guesser *guesser, uint32_t patterns, mr_str text)
{
    uint32_t readers = 0;
    for (size_t i = 0; i < MR_COUNT(forms); i++) {
        mr_date date;
        if (patterns >> i & 1 &&
            mr_date_pattern_read(guesser->patterns[i], text, (mr_zone){0}, &date) &&
            !date.clamped &&
            g_regex_match_full(guesser->shapes[i], text.ptr, (gssize)text.len, 0, 0, NULL, NULL))
            readers |= 1U << i;
    }
    return readers;
}

const char *mr_date_guess_take(uint32_t *patterns)
{
    if (!*patterns)
        return NULL;
    int first = __builtin_ctz(*patterns);
    *patterns &= *patterns - 1;
    return forms[first].pattern;
}
