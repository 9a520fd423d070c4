/* The errors and warnings found in a config, gathered so that one pass reports them all. */
#ifndef MR_CONFIG_PROBLEMS_H
#define MR_CONFIG_PROBLEMS_H

#include <glib.h>

#include "millrace/base.h"

typedef struct {
    const char *file; /* NULL when unknown */
    int line;         /* 0 when unknown */
} mr_place;

/* A zeroed one is empty and ready. */
typedef struct {
    mr_buf text; /* A line each: "file:line: error: message" */
    size_t errors;
    size_t warnings;
} mr_problems;

typedef enum {
    MR_PROBLEM_ERROR,
    MR_PROBLEM_WARNING,
} mr_severity;

void mr_problems_add(mr_problems *problems, mr_severity severity, mr_place place,
                     const char *format, va_list arguments) MR_PRINTF(4, 0);
void mr_problems_error(mr_problems *problems, mr_place place, const char *format, ...)
    MR_PRINTF(3, 4);
void mr_problems_warn(mr_problems *problems, mr_place place, const char *format, ...)
    MR_PRINTF(3, 4);
void mr_problems_free(mr_problems *problems);

/* Picks a "did you mean". Start from `{word}` and offer each candidate. */
typedef struct {
    mr_str word;
    const char *best; /* NULL while nothing is close enough */
    size_t distance;
} mr_suggestion;

void mr_suggestion_offer(mr_suggestion *suggestion, const char *candidate);
/* "; did you mean 'x'?", or "" when there is no suggestion. */
const char *mr_suggestion_text(const mr_suggestion *suggestion, mr_arena *arena);

#endif
