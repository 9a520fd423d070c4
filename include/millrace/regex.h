/* Regular expressions in Java's syntax, over valid UTF-8. */
#ifndef MILLRACE_REGEX_H
#define MILLRACE_REGEX_H

#include "millrace/base.h"

/* A compiled pattern, which threads may share. */
typedef struct mr_regex mr_regex;

enum {
    MR_REGEX_IGNORE_CASE = 1 << 0,
    MR_REGEX_MULTILINE = 1 << 1,
    MR_REGEX_DOTALL = 1 << 2,
    MR_REGEX_LITERAL = 1 << 3,
    MR_REGEX_WHOLE = 1 << 4, /* A match must span the whole text. */
};

/* Fails with MR_ERR_CONFIG. */
MR_API mr_status mr_regex_compile(mr_str pattern, unsigned flags, mr_regex **regex, mr_error *err);
/* Takes `void *` to suit mr_setup_defer. */
MR_API void mr_regex_free(void *regex);
/* Fails with MR_ERR_DOCUMENT when matching takes too long. Accepts bytes that are not UTF-8. */
MR_API mr_status mr_regex_test(const mr_regex *regex, mr_str text, bool *found, mr_error *err);

#endif
