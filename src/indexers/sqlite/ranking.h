/* The two ways of ranking documents for a query, which search.c combines. */
#ifndef MR_INDEXERS_SQLITE_RANKING_H
#define MR_INDEXERS_SQLITE_RANKING_H

#include <glib.h>

#include "clients/sqlite.h"
#include "indexers/sqlite/search.h"

typedef struct {
    int64_t document;
    double score;
    int64_t vector; /* The rowid of its nearest vector, or 0. */
} mr_candidate;

/* Sorts an array of candidates, best first, and keeps each document's best, up to `limit`. */
void mr_candidates_keep_best(GArray *candidates, size_t limit);

/* The FTS5 phrases of what a person typed. */
GStrv mr_keyword_phrases(const char *typed);
/* Adds the best documents by BM25. */
mr_status mr_keyword_rank(sqlite3 *db, GStrv phrases, size_t limit, GArray *candidates,
                          mr_error *err);
/* The BM25 of a document of average length that has each phrase once. */
mr_status mr_keyword_full_score(sqlite3 *db, GStrv phrases, double *score, mr_error *err);
/* Appends nothing if the document does not match. */
mr_status mr_keyword_snippet(sqlite3 *db, GStrv phrases, int64_t document, GString *out,
                             mr_error *err);

/* Adds the best documents by cosine; none if the index has no vectors. */
mr_status mr_nearest_rank(sqlite3 *db, const mr_query *query, size_t limit, GArray *candidates,
                          mr_error *err);
/* The start of the text that a vector was made from, and the child that has it. */
mr_status mr_nearest_passage(sqlite3 *db, int64_t vector, mr_arena *arena, mr_hit *hit,
                             mr_error *err);

#endif
