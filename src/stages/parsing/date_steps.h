/* What a date pattern is compiled to, and what reading a text by it gives. */
#ifndef MR_STAGES_DATE_STEPS_H
#define MR_STAGES_DATE_STEPS_H

#include "stages/parsing/date_pattern.h"
#include "stages/parsing/zone_text.h"

typedef enum {
    MR_DATE_ERA,
    MR_DATE_YEAR,
    MR_DATE_YEAR_OF_ERA,
    MR_DATE_WEEK_YEAR,
    MR_DATE_QUARTER,
    MR_DATE_MONTH,
    MR_DATE_WEEK,
    MR_DATE_DAY_OF_YEAR,
    MR_DATE_DAY,
    MR_DATE_WEEKDAY, /* Sunday is 1. */
    MR_DATE_HALF_DAY,
    MR_DATE_HOUR,
    MR_DATE_CLOCK_HOUR,
    MR_DATE_HOUR_OF_HALF,
    MR_DATE_CLOCK_HOUR_OF_HALF,
    MR_DATE_MINUTE,
    MR_DATE_SECOND,
    MR_DATE_NANOSECOND,
    MR_DATE_OFFSET,
    MR_DATE_FIELD_COUNT,
} mr_date_field;

typedef enum {
    MR_STEP_LITERAL,
    MR_STEP_NUMBER,
    MR_STEP_NAME,
    MR_STEP_OFFSET,
    MR_STEP_GMT_OFFSET,
    MR_STEP_ZONE_ID,
    MR_STEP_ZONE_NAME,
    MR_STEP_OPTIONAL,
    MR_STEP_PADDED,
} mr_date_step_kind;

typedef enum {
    MR_SIGN_NEVER,
    MR_SIGN_MINUS,
    MR_SIGN_IF_WIDE, /* A minus, or a plus exactly when there are more than the fewest digits. */
} mr_sign_rule;

typedef struct {
    mr_date_step_kind kind;
    mr_date_field field;
    union {
        char literal;
        struct {
            uint8_t min_digits, max_digits;
            mr_sign_rule sign;
            uint32_t reserved; /* Digits to leave for the fixed-width numbers that follow. */
            int32_t scale, base;
        } number;
        struct {
            const char *const *list; /* Ends with NULL. */
            size_t length;           /* How much of each counts; 0 for all. */
            int first_value;
        } names;
        struct {
            mr_offset_form form;
            bool accepts_z;
        } offset;
        bool full_name;
        struct {
            size_t steps; /* How many of the following steps are inside. */
            size_t width;
        } section;
    };
} mr_date_step;

struct mr_date_pattern {
    mr_date_step *steps;
    size_t count;
    mr_zones *zones;
};

typedef struct {
    uint32_t present; /* A bit for each field. */
    int32_t values[MR_DATE_FIELD_COUNT];
    mr_zone zone;
} mr_date_fields;

/* False when the fields are out of range, disagree or have no year. */
bool mr_date_resolve(const mr_date_fields *fields, mr_date *date);

#endif
