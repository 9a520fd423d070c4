/* Reading dates by the patterns of Java's DateTimeFormatter, in English. */
#ifndef MR_STAGES_DATE_PATTERN_H
#define MR_STAGES_DATE_PATTERN_H

#include "base/time_zone.h"

typedef struct mr_date_pattern mr_date_pattern;

typedef struct {
    int64_t seconds; /* Since 1970. */
    uint32_t nanoseconds;
    bool clamped; /* The text's day was past the end of its month. */
} mr_date;

/* The pattern lives in `arena`, and borrows `text` and `zones`. Fails with MR_ERR_CONFIG. */
mr_status mr_date_pattern_compile(mr_arena *arena, mr_zones *zones, mr_str text,
                                  const mr_date_pattern **pattern, mr_error *err);
/* Whether `text` starts with a date. `zone` applies when the text gives none. */
bool mr_date_pattern_read(const mr_date_pattern *pattern, mr_str text, mr_zone zone, mr_date *date);

#endif
