/* Finding a set's terms in a text, in time that follows the text and the matches. */
#ifndef MR_STAGES_TERM_SEARCH_H
#define MR_STAGES_TERM_SEARCH_H

#include "stages/matching/term_set.h"

/* What may stand on either side of a match, besides an end of the text. */
typedef enum {
    MR_BESIDE_ANYTHING,
    MR_BESIDE_NON_ALPHABETIC,
    MR_BESIDE_NON_LETTER, /* Also allows what is alphabetic but no letter, such as a vowel sign. */
    MR_BESIDE_WHITESPACE,
} mr_term_boundary;

typedef struct {
    mr_str text; /* A slice of the searched text, in the form of a key. */
    const mr_term *term;
} mr_term_match;

/* Ordered by where they end, then longest first. The caller may rearrange them. */
typedef struct {
    mr_term_match *items;
    size_t count;
} mr_term_matches;

/* Belongs to one thread. */
typedef struct mr_term_search mr_term_search;

mr_term_search *mr_term_search_new(const mr_term_set *set, mr_term_boundary boundary);
void mr_term_search_free(mr_term_search *search);
/* With `first_only`, gives only the matches that end first. The list lasts until the next call. */
mr_term_matches mr_term_search_find(mr_term_search *search, mr_str text, bool first_only,
                                    mr_arena *arena);

#endif
