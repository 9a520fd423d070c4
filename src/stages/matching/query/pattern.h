/* Wildcards and Lucene's regular expressions, as automata that test a whole word. */
#ifndef MR_STAGES_QUERY_PATTERN_H
#define MR_STAGES_QUERY_PATTERN_H

#include "millrace/base.h"

enum {
    MR_PATTERN_MOST_STEPS = 1000
};

typedef enum {
    MR_STEP_TAKE, /* Takes a character from `low` to `high`, and goes `distance` steps on. */
    MR_STEP_FORK, /* Goes both to the next step and `distance` steps on. */
    MR_STEP_JUMP, /* Goes `distance` steps on. */
} mr_step_kind;

typedef struct {
    mr_step_kind kind;
    int32_t distance;
    int32_t low;
    int32_t high;
} mr_step;

/* A word matches if it can lead from the first step to just past the last. */
typedef struct {
    const mr_step *steps;
    int32_t count;
    bool may_start[256]; /* By a word's first byte. */
} mr_pattern;

/* Both fail with MR_ERR_CONFIG. */
mr_status mr_pattern_from_regex(mr_arena *arena, mr_str regex, const mr_pattern **pattern,
                                mr_error *err);
mr_status mr_pattern_from_wildcard(mr_arena *arena, mr_str wildcard, const mr_pattern **pattern,
                                   mr_error *err);

const mr_pattern *mr_pattern_new(mr_arena *arena, const mr_step *steps, int32_t count);
/* Never backtracks: the work is at most the word's length times the number of steps. */
bool mr_pattern_matches(const mr_pattern *pattern, mr_str word);

#endif
