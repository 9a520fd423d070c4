/* RSSConnector: a document for each item of an RSS or Atom feed, fetched once or again and again.
 */
#include <glib.h>

#include "base/clock.h"
#include "connectors/connectors.h"
#include "formats/feed/feed.h"
#include "millrace/http.h"
#include "millrace/input.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    MOST_REDIRECTS = 10,
    FIRST_PATIENCE_MS = 2000,
    PATIENCE_MS = 60 * 1000, /* A feed that has answered before is more likely to come back. */
};

typedef struct {
    mr_str url;
    bool uses_guid;
    int64_t cutoff;
    int64_t duration;
    int64_t interval;
    mr_http_settings settings;

    bool has_cutoff;
    bool polls;
    mr_str prefix;
    const mr_limits *limits;
    mr_http *http; /* NULL for a local file. */
    const char *path;
    const char *name; /* The URL without its credentials and query, which may be secret. */
} rss_connector;

static const mr_option options[] = {
    {.name = "rssURL",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "The feed: an http, https or file URL.",
     .offset = offsetof(rss_connector, url)},
    {.name = "useGuidForDocID",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "An item's guid is its id. If false, or if it has none, the id is a digest.",
     .offset = offsetof(rss_connector, uses_guid)},
    {.name = "pubDateCutoff",
     .type = MR_OPT_DURATION,
     .min = "0",
     .help = "Pass over items that are older than this. Undated ones are kept.",
     .offset = offsetof(rss_connector, cutoff)},
    {.name = "runDuration",
     .type = MR_OPT_DURATION,
     .min = "0",
     .help = "Keep fetching for this long, and publish the items that are new or changed.",
     .offset = offsetof(rss_connector, duration)},
    {.name = "refreshIncrement",
     .type = MR_OPT_DURATION,
     .min = "0",
     .help = "The pause between those fetches.",
     .offset = offsetof(rss_connector, interval)},
    {.type = MR_OPT_GROUP, .options = mr_http_options, .offset = offsetof(rss_connector, settings)},
    {0},
};

static void prepare_client(rss_connector *connector, mr_setup *setup, const char *url)
{
    mr_arena *arena = mr_setup_arena(setup);
    const char *host = strstr(url, "://") + strlen("://");
    const char *rest = host + strcspn(host, "/?#");
    connector->settings.max_redirects = MOST_REDIRECTS;
    connector->settings.use_compression |= !mr_setup_has(setup, "useCompression");
    connector->http = mr_setup_http(setup, "rssURL", "the server", mr_str_between(url, rest),
                                    &connector->settings);
    if (!connector->http)
        return;
    g_autofree char *escaped =
        g_uri_escape_string(rest, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "?#%[]", false);
    connector->path = mr_arena_printf(arena, "%s%s", *rest == '/' ? "" : "/", escaped).ptr;
    connector->name = mr_arena_printf(arena, "%s%.*s", mr_http_url(connector->http),
                                      (int)strcspn(rest, "?#"), rest)
                          .ptr;
}

static void prepare(void *self, mr_setup *setup)
{
    rss_connector *connector = self;
    connector->prefix = mr_setup_id_prefix(setup);
    connector->limits = mr_setup_limits(setup);
    connector->has_cutoff = mr_setup_has(setup, "pubDateCutoff");
    connector->polls = mr_setup_has(setup, "runDuration");
    if (connector->polls != mr_setup_has(setup, "refreshIncrement"))
        mr_setup_error(setup, NULL, "'runDuration' and 'refreshIncrement' must be given together");
    const char *url = mr_arena_copy(mr_setup_arena(setup), mr_text_trim(connector->url)).ptr;
    if (g_regex_match_simple("^https?://", url, G_REGEX_CASELESS, 0)) {
        prepare_client(connector, setup, url);
    } else if (g_regex_match_simple("^(file|classpath):", url, 0, 0)) {
        connector->name = url;
        if ((connector->path = mr_setup_local_path(setup, "rssURL", mr_str_from(url))))
            mr_setup_reads(setup, "rssURL", connector->path);
    } else {
        mr_setup_error(setup, "rssURL", "must start with http://, https:// or file:");
    }
}

/* Fetching */

typedef struct {
    const rss_connector *connector;
    mr_publisher *publisher;
    mr_arena *arena; /* For one fetch. */
    mr_feed feed;
    GHashTable *previous; /* The digests of the items of the last fetch that had any. */
    bool has_warned;
} reader;

static mr_status read_file(reader *self, mr_error *err)
{
    const rss_connector *connector = self->connector;
    mr_input *input;
    mr_file_info info;
    mr_str bytes;
    MR_TRY(mr_input_open(&(mr_origin){connector->name}, connector->path, NULL, &input, &info, err));
    mr_status status = mr_input_read_all(input, info.size, connector->limits, &bytes, err);
    if (status == MR_OK)
        status =
            mr_feed_parse(bytes, MR_STR_NONE, connector->limits, self->arena, &self->feed, err);
    mr_input_close(input);
    return status;
}

static mr_status fetch(void *data, mr_error *err)
{
    reader *self = data;
    const rss_connector *connector = self->connector;
    mr_arena_reset(self->arena);
    if (!connector->http)
        return read_file(self, err);
    mr_http_call call = {"GET", connector->path, .keeps_headers = true,
                         .cancel = mr_run_stop_signal(mr_publisher_run(self->publisher))};
    mr_http_reply reply;
    MR_TRY(mr_http_send(connector->http, &call, self->arena, &reply, err));
    return mr_feed_parse(reply.body, mr_http_header(&reply, "Content-Type"), connector->limits,
                         self->arena, &self->feed, err);
}

/* Items */

static void add_value(mr_builder *fields, const char *name, const mr_value *value)
{
    if (value)
        mr_builder_add_member(fields, mr_str_from(name), value);
}

static void add_text(mr_builder *fields, const char *name, mr_str text)
{
    add_value(fields, name, text.ptr ? mr_value_string(fields->arena, text) : NULL);
}

static mr_str instant_text(int64_t microseconds, mr_arena *arena)
{
    int64_t fraction = (microseconds % G_USEC_PER_SEC + G_USEC_PER_SEC) % G_USEC_PER_SEC;
    char *text = mr_arena_alloc(arena, MR_FORMAT_MAX);
    return (mr_str){text, mr_format_instant(text, (microseconds - fraction) / G_USEC_PER_SEC,
                                            (uint32_t)fraction * 1000)};
}

static const mr_value *fields_of(const mr_feed_item *item, mr_str date, mr_arena *arena)
{
    mr_builder fields = {arena};
    add_text(&fields, "author", item->author);
    add_value(&fields, "categories", item->categories);
    add_text(&fields, "comments", item->comments);
    add_text(&fields, "content", item->content);
    add_text(&fields, "description", item->description);
    add_value(&fields, "enclosures", item->enclosures);
    add_text(&fields, "guid", item->guid);
    add_value(&fields, "isPermaLink", item->is_permalink);
    add_text(&fields, "link", item->link);
    add_text(&fields, "title", item->title);
    add_text(&fields, "pubDate", date);
    return mr_builder_object(&fields);
}

static char *digest_of(const rss_connector *connector, const mr_value *fields)
{
    mr_buf text = {0};
    mr_buf_printf(&text, "%s\n", connector->name);
    mr_json_write_value(&text, fields);
    char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text.data, text.len);
    mr_buf_free(&text);
    return digest;
}

/* A link, a title and a date together tell an item apart, and outlast an edit of its text. */
static mr_str id_of(const rss_connector *connector, const mr_feed_item *item, mr_str date,
                    const mr_value *fields, mr_arena *arena)
{
    if (connector->uses_guid && item->guid.ptr)
        return mr_arena_concat(arena, connector->prefix, item->guid);
    mr_feed_item identity = {.guid = item->guid, .link = item->link, .title = item->title};
    if (item->link.ptr && item->title.ptr && date.ptr)
        fields = fields_of(&identity, date, arena);
    g_autofree char *digest = digest_of(connector, fields);
    return mr_arena_concat(arena, connector->prefix, mr_str_from(digest));
}

static mr_status publish_item(reader *self, const mr_feed_item *item, GHashTable *seen,
                              mr_error *err)
{
    const rss_connector *connector = self->connector;
    mr_arena *arena = self->arena;
    int64_t published = 0;
    bool is_dated = mr_feed_read_date(item->date, &published);
    if (item->date.ptr && !is_dated && !self->has_warned) {
        self->has_warned = true;
        mr_log(MR_LOG_WARN, "RSSConnector",
               "%s: cannot read the date '%s'; such items have no pubDate", connector->name,
               mr_text_excerpt(item->date).text);
    }
    mr_str date = is_dated ? instant_text(published, arena) : MR_STR_NONE;
    const mr_value *fields = fields_of(item, date, arena);
    char *digest = digest_of(connector, fields);
    bool is_known = g_hash_table_contains(self->previous, digest);
    g_hash_table_add(seen, digest);
    if (is_known || (connector->has_cutoff && is_dated &&
                     (g_get_real_time() - published) / 1000 > connector->cutoff))
        return MR_OK;
    mr_doc *doc = mr_doc_new(mr_publisher_arena(self->publisher),
                             id_of(connector, item, date, fields, arena));
    for (size_t i = 0; i < mr_value_member_count(fields); i++)
        MR_TRY(
            mr_doc_set(doc, mr_value_member_name(fields, i), mr_value_member_at(fields, i), err));
    return mr_publish(self->publisher, doc, err);
}

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static mr_status publish_items(reader *self, mr_error *err)
{
    g_autoptr(GHashTable) seen = new_set();
    for (size_t i = 0; i < self->feed.count; i++)
        MR_TRY(publish_item(self, &self->feed.items[i], seen, err));
    if (self->feed.count) {
        g_hash_table_unref(self->previous);
        self->previous = g_steal_pointer(&seen);
    }
    return MR_OK;
}

static mr_status poll_feed(reader *self, mr_run *run, mr_error *err)
{
    const rss_connector *connector = self->connector;
    int64_t end = mr_after_milliseconds(connector->duration);
    for (int64_t patience = FIRST_PATIENCE_MS;; patience = PATIENCE_MS) {
        mr_status status = mr_retry(fetch, self, patience, mr_run_stop_signal(run), err);
        if (status != MR_OK && status != MR_ERR_STOPPED) {
            err->status = MR_ERR_FATAL;
            return mr_error_prefix(err, "feed %s", connector->name);
        }
        MR_TRY(status);
        MR_TRY(publish_items(self, err));
        if (!connector->polls || mr_now() >= end || mr_run_is_preview(run))
            return MR_OK;
        MR_TRY(mr_run_sleep(run, connector->interval, err));
    }
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    reader feed = {self, publisher, mr_arena_new(), .previous = new_set()};
    mr_status status = poll_feed(&feed, run, err);
    g_hash_table_unref(feed.previous);
    mr_arena_free(feed.arena);
    return status;
}

const mr_connector_def mr_connector_rss = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "RSSConnector",
            .summary = "Publish the items of an RSS or Atom feed, once or as they appear.",
            .example = "rssURL: \"https://example.com/news.xml\", pubDateCutoff: 7d,\n"
                       "runDuration: 1h, refreshIncrement: 5m",
            .options = options,
            .size = sizeof(rss_connector),
            .prepare = prepare,
        },
    .execute = execute,
};
