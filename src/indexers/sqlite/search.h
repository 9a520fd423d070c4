/* Searching the embedded index. */
#ifndef MR_INDEXERS_SQLITE_SEARCH_H
#define MR_INDEXERS_SQLITE_SEARCH_H

#include "millrace/base.h"

/* These stand around each match in a snippet. Indexed text holds no control characters. */
#define MR_MATCH_START "\x02"
#define MR_MATCH_END "\x03"

typedef struct {
    mr_str id;
    mr_str index; /* Empty for the default one. */
    double score; /* BM25: higher is better. */
    mr_str snippet;
    mr_str json;
} mr_hit;

typedef struct {
    const char *text; /* Any of its words may match. Words in double quotes must stand together. */
    int64_t limit;
    void (*on_hit)(void *data, const mr_hit *hit);
    void *data;
} mr_query;

mr_status mr_index_search(const char *path, const mr_query *query, mr_error *err);

#endif
