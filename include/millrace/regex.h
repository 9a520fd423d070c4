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
/* Capturing groups, not counting the whole match. */
MR_API size_t mr_regex_group_count(const mr_regex *regex);
/* The number of the group with this name, or 0. */
MR_API size_t mr_regex_group_named(const mr_regex *regex, const char *name);

/* Searches text after text without allocating. It belongs to one thread, and borrows its regex. */
typedef struct mr_matcher mr_matcher;

MR_API mr_matcher *mr_matcher_new(const mr_regex *regex);
MR_API void mr_matcher_free(mr_matcher *matcher);
/* Starts on a text, which must be valid UTF-8. */
MR_API void mr_matcher_reset(mr_matcher *matcher, mr_str text);
/* Steps to the next match. Fails with MR_ERR_DOCUMENT when the text has taken too long. */
MR_API mr_status mr_matcher_find(mr_matcher *matcher, bool *found, mr_error *err);
/* A slice of the text: group 0 is the whole match, and a group that took no part is absent. */
MR_API mr_str mr_matcher_group(const mr_matcher *matcher, size_t group);
/* Java's String.split: empty pieces at the end are left out. The pieces are slices of `text`, and
   their list lasts until the matcher's next use. */
MR_API mr_status mr_matcher_split(mr_matcher *matcher, mr_str text, mr_str_list *pieces,
                                  mr_error *err);

#endif
