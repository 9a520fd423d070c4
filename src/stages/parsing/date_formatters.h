/* ParseDate's named formatters, which find dates of a few fixed forms. */
#ifndef MR_STAGES_DATE_FORMATTERS_H
#define MR_STAGES_DATE_FORMATTERS_H

#include "millrace/regex.h"
#include "millrace/stage.h"
#include "stages/parsing/date_pattern.h"

typedef struct {
    mr_str class_name;
    const mr_regex *regex; /* Finds candidates; NULL for the formatter of epoch milliseconds. */
    const mr_date_pattern *pattern;
    bool clamps;
    mr_matcher *matcher; /* Each worker sets its own. */
} mr_date_formatter;

/* Fills in what `class_name` stands for, or reports an error. */
void mr_date_formatter_prepare(mr_date_formatter *formatter, mr_zones *zones, mr_setup *setup);
mr_status mr_date_formatter_read(const mr_date_formatter *formatter, mr_str text, mr_zone zone,
                                 mr_date *date, bool *found, mr_error *err);

#endif
