/* The C++ library's shortest, locale-free conversions between numbers and text. */
#ifndef MR_BASE_CHARCONV_H
#define MR_BASE_CHARCONV_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each returns the end of what it wrote. Floats come out as "1.5e+10". */
char *mr_chars_from_int(char *out, char *end, int64_t number);
char *mr_chars_from_double(char *out, char *end, double number);
char *mr_chars_from_float(char *out, char *end, float number);
/* Each returns 0 unless all of the text is a number in range. */
int mr_chars_to_int(const char *text, const char *end, int64_t *number);
int mr_chars_to_double(const char *text, const char *end, double *number);
int mr_chars_to_float(const char *text, const char *end, float *number);

#ifdef __cplusplus
}
#endif

#endif
