/* The parts of a pattern. Steps refer to each other by distance, so a part can be moved or copied.
 */
#include "stages/matching/query/steps.h"

#include <glib.h>
#include <unicode/uchar.h>

static const mr_step DEAD_END = {MR_STEP_JUMP, 0};

static mr_status insert(mr_steps *steps, int32_t at, mr_step step)
{
    if (steps->count == MR_PATTERN_MOST_STEPS)
        return mr_fail(steps->err, MR_ERR_CONFIG,
                       "the pattern is too large: with its repeats written out, it has more than "
                       "%d steps",
                       MR_PATTERN_MOST_STEPS);
    memmove(steps->items + at + 1, steps->items + at, (size_t)(steps->count++ - at) * sizeof step);
    steps->items[at] = step;
    return MR_OK;
}

static mr_status append(mr_steps *steps, mr_step step)
{
    return insert(steps, steps->count, step);
}

static mr_status take_range(mr_steps *steps, UChar32 low, UChar32 high)
{
    return append(steps, (mr_step){MR_STEP_TAKE, 1, low, high});
}

mr_status mr_steps_take_character(mr_steps *steps, UChar32 character)
{
    return take_range(steps, character, character);
}

mr_status mr_steps_take_any_character(mr_steps *steps)
{
    return take_range(steps, 0, UCHAR_MAX_VALUE);
}

mr_status mr_steps_take_any_text(mr_steps *steps)
{
    MR_TRY(mr_steps_take_any_character(steps));
    return mr_steps_repeat(steps, steps->count - 1, 0, MR_UNBOUNDED);
}

mr_status mr_steps_dead_end(mr_steps *steps)
{
    return append(steps, DEAD_END);
}

mr_status mr_steps_take_one_of(mr_steps *steps, const USet *set)
{
    int32_t ranges = uset_getItemCount(set);
    for (int32_t i = 0; i < ranges; i++) {
        int32_t later = ranges - 1 - i;
        mr_step step = {MR_STEP_TAKE, later ? 2 * later : 1};
        uset_getItem(set, i, &step.low, &step.high, NULL, 0, &(UErrorCode){U_ZERO_ERROR});
        if (later)
            MR_TRY(append(steps, (mr_step){MR_STEP_FORK, 2}));
        MR_TRY(append(steps, step));
    }
    return ranges ? MR_OK : mr_steps_dead_end(steps);
}

static mr_status make_optional(mr_steps *steps, int32_t start)
{
    return insert(steps, start, (mr_step){MR_STEP_FORK, steps->count - start + 1});
}

static void cut(mr_steps *steps, int32_t start, mr_step part[MR_PATTERN_MOST_STEPS])
{
    memcpy(part, steps->items + start, (size_t)(steps->count - start) * sizeof *part);
    steps->count = start;
}

mr_status mr_steps_repeat(mr_steps *steps, int32_t start, int32_t least, int32_t most)
{
    int32_t size = steps->count - start;
    mr_step part[MR_PATTERN_MOST_STEPS];
    cut(steps, start, part);
    int32_t copies = most == MR_UNBOUNDED ? MAX(least, 1) : most;
    for (int32_t copy = 0; size && copy < copies; copy++) {
        start = steps->count;
        for (int32_t i = 0; i < size; i++)
            MR_TRY(append(steps, part[i]));
        if (most == MR_UNBOUNDED && copy == copies - 1)
            MR_TRY(append(steps, (mr_step){MR_STEP_FORK, -size}));
        if (copy >= least)
            MR_TRY(make_optional(steps, start));
    }
    return MR_OK;
}

mr_status mr_steps_open_alternative(mr_steps *steps, int32_t start, int32_t *mark)
{
    MR_TRY(mr_steps_dead_end(steps));
    *mark = steps->count;
    return make_optional(steps, start);
}

void mr_steps_close_alternative(mr_steps *steps, int32_t mark)
{
    steps->items[mark].distance = steps->count - mark;
}

/* The most numbers from `*low` on that are fixed digits, a range of one digit, and free digits. */
static mr_status take_number_block(mr_steps *steps, int64_t *low, int64_t high, int width)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%0*" G_GINT64_FORMAT, width, *low);
    int varying = length - 1;
    int64_t unit = 1;
    for (; varying > 0 && digits[varying] == '0' && *low + unit * 10 - 1 <= high; varying--)
        unit *= 10;
    int64_t units = MIN('9' + 1 - digits[varying], (high + 1 - *low) / unit);
    *low += units * unit;
    for (int i = 0; i < length; i++) {
        UChar32 first = (uint8_t)digits[i];
        UChar32 last = i < varying ? first : i > varying ? '9' : first + (UChar32)units - 1;
        MR_TRY(take_range(steps, first, last));
    }
    return MR_OK;
}

mr_status mr_steps_take_number(mr_steps *steps, int64_t low, int64_t high, int width)
{
    if (!width) {
        MR_TRY(mr_steps_take_character(steps, '0'));
        MR_TRY(mr_steps_repeat(steps, steps->count - 1, 0, MR_UNBOUNDED));
    }
    int32_t start = steps->count;
    MR_TRY(take_number_block(steps, &low, high, width));
    while (low <= high) {
        int32_t mark = 0;
        MR_TRY(mr_steps_open_alternative(steps, start, &mark));
        MR_TRY(take_number_block(steps, &low, high, width));
        mr_steps_close_alternative(steps, mark);
    }
    return MR_OK;
}

/* A place in each half of an intersection. Pair n is written as steps 2n and 2n + 1. */
typedef struct {
    int32_t in[2];
} pair;

typedef struct {
    const mr_step *halves[2];
    pair ends;
    int32_t count;
    pair pairs[MR_PATTERN_MOST_STEPS];
} product;

/* How far it is from pair `from` to `wanted`, which is listed if it is new. */
static int32_t distance_to(product *p, int32_t from, pair wanted)
{
    int32_t n = 0;
    while (n < p->count && memcmp(&p->pairs[n], &wanted, sizeof wanted) != 0)
        n++;
    if (n == p->count && p->count < MR_PATTERN_MOST_STEPS)
        p->pairs[p->count++] = wanted;
    return 2 * (n - from);
}

/* One half moves alone while it can; then both take a character together. */
static void steps_of_pair(product *p, int32_t n, mr_step out[2])
{
    pair at = p->pairs[n];
    for (size_t half = 0; half < 2; half++) {
        const mr_step *step = p->halves[half] + at.in[half];
        if (at.in[half] == p->ends.in[half] || step->kind == MR_STEP_TAKE)
            continue;
        at.in[half] += step->distance;
        out[0] = (mr_step){step->kind, distance_to(p, n, at)};
        at.in[half] += 1 - step->distance;
        if (step->kind == MR_STEP_FORK)
            out[1] = (mr_step){MR_STEP_JUMP, distance_to(p, n, at) - 1};
        return;
    }
    if (at.in[0] == p->ends.in[0] || at.in[1] == p->ends.in[1])
        return;
    mr_step a = p->halves[0][at.in[0]];
    mr_step b = p->halves[1][at.in[1]];
    pair next = {{at.in[0] + a.distance, at.in[1] + b.distance}};
    if (a.low <= b.high && b.low <= a.high)
        out[0] = (mr_step){MR_STEP_TAKE, distance_to(p, n, next), MAX(a.low, b.low),
                           MIN(a.high, b.high)};
}

mr_status mr_steps_intersect(mr_steps *steps, int32_t start, int32_t middle)
{
    pair ends = {{middle - start, steps->count - middle}};
    mr_step part[MR_PATTERN_MOST_STEPS];
    cut(steps, start, part);
    product p = {{part, part + ends.in[0]}, ends, .count = 1};
    for (int32_t n = 0; n < p.count; n++) {
        mr_step out[2] = {DEAD_END, DEAD_END};
        steps_of_pair(&p, n, out);
        MR_TRY(append(steps, out[0]));
        MR_TRY(append(steps, out[1]));
    }
    int32_t both_ended = start + distance_to(&p, 0, ends);
    if (both_ended < steps->count)
        steps->items[both_ended].distance = steps->count - both_ended;
    return MR_OK;
}
