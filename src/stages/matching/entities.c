/* The options of the two entity stages, and turning their matches into fields. */
#include "stages/matching/entities.h"

#include <stdlib.h>

const mr_option mr_entities_options[] = {
    MR_PAIRS_OPTIONS(offsetof(mr_entities, pairs)),
    {.name = "dictionaries",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "CSV files without a header. A row is a term and its payload; a lone term is its own "
             "payload. Of rows with the same term, the first wins.",
     .offset = offsetof(mr_entities, dictionaries)},
    {.name = "ignoreCase",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Find terms in any letter case.",
     .offset = offsetof(mr_entities, ignore_case)},
    {.name = "onlyWholeWords",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "A term counts only with no letter on either side of it.",
     .offset = offsetof(mr_entities, only_whole_words)},
    {.name = "usePayloads",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Write the payload of each term that is found, rather than the term.",
     .offset = offsetof(mr_entities, use_payloads)},
    {.name = "entityField",
     .type = MR_OPT_FIELD,
     .help = "With usePayloads, a field for the terms, in the order of their payloads.",
     .offset = offsetof(mr_entities, entity_field)},
    {0},
};

void mr_entities_prepare(mr_entities *stage, mr_setup *setup)
{
    mr_pairs_check(&stage->pairs, setup);
    if (stage->entity_field.ptr && !stage->use_payloads)
        mr_setup_warn(setup, "entityField", "entityField has no effect without usePayloads");
    stage->terms = mr_term_set_load(setup, "dictionaries", stage->dictionaries, stage->letter_case);
}

mr_status mr_entities_start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    mr_entities *stage = self;
    stage->search = mr_term_search_new(stage->terms, stage->boundary);
    return MR_OK;
}

mr_status mr_entities_stop(void *self, mr_error *err)
{
    mr_entities *stage = self;
    mr_term_search_free(stage->search);
    return MR_OK;
}

static int compare_starts(const void *a, const void *b)
{
    const mr_term_match *left = a;
    const mr_term_match *right = b;
    if (left->text.ptr != right->text.ptr)
        return left->text.ptr < right->text.ptr ? -1 : 1;
    if (left->text.len != right->text.len)
        return left->text.len < right->text.len ? -1 : 1;
    return (left->term > right->term) - (left->term < right->term);
}

void mr_matches_sort_by_start(mr_term_matches matches)
{
    for (size_t i = 1; i < matches.count; i++) {
        if (compare_starts(&matches.items[i - 1], &matches.items[i]) > 0) {
            qsort(matches.items, matches.count, sizeof *matches.items, compare_starts);
            return;
        }
    }
}

static mr_str term_of(const mr_entities *stage, const mr_term_match *match)
{
    return stage->letter_case == MR_CASE_FOLDED ? mr_term_spelling(stage->terms, match->term)
                                                : match->text;
}

static mr_str output_of(const mr_entities *stage, const mr_term_match *match)
{
    mr_str payload = stage->use_payloads ? mr_term_payload(stage->terms, match->term) : MR_STR_NONE;
    return payload.ptr ? payload : term_of(stage, match);
}

static mr_status extract(const mr_entities *stage, mr_doc *doc, mr_str source, mr_str dest,
                         mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    mr_builder outputs = {arena};
    mr_builder terms = {arena};
    bool lists_terms = stage->use_payloads && stage->entity_field.ptr;
    const mr_value *values = mr_doc_get(doc, source);
    bool found = false;
    for (size_t i = 0; i < mr_value_count(values) && !(found && stage->one_text_per_source); i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), arena);
        if (!text.len)
            continue;
        mr_term_matches matches = stage->select(stage, text, arena);
        for (size_t m = 0; m < matches.count; m++) {
            mr_builder_add_text(&outputs, output_of(stage, &matches.items[m]));
            if (lists_terms)
                mr_builder_add_text(&terms, term_of(stage, &matches.items[m]));
            found = true;
        }
    }
    if (!found)
        return MR_OK;
    mr_update_mode mode = stage->pairs.update_mode;
    MR_TRY(mr_doc_update(doc, dest, mode, mr_builder_array(&outputs), err));
    if (!lists_terms)
        return MR_OK;
    return mr_doc_update(doc, stage->entity_field, mode, mr_builder_array(&terms), err);
}

mr_status mr_entities_process(void *self, mr_doc *doc, mr_error *err)
{
    const mr_entities *stage = self;
    for (size_t i = 0; i < stage->pairs.source.count; i++)
        MR_TRY(extract(stage, doc, stage->pairs.source.items[i], mr_pairs_dest(&stage->pairs, i),
                       err));
    return MR_OK;
}
