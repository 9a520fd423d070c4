/* ExtractEntitiesFST: find a dictionary's terms in text, in the order in which they start. */
#include "stages/matching/entities.h"

typedef struct {
    mr_entities entities;
    bool stop_on_hit;
    bool ignore_overlaps;
    bool dictionaries_sorted;
} extract_entities_fst;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_entities_options,
     .offset = offsetof(extract_entities_fst, entities)},
    {.name = "stopOnHit",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Keep only the matches that start first in each source.",
     .offset = offsetof(extract_entities_fst, stop_on_hit)},
    {.name = "ignoreOverlaps",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "From left to right, keep the longest match and go on from its end.",
     .offset = offsetof(extract_entities_fst, ignore_overlaps)},
    {.name = "dictsSorted",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .tuning = true,
     .help = "Has no effect: dictionaries may be in any order.",
     .offset = offsetof(extract_entities_fst, dictionaries_sorted)},
    {0},
};

static size_t keep_leftmost_longest(mr_term_matches matches)
{
    size_t kept = 0;
    for (size_t i = 0; i < matches.count; i++) {
        mr_term_match match = matches.items[i];
        mr_str last = kept ? matches.items[kept - 1].text : MR_STR_NONE;
        if (kept && match.text.ptr == last.ptr)
            matches.items[kept - 1] = match;
        else if (!kept || match.text.ptr >= last.ptr + last.len)
            matches.items[kept++] = match;
    }
    return kept;
}

static size_t count_leftmost(mr_term_matches matches)
{
    size_t count = 0;
    while (count < matches.count && matches.items[count].text.ptr == matches.items[0].text.ptr)
        count++;
    return count;
}

static mr_term_matches select_matches(const mr_entities *entities, mr_str text, mr_arena *arena)
{
    const extract_entities_fst *stage = (const extract_entities_fst *)entities;
    mr_term_matches matches = mr_term_search_find(entities->search, text, false, arena);
    mr_matches_sort_by_start(matches);
    if (stage->ignore_overlaps)
        matches.count = keep_leftmost_longest(matches);
    if (stage->stop_on_hit)
        matches.count = count_leftmost(matches);
    return matches;
}

static void prepare(void *self, mr_setup *setup)
{
    extract_entities_fst *stage = self;
    mr_entities *entities = &stage->entities;
    entities->letter_case = entities->ignore_case ? MR_CASE_LOWERED : MR_CASE_KEPT;
    entities->boundary = entities->only_whole_words ? MR_BESIDE_NON_LETTER : MR_BESIDE_ANYTHING;
    entities->one_text_per_source = stage->stop_on_hit;
    entities->select = select_matches;
    mr_entities_prepare(entities, setup);
}

const mr_stage_def mr_stage_extract_entities_fst = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ExtractEntitiesFST",
            .summary = "Like ExtractEntities, but in the order in which the terms start; "
                       "ignoreCase writes terms in lower case.",
            .example = "source: [body], dest: [codes], dictionaries: [places.csv], "
                       "entityField: places",
            .options = options,
            .size = sizeof(extract_entities_fst),
            .prepare = prepare,
        },
    .start = mr_entities_start,
    .stop = mr_entities_stop,
    .process = mr_entities_process,
};
