/* Finding a pattern in a text. A pattern is a string, a regular expression or a matcher function.
 */
#ifndef MR_JSONATA_MATCHES_H
#define MR_JSONATA_MATCHES_H

#include "formats/jsonata/library/library.h"

typedef struct {
    mr_str text;  /* A slice of what was searched. */
    size_t index; /* Where it starts, in UTF-16 units; not set for a string. */
    jn_list groups;
} jn_match;

typedef JN_LIST_OF(jn_match) jn_matches;

/* The first `limit` of them, all found before any is used, since a user of one may search too. */
jn_matches jn_find_matches(jn_run *run, const jn_call *call, mr_str text, jn_value pattern,
                           size_t limit);
/* As $match gives it. */
jn_value jn_match_object(jn_run *run, const jn_match *match);
/* As a matcher function gives it. */
jn_value jn_matcher_object(jn_run *run, const jn_match *match, jn_value next);

#endif
