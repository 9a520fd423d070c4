/* The picture strings of XPath 3.1's format-integer, format-number and format-dateTime. */
#ifndef MR_JSONATA_PICTURES_H
#define MR_JSONATA_PICTURES_H

#include "formats/jsonata/library/library.h"

/* Integers */

typedef enum {
    JN_DIGITS,
    JN_LETTERS,
    JN_ROMAN,
    JN_WORDS,
    JN_NAMES, /* Only in dates. */
} jn_numbering;

typedef enum {
    JN_LOWER_CASE,
    JN_UPPER_CASE,
    JN_TITLE_CASE,
} jn_letter_case;

typedef struct {
    size_t position; /* Digits from the point. */
    mr_str mark;
} jn_separator;

typedef JN_LIST_OF(jn_separator) jn_separators;

typedef struct {
    jn_numbering numbering;
    jn_letter_case letter_case;
    bool ordinal;
    uint32_t zero;
    size_t mandatory, optional; /* Digits. */
    jn_separators separators;   /* Nearest the point first. */
} jn_integer_picture;

/* Rounded down. A long double holds every 64-bit integer. */
long double jn_exact_whole(jn_run *run, jn_value number);
jn_integer_picture jn_read_integer_picture(jn_run *run, mr_str text);
void jn_write_integer(jn_run *run, jn_writer *out, long double number,
                      const jn_integer_picture *picture);
/* False unless all of the text is a number in the picture's notation. */
bool jn_read_integer(jn_run *run, mr_str text, const jn_integer_picture *picture,
                     long double *number);
/* Writes ASCII digits in the family of `zero`, padded to `width`. Regular separators repeat. */
void jn_write_digits(jn_run *run, jn_writer *out, mr_str digits, size_t width, uint32_t zero,
                     const jn_separators *separators);
/* Changes lower-case ASCII. */
void jn_set_case(char *text, size_t length, jn_letter_case letter_case);

/* English, in lower case. */
void jn_write_words(jn_run *run, jn_writer *out, double number, bool ordinal);
bool jn_read_words(mr_str text, long double *number);

/* Decimals */

jn_value jn_format_number(jn_run *run, jn_value number, mr_str picture, jn_value options);

/* Dates */

typedef struct {
    mr_str literal;
    char component; /* 0 for a literal. */
    jn_integer_picture number;
    size_t max_width; /* 0 for no limit. */
    bool zulu;        /* A time zone of zero is "Z". */
} jn_date_part;

typedef JN_LIST_OF(jn_date_part) jn_date_picture;

typedef struct {
    int64_t year;
    int month, day;
} jn_date;

enum {
    JN_MINUTE = 60 * 1000,
    JN_HOUR = 60 * JN_MINUTE,
    JN_DAY = 24 * JN_HOUR,
};

jn_date_picture jn_read_date_picture(jn_run *run, mr_str text);
/* In lower case, for a value from 1 (from 0 for `P`). Absent past the last. */
mr_str jn_date_name(char component, int64_t value);
jn_date jn_date_of(int64_t epoch_days);
jn_value jn_format_date(jn_run *run, int64_t millis, int64_t offset_minutes,
                        jn_date_picture picture);
/* Both are false when the text does not fit. */
bool jn_parse_date(jn_run *run, mr_str text, jn_date_picture picture, int64_t *millis);
bool jn_parse_iso_date(mr_str text, int64_t *millis);
/* "Z", "+1", "-0530" or "+05:30". */
bool jn_parse_offset(mr_str text, int64_t *minutes);
/* The same throughout an evaluation. */
int64_t jn_now(jn_run *run);

#endif
