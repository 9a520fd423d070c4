/* Running a pattern: all of its ways through a word advance together. */
#include <unicode/utf8.h>

#include "stages/matching/query/pattern.h"

typedef struct {
    uint64_t has[MR_PATTERN_MOST_STEPS / 64 + 1];
    int32_t count;
    int16_t members[MR_PATTERN_MOST_STEPS + 1];
} step_set;

static void clear(step_set *set)
{
    memset(set->has, 0, sizeof set->has);
    set->count = 0;
}

static bool has(const step_set *set, int32_t step)
{
    return set->has[step / 64] >> step % 64 & 1;
}

static void add(step_set *set, int32_t step)
{
    if (!has(set, step)) {
        set->has[step / 64] |= (uint64_t)1 << step % 64;
        set->members[set->count++] = (int16_t)step;
    }
}

/* Adds every step that can be reached without taking a character. */
static void spread(const mr_pattern *pattern, step_set *set)
{
    for (int32_t i = 0; i < set->count; i++) {
        int32_t at = set->members[i];
        if (at == pattern->count || pattern->steps[at].kind == MR_STEP_TAKE)
            continue;
        add(set, at + pattern->steps[at].distance);
        if (pattern->steps[at].kind == MR_STEP_FORK)
            add(set, at + 1);
    }
}

static void begin(const mr_pattern *pattern, step_set *set)
{
    clear(set);
    add(set, 0);
    spread(pattern, set);
}

static void take(const mr_pattern *pattern, const step_set *from, UChar32 c, step_set *to)
{
    clear(to);
    for (int32_t i = 0; i < from->count; i++) {
        int32_t at = from->members[i];
        const mr_step *step = pattern->steps + at;
        if (at < pattern->count && step->kind == MR_STEP_TAKE && c >= step->low && c <= step->high)
            add(to, at + step->distance);
    }
    spread(pattern, to);
}

static uint8_t first_byte(UChar32 c)
{
    uint8_t bytes[U8_MAX_LENGTH];
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, c);
    return bytes[0];
}

const mr_pattern *mr_pattern_new(mr_arena *arena, const mr_step *steps, int32_t count)
{
    mr_pattern *pattern = mr_arena_alloc(arena, sizeof *pattern);
    size_t size = (size_t)count * sizeof *steps;
    *pattern = (mr_pattern){memcpy(mr_arena_alloc(arena, size), steps, size), count};
    step_set start;
    begin(pattern, &start);
    for (int32_t at = 0; at < count; at++) {
        if (!has(&start, at) || steps[at].kind != MR_STEP_TAKE)
            continue;
        for (unsigned byte = first_byte(steps[at].low); byte <= first_byte(steps[at].high); byte++)
            pattern->may_start[byte] = true;
    }
    return pattern;
}

bool mr_pattern_matches(const mr_pattern *pattern, mr_str word)
{
    if (!pattern->may_start[(uint8_t)word.ptr[0]])
        return false;
    step_set sets[2];
    size_t now = 0;
    begin(pattern, &sets[now]);
    for (size_t at = 0; at < word.len && sets[now].count; now ^= 1) {
        UChar32 c;
        U8_NEXT_UNSAFE(word.ptr, at, c);
        take(pattern, &sets[now], c, &sets[now ^ 1]);
    }
    return has(&sets[now], pattern->count);
}
