/* Putting a pattern's steps together. Each call fails with MR_ERR_CONFIG when there are too many.
 */
#ifndef MR_STAGES_QUERY_STEPS_H
#define MR_STAGES_QUERY_STEPS_H

#include <unicode/uset.h>

#include "stages/matching/query/pattern.h"

enum {
    MR_UNBOUNDED = -1
};

typedef struct {
    mr_error *err;
    int32_t count;
    mr_step items[MR_PATTERN_MOST_STEPS];
} mr_steps;

mr_status mr_steps_take_character(mr_steps *steps, UChar32 character);
mr_status mr_steps_take_any_character(mr_steps *steps);
mr_status mr_steps_take_any_text(mr_steps *steps);
mr_status mr_steps_take_one_of(mr_steps *steps, const USet *set);
mr_status mr_steps_dead_end(mr_steps *steps);
/* Exactly `width` digits or, if that is 0, a number after any count of zeros. */
mr_status mr_steps_take_number(mr_steps *steps, int64_t low, int64_t high, int width);

/* The rest change the part from `start` on. */

mr_status mr_steps_repeat(mr_steps *steps, int32_t start, int32_t least, int32_t most);
/* What is added between these two calls becomes an alternative to the part. */
mr_status mr_steps_open_alternative(mr_steps *steps, int32_t start, int32_t *mark);
void mr_steps_close_alternative(mr_steps *steps, int32_t mark);
/* Leaves a part that takes what both of its halves, which meet at `middle`, would take. */
mr_status mr_steps_intersect(mr_steps *steps, int32_t start, int32_t middle);

#endif
