/* UTF-8 text, and the text forms of numbers, bytes and instants, all as Java gives them. */
#ifndef MILLRACE_TEXT_H
#define MILLRACE_TEXT_H

#include "millrace/base.h"

/* The length of the longest prefix that is valid UTF-8: `text.len` when all of it is. */
MR_API size_t mr_utf8_valid_prefix(mr_str text);
MR_API bool mr_text_is_ascii(mr_str text);
/* Strips characters up to U+0020 from both ends. */
MR_API mr_str mr_text_trim(mr_str text);
/* Java's Character.isWhitespace. */
MR_API bool mr_char_is_whitespace(uint32_t code_point);
MR_API bool mr_text_is_blank(mr_str text);
/* Full Unicode case mapping in the root locale. */
MR_API mr_str mr_text_lower(mr_arena *arena, mr_str text);
MR_API mr_str mr_text_upper(mr_arena *arena, mr_str text);
/* Gives one character for each, whatever its neighbours are. The text must be valid. */
MR_API mr_str mr_text_lower_each(mr_arena *arena, mr_str text);
/* Lengths and cuts in UTF-16 units, which Java counts in. A cut inside a surrogate pair moves
   back, or forward if nothing would be left. */
MR_API size_t mr_utf16_length(mr_str text);
MR_API mr_str mr_utf16_prefix(mr_str text, size_t units);
/* A short, single-line, valid UTF-8 form of untrusted bytes, for a message. */
typedef struct {
    char text[168];
} mr_excerpt;
MR_API mr_excerpt mr_text_excerpt(mr_str bytes);

/* Room for any of the four forms below. They return the length and write no NUL. */
#define MR_FORMAT_MAX 48
MR_API size_t mr_format_int(char *out, int64_t number);
MR_API size_t mr_format_double(char *out, double number);
MR_API size_t mr_format_float(char *out, float number);
/* ISO 8601 in UTC, with 0, 3, 6 or 9 fraction digits. */
MR_API size_t mr_format_instant(char *out, int64_t epoch_seconds, uint32_t nanoseconds);
/* False unless all of the text is a number. */
MR_API bool mr_text_to_float(mr_str text, float *number);

/* Days from 1970-01-01 to a date of the proleptic Gregorian calendar; `month` is 1-12. */
MR_API int64_t mr_days_from_civil(int64_t year, int month, int day);

MR_API void mr_base64_append(mr_buf *out, mr_str bytes);
/* Standard, padded base64 only, with any white space between its groups of four. */
MR_API bool mr_base64_decode(mr_arena *arena, mr_str text, mr_str *bytes);
/* Takes both alphabets, passes over other characters and stops at the first `=`. */
MR_API mr_str mr_base64_decode_leniently(mr_arena *arena, mr_str text);

#endif
