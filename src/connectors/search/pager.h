/* Reading a search engine's results page by page. Hits stay as JSON, for workers to decode. */
#ifndef MR_CONNECTORS_SEARCH_PAGER_H
#define MR_CONNECTORS_SEARCH_PAGER_H

#include "millrace/connector.h"

typedef struct mr_pager mr_pager;

struct mr_pager {
    /* The connector sets these. */
    const char *name;
    int64_t patience;
    const mr_limits *limits;
    /* One attempt at the next page, whose reply goes in `arena`. It sets `hits` to a JSON array,
       and `is_last`. A transient MR_ERR_SERVICE is tried again. */
    mr_status (*fetch)(mr_pager *pager, mr_error *err);
    /* Optional: fails unless `count` is all that there should be. */
    mr_status (*check_end)(mr_pager *pager, mr_error *err);
    const mr_decoder *decoder;
    void *connector; /* Also the decoder's state. */

    mr_arena *arena;
    mr_str hits;
    bool is_last;
    uint64_t count;
    bool was_cut_short;
};

#define MR_RETRY_TIMEOUT_OPTION(member_offset)                                                     \
    {                                                                                              \
        .name = "retryTimeout", .type = MR_OPT_DURATION, .default_value = "30s", .min = "0",       \
        .tuning = true,                                                                            \
        .help = "How long to keep asking for a page while the server is busy or out of reach.",    \
        .offset = (member_offset)                                                                  \
    }

/* A failure before the first hit fails the connector. A later one is counted, and sets
   `was_cut_short`. */
mr_status mr_pager_run(mr_pager *pager, mr_publisher *publisher, mr_error *err);

/* A JSON object whose members are not decoded until they are read. */
mr_status mr_pager_parse(const mr_pager *pager, mr_str json, mr_arena *arena, mr_doc **object,
                         mr_error *err);
/* The JSON of one member; `null` if there is none. */
mr_str mr_pager_member(const mr_doc *object, const char *name);

#endif
