/* The items of an RSS, RDF or Atom feed. */
#ifndef MR_FORMATS_FEED_FEED_H
#define MR_FORMATS_FEED_FEED_H

#include "millrace/options.h"

/* A text that the item lacks is absent. */
typedef struct {
    mr_str author;
    mr_str comments;
    mr_str content;
    mr_str description;
    mr_str guid;
    mr_str link;
    mr_str title;
    mr_str date;                /* As written. */
    const mr_value *categories; /* These three may be NULL. */
    const mr_value *enclosures;
    const mr_value *is_permalink;
} mr_feed_item;

typedef struct {
    mr_feed_item *items;
    size_t count;
} mr_feed;

/* The encoding is that of a byte-order mark, the XML declaration or `content_type`, which may be
   absent; or else UTF-8. Fails with MR_ERR_DOCUMENT. */
mr_status mr_feed_parse(mr_str bytes, mr_str content_type, const mr_limits *limits, mr_arena *arena,
                        mr_feed *feed, mr_error *err);
/* Reads RFC 822 or ISO 8601 into microseconds since 1970. A time without a zone is in UTC. */
bool mr_feed_read_date(mr_str text, int64_t *microseconds);

#endif
