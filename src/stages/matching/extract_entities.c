/* ExtractEntities: find a dictionary's terms in text, in the order in which they end. */
#include <stdlib.h>

#include "millrace/text.h"
#include "stages/matching/entities.h"

typedef struct {
    mr_entities entities;
    bool only_whitespace_separated;
    bool stop_on_hit;
    bool ignore_overlaps;
} extract_entities;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_entities_options,
     .offset = offsetof(extract_entities, entities)},
    {.name = "onlyWhitespaceSeparated",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "A term counts only with white space, or an end of the text, on both sides.",
     .offset = offsetof(extract_entities, only_whitespace_separated)},
    {.name = "stopOnHit",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Keep only the first match in each value.",
     .offset = offsetof(extract_entities, stop_on_hit)},
    {.name = "ignoreOverlaps",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Of matches that overlap, keep the longest, and then the leftmost.",
     .offset = offsetof(extract_entities, ignore_overlaps)},
    {0},
};

static const char *end_of(const mr_term_match *match)
{
    return match->text.ptr + match->text.len;
}

static int compare_spellings(const void *a, const void *b, void *set)
{
    return mr_term_compare(set, ((const mr_term_match *)a)->term, ((const mr_term_match *)b)->term);
}

static void sort_ties_by_spelling(const mr_term_set *set, mr_term_matches matches)
{
    for (size_t first = 0, end = 0; first < matches.count; first = end) {
        while (end < matches.count && end_of(&matches.items[end]) == end_of(&matches.items[first]))
            end++;
        if (end - first > 1)
            qsort_r(matches.items + first, end - first, sizeof *matches.items, compare_spellings,
                    (void *)set);
    }
}

typedef struct {
    mr_term_match match;
    size_t length;
} candidate;

static int compare_candidates(const void *a, const void *b)
{
    const candidate *left = a;
    const candidate *right = b;
    if (left->length != right->length)
        return left->length > right->length ? -1 : 1;
    return (left->match.text.ptr > right->match.text.ptr) -
           (left->match.text.ptr < right->match.text.ptr);
}

static bool have_overlaps(mr_term_matches matches)
{
    for (size_t i = 1; i < matches.count; i++) {
        if (matches.items[i].text.ptr < end_of(&matches.items[i - 1]))
            return true;
    }
    return false;
}

/* Leaves the survivors in no particular order. Spellings of one term do not displace each other. */
static size_t remove_overlaps(mr_term_matches matches, mr_arena *arena)
{
    candidate *candidates = mr_arena_alloc(arena, matches.count * sizeof *candidates);
    const char *start = matches.items[0].text.ptr;
    for (size_t i = 0; i < matches.count; i++) {
        mr_str text = matches.items[i].text;
        candidates[i] = (candidate){matches.items[i], mr_utf16_length(text)};
        start = text.ptr < start ? text.ptr : start;
    }
    bool *taken = mr_arena_zero(arena, (size_t)(end_of(&matches.items[matches.count - 1]) - start));
    qsort(candidates, matches.count, sizeof *candidates, compare_candidates);

    size_t kept = 0;
    for (size_t i = 0; i < matches.count; i++) {
        mr_str text = candidates[i].match.text;
        bool *span = taken + (text.ptr - start);
        bool is_variant = kept && matches.items[kept - 1].text.ptr == text.ptr &&
                          matches.items[kept - 1].text.len == text.len;
        /* What was kept is no shorter than this, so it cannot lie inside. */
        if (is_variant || (!span[0] && !span[text.len - 1])) {
            memset(span, true, text.len);
            matches.items[kept++] = candidates[i].match;
        }
    }
    return kept;
}

static mr_term_matches select_matches(const mr_entities *entities, mr_str text, mr_arena *arena)
{
    const extract_entities *stage = (const extract_entities *)entities;
    mr_term_matches matches =
        mr_term_search_find(entities->search, text, stage->stop_on_hit, arena);
    if (stage->ignore_overlaps && !stage->stop_on_hit && have_overlaps(matches)) {
        matches.count = remove_overlaps(matches, arena);
        mr_matches_sort_by_start(matches);
        return matches;
    }
    sort_ties_by_spelling(entities->terms, matches);
    if (stage->stop_on_hit && matches.count)
        matches.count = 1;
    return matches;
}

static void prepare(void *self, mr_setup *setup)
{
    extract_entities *stage = self;
    mr_entities *entities = &stage->entities;
    entities->letter_case = entities->ignore_case ? MR_CASE_FOLDED : MR_CASE_KEPT;
    entities->boundary = entities->only_whole_words ? MR_BESIDE_NON_ALPHABETIC : MR_BESIDE_ANYTHING;
    if (stage->only_whitespace_separated)
        entities->boundary = MR_BESIDE_WHITESPACE;
    entities->select = select_matches;
    mr_entities_prepare(entities, setup);
}

const mr_stage_def mr_stage_extract_entities = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ExtractEntities",
            .summary = "Find the terms of dictionaries in text, and write their payloads in the "
                       "order in which the terms end.",
            .example = "source: [body], dest: [places], dictionaries: [places.csv], "
                       "ignoreOverlaps: true",
            .options = options,
            .size = sizeof(extract_entities),
            .prepare = prepare,
        },
    .start = mr_entities_start,
    .stop = mr_entities_stop,
    .process = mr_entities_process,
};
