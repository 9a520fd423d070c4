/* The named date formatters: most are a regular expression and a date pattern for its matches. */
#include "stages/parsing/date_formatters.h"

#include "stages/common/regex_options.h"
#include "stages/parsing/zone_text.h"

static const struct {
    const char *name;
    const char *regex;
    const char *pattern;
    bool clamps;
} known[] = {
    {"DateMonthStrFormatter", "\\b\\w+ \\d{1,2}, \\d{1,4}", "MMMM d, u", true},
    {"DatePipeFormatter", "\\d{4}\\|\\d{1,2}\\|\\d{1,2}", "u|M|d"},
    {"DateTwoYearsFormatter", "\\d{4}(?=\\W\\d)", "u"},
    {"DateYearOnlyFormatter", "^\\d{2,4}$", "u"},
    {"UnixTimestampFormatter"},
};

void mr_date_formatter_prepare(mr_date_formatter *formatter, mr_zones *zones, mr_setup *setup)
{
    mr_str name = formatter->class_name;
    mr_read_literal(&name, MR_STR("com.kmwllc.lucille.stage.dateformatters."));
    mr_buf choices = {0};
    size_t row = 0;
    for (; row < MR_COUNT(known) && !mr_str_equal(name, mr_str_from(known[row].name)); row++)
        mr_buf_printf(&choices, "%s%s", row ? ", " : "", known[row].name);

    mr_error err;
    if (row == MR_COUNT(known)) {
        mr_setup_error(setup, "formatters", "unknown date formatter '%s'; there are %.*s",
                       formatter->class_name.ptr, MR_STR_ARG(mr_buf_str(&choices)));
    } else if (known[row].regex) {
        formatter->clamps = known[row].clamps;
        formatter->regex = mr_prepare_regex(setup, "formatters", mr_str_from(known[row].regex),
                                            (mr_regex_flags){0});
        if (mr_date_pattern_compile(mr_setup_arena(setup), zones, mr_str_from(known[row].pattern),
                                    &formatter->pattern, &err) != MR_OK)
            mr_setup_error(setup, "formatters", "%s", err.message);
    }
    mr_buf_free(&choices);
}

static bool read_epoch_milliseconds(mr_str text, mr_date *date)
{
    bool negative = mr_read_literal(&text, MR_STR("-"));
    if (!negative)
        mr_read_literal(&text, MR_STR("+"));
    int64_t total = 0;
    for (size_t i = 0; i < text.len; i++) {
        int digit = text.ptr[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    date->seconds = total / 1000 - (total % 1000 < 0);
    date->nanoseconds = (uint32_t)((total % 1000 + 1000) % 1000) * 1000000;
    return text.len > 0;
}

mr_status mr_date_formatter_read(const mr_date_formatter *formatter, mr_str text, mr_zone zone,
                                 mr_date *date, bool *found, mr_error *err)
{
    if (!formatter->regex) {
        *found = read_epoch_milliseconds(text, date);
        return MR_OK;
    }
    mr_matcher_reset(formatter->matcher, text);
    for (;;) {
        MR_TRY(mr_matcher_find(formatter->matcher, found, err));
        if (!*found)
            return MR_OK;
        mr_str candidate = mr_matcher_group(formatter->matcher, 0);
        if (mr_date_pattern_read(formatter->pattern, candidate, zone, date) &&
            (formatter->clamps || !date->clamped))
            return MR_OK;
    }
}
