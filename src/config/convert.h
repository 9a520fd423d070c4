/* Reading config text as booleans, numbers, durations and sizes. */
#ifndef MR_CONFIG_CONVERT_H
#define MR_CONFIG_CONVERT_H

#include "millrace/base.h"

/* The length of the JSON number that starts a C string; 0 if none does. */
size_t mr_json_number_length(const char *text);

/* `text` is followed by a NUL. Each returns false if it is malformed or out of range. */
bool mr_convert_bool(mr_str text, bool *truth);
bool mr_convert_int(mr_str text, int64_t *number);
bool mr_convert_number(mr_str text, double *number);
bool mr_convert_duration(mr_str text, int64_t *milliseconds);
bool mr_convert_size(mr_str text, int64_t *bytes);

#endif
