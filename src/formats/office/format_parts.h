/* A compiled number format. */
#ifndef MR_FORMATS_OFFICE_FORMAT_PARTS_H
#define MR_FORMATS_OFFICE_FORMAT_PARTS_H

#include "formats/office/number_format.h"

typedef enum {
    MR_PART_LITERAL,
    MR_PART_GENERAL,
    MR_PART_DIGIT, /* One of 0, # and ?. */
    MR_PART_POINT,
    MR_PART_EXPONENT,
    MR_PART_SLASH, /* Of a fraction. Its text is the denominator, if that is fixed. */
    MR_PART_DATE,  /* A run of one of y, m, d, h and s. */
    MR_PART_MINUTE,
    MR_PART_ELAPSED, /* [h], [m] or [s], less the brackets. */
    MR_PART_HALF_DAY,
    MR_PART_SUBSECOND, /* The zeros after the point. */
} mr_format_part_kind;

typedef struct {
    mr_format_part_kind kind;
    mr_str text;
} mr_format_part;

typedef struct {
    mr_format_part *parts;
    size_t count;
    mr_str comparison; /* Of a condition such as [>=100]; else empty. */
    double threshold;
    double scale; /* From percent signs and trailing commas. */
    bool has_grouping;
    bool is_date;
} mr_format_section;

enum {
    MR_FORMAT_SECTIONS = 3, /* A fourth is for text. */
    MR_LONGEST_FORMAT = 255,
};

struct mr_number_format {
    mr_format_section sections[MR_FORMAT_SECTIONS];
    size_t count;
};

/* The index of the first such part from `start` on, or else the count. */
size_t mr_format_find(const mr_format_section *section, size_t start, mr_format_part_kind kind);
/* False, with nothing written, for a number that is no date. */
bool mr_format_show_date(const mr_format_section *section, double serial, bool from_1904,
                         mr_buf *out);

#endif
