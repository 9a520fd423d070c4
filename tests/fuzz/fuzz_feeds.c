/* Feeds, and through them the XML parser and encodings: items or a message, all of it UTF-8. */
#include "fuzz.h"

#include "formats/feed/feed.h"

FUZZ(data, arena)
{
    static const mr_limits limits = {.max_record_bytes = 1 << 20, .max_depth = 20};
    mr_feed feed;
    mr_error err;
    if (mr_feed_parse(data, MR_STR_NONE, &limits, arena, &feed, &err) != MR_OK) {
        check_error(&err, MR_ERR_DOCUMENT);
        return;
    }
    for (const mr_feed_item *item = feed.items; feed.count--; item++) {
        CHECK(is_utf8(item->title) && is_utf8(item->content) && is_utf8(item->link));
        if (item->enclosures)
            write_json(item->enclosures, arena);
    }
}
