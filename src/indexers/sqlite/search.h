/* Searching the embedded index. */
#ifndef MR_INDEXERS_SQLITE_SEARCH_H
#define MR_INDEXERS_SQLITE_SEARCH_H

#include "millrace/embed.h"

/* These stand around each match in a snippet. Indexed text holds no control characters. */
#define MR_MATCH_START "\x02"
#define MR_MATCH_END "\x03"

typedef struct {
    mr_str id;
    mr_str index; /* Empty for the default one. */
    double score; /* Higher is better. */
    mr_str child; /* The attached child whose vector is nearest, or empty. */
    mr_str snippet;
    mr_str json;
} mr_hit;

typedef enum {
    MR_SEARCH_KEYWORD, /* Any word may match, and words in double quotes must stand together. */
    MR_SEARCH_VECTOR,
    MR_SEARCH_HYBRID,
    MR_SEARCH_ANY, /* Hybrid if the index has vectors, else keyword. */
} mr_search_mode;

typedef struct {
    const char *text; /* Valid UTF-8. */
    int64_t limit;
    mr_search_mode mode;
    /* Fills in the text's vector, from the field's model. */
    mr_status (*embed)(void *data, const mr_embedded_field *field, mr_embed_text *text,
                       mr_arena *arena, mr_error *err);
    void (*on_hit)(void *data, const mr_hit *hit);
    void *data;
} mr_query;

mr_status mr_index_search(const char *path, const mr_query *query, mr_error *err);

#endif
