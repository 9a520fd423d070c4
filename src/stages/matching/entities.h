/* What ExtractEntities and ExtractEntitiesFST share: all but the choice and order of matches. */
#ifndef MR_STAGES_ENTITIES_H
#define MR_STAGES_ENTITIES_H

#include "stages/common/pairs.h"
#include "stages/matching/term_search.h"

typedef struct mr_entities mr_entities;

/* The first member of either stage. */
struct mr_entities {
    mr_pairs pairs;
    mr_str_list dictionaries;
    bool ignore_case;
    bool only_whole_words;
    bool use_payloads;
    mr_str entity_field;
    /* The stage sets these four. `select` gives the matches to report for one text, in order. */
    mr_term_case letter_case;
    mr_term_boundary boundary;
    bool one_text_per_source; /* The first that has matches. */
    mr_term_matches (*select)(const mr_entities *stage, mr_str text, mr_arena *arena);
    const mr_term_set *terms;
    mr_term_search *search;
};

extern const mr_option mr_entities_options[];

void mr_entities_prepare(mr_entities *stage, mr_setup *setup);
mr_status mr_entities_start(void *self, mr_run *run, size_t worker, mr_error *err);
mr_status mr_entities_stop(void *self, mr_error *err);
mr_status mr_entities_process(void *self, mr_doc *doc, mr_error *err);

/* Orders matches by where they start, then shortest first, then by spelling. */
void mr_matches_sort_by_start(mr_term_matches matches);

#endif
