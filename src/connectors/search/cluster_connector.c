/*
 * OpenSearchConnector and ElasticsearchConnector: the hits of a query, by a scroll.
 *
 * Asking a scroll again after a lost reply passes over a page, so the hits are counted against the
 * total that the first reply gave.
 */
#include <glib.h>
#include <inttypes.h>

#include "clients/cluster/cluster.h"
#include "connectors/connectors.h"
#include "connectors/search/pager.h"
#include "millrace/json.h"
#include "millrace/sync.h"

enum {
    RELEASE_TIMEOUT_MS = 2000
};

typedef struct {
    mr_cluster cluster;
    const mr_value *query;
    mr_str_list includes;
    mr_str_list excludes;
    mr_str index_field;
    mr_str routing_field;
    int64_t page_size;
    int64_t keep_alive;

    mr_pager pager;
    mr_str prefix;
    char *scroll_id;
    int64_t total;
} cluster_connector;

static const mr_option shared_options[] = {
    {.name = "query",
     .type = MR_OPT_MAP,
     .is_data = true,
     .non_empty = true,
     .help = "Which documents to read, in the query DSL. By default, all.",
     .offset = offsetof(cluster_connector, query)},
    {.name = "includes",
     .type = MR_OPT_STRING_LIST,
     .help = "Fetch only these fields of `_source`. They may hold wildcards.",
     .offset = offsetof(cluster_connector, includes)},
    {.name = "excludes",
     .type = MR_OPT_STRING_LIST,
     .help = "Fields not to fetch, such as vectors that will be made again.",
     .offset = offsetof(cluster_connector, excludes)},
    {.name = "indexField",
     .type = MR_OPT_FIELD,
     .help = "A field for the name of each hit's index.",
     .offset = offsetof(cluster_connector, index_field)},
    {.name = "routingField",
     .type = MR_OPT_FIELD,
     .help = "A field for each hit's routing value, if it has one.",
     .offset = offsetof(cluster_connector, routing_field)},
    {.name = "pageSize",
     .type = MR_OPT_INT,
     .default_value = "1000",
     .min = "1",
     .tuning = true,
     .help = "Hits in one reply, which must fit in maxReplySize.",
     .offset = offsetof(cluster_connector, page_size)},
    {.name = "keepAlive",
     .type = MR_OPT_DURATION,
     .default_value = "1h",
     .min = "1s",
     .tuning = true,
     .help = "How long the server keeps the scroll while one page is processed.",
     .offset = offsetof(cluster_connector, keep_alive)},
    MR_RETRY_TIMEOUT_OPTION(offsetof(cluster_connector, pager.patience)),
    {0},
};

#define OPTIONS(block)                                                                             \
    (const mr_option[])                                                                            \
    {                                                                                              \
        {.name = (block),                                                                          \
         .type = MR_OPT_OBJECT,                                                                    \
         .required = true,                                                                         \
         .options = mr_cluster_options,                                                            \
         .help = "The cluster, and the index to read, which may be a pattern or a list.",          \
         .offset = offsetof(cluster_connector, cluster)},                                          \
            {.type = MR_OPT_GROUP, .options = shared_options}, {0},                                \
    }

/* Requests */

static void write_names(mr_buf *out, const char *before, mr_str_list names)
{
    mr_buf_printf(out, "%s[", before);
    for (size_t i = 0; i < names.count; i++) {
        if (i)
            mr_buf_put(out, ',');
        mr_json_write_string(out, names.items[i]);
    }
    mr_buf_put(out, ']');
}

/* These two write the body and return the path. */

static const char *first_request(const cluster_connector *connector, mr_arena *arena, mr_buf *body)
{
    mr_buf_printf(body, "{\"size\":%" PRId64 ",\"sort\":[\"_doc\"]", connector->page_size);
    if (connector->query) {
        mr_buf_append(body, MR_STR(",\"query\":"));
        mr_json_write_value(body, connector->query);
    }
    if (connector->includes.count || connector->excludes.count) {
        write_names(body, ",\"_source\":{\"includes\":", connector->includes);
        write_names(body, ",\"excludes\":", connector->excludes);
        mr_buf_put(body, '}');
    }
    mr_buf_put(body, '}');
    mr_str rest = mr_arena_printf(arena, "/_search?scroll=%" PRId64 "ms&allow_no_indices=false",
                                  connector->keep_alive);
    return mr_cluster_index_path(&connector->cluster, MR_STR_NONE, rest.ptr, arena);
}

static const char *next_request(const cluster_connector *connector, mr_buf *body)
{
    mr_buf_printf(body, "{\"scroll\":\"%" PRId64 "ms\",\"scroll_id\":", connector->keep_alive);
    mr_json_write_string(body, mr_str_from(connector->scroll_id));
    mr_buf_put(body, '}');
    return "/_search/scroll";
}

/* The server would drop it by itself after keepAlive, so a failure does not matter. */
static void release_scroll(cluster_connector *connector)
{
    mr_buf body = {0};
    write_names(&body,
                "{\"scroll_id\":", (mr_str_list){(mr_str[]){mr_str_from(connector->scroll_id)}, 1});
    mr_buf_put(&body, '}');
    mr_arena *arena = mr_arena_new();
    connector->cluster.cancel = NULL;
    mr_http_call call = {"DELETE", "/_search/scroll", .body = mr_buf_str(&body),
                         .timeout = RELEASE_TIMEOUT_MS};
    mr_cluster_call(&connector->cluster, call, arena, &(mr_cluster_reply){0}, &(mr_error){0});
    mr_arena_free(arena);
    mr_buf_free(&body);
    g_clear_pointer(&connector->scroll_id, g_free);
}

/* Replies */

/* The total leaves out a shard that failed, so this is never tried again. */
static mr_status check_whole(mr_cluster *cluster, mr_doc *reply, mr_arena *arena, mr_error *err)
{
    const mr_value *shards = mr_doc_get(reply, MR_STR("_shards"));
    const mr_value *failures = mr_reply_member(shards, "failures");
    const mr_value *clusters = mr_doc_get(reply, MR_STR("_clusters"));
    int64_t total = mr_reply_int(shards, "total", 0);
    int64_t answered = mr_reply_int(shards, "successful", total);
    if (mr_value_count(failures)) {
        mr_cluster_refusal(cluster, "could not read a shard", 500,
                           mr_reply_member(mr_value_at(failures, 0), "reason"), arena, err);
        return err->status = MR_ERR_FATAL;
    }
    if (answered < total || mr_reply_int(shards, "failed", 0))
        return mr_fail(err, MR_ERR_FATAL, "only %" PRId64 " of %" PRId64 " shards answered",
                       answered, total);
    if (mr_reply_int(clusters, "successful", 0) < mr_reply_int(clusters, "total", 0))
        return mr_fail(err, MR_ERR_FATAL, "a remote cluster did not answer");
    if (mr_str_equal(mr_doc_text(reply, MR_STR("timed_out")), MR_STR("true")))
        return mr_fail(err, MR_ERR_FATAL, "the search timed out, and gave partial results");
    return MR_OK;
}

static mr_status read_page(cluster_connector *connector, mr_str body, mr_error *err)
{
    mr_pager *pager = &connector->pager;
    mr_doc *reply;
    mr_doc *found;
    if (mr_pager_parse(pager, body, pager->arena, &reply, err) != MR_OK ||
        mr_pager_parse(pager, mr_pager_member(reply, "hits"), pager->arena, &found, err) != MR_OK)
        return mr_error_prefix(err, "the reply is not a page of hits");
    mr_str scroll_id = mr_doc_text(reply, MR_STR("_scroll_id"));
    if (scroll_id.len) {
        g_free(connector->scroll_id);
        connector->scroll_id = g_strndup(scroll_id.ptr, scroll_id.len);
    }
    MR_TRY(check_whole(&connector->cluster, reply, pager->arena, err));
    /* Before Elasticsearch 7 it is a plain number. */
    const mr_value *total = mr_doc_get(found, MR_STR("total"));
    if (total && connector->total < 0)
        connector->total = mr_reply_int(total, "value", mr_value_as_int(total));
    pager->hits = mr_pager_member(found, "hits");
    if (*pager->hits.ptr != '[' || connector->total < 0)
        return mr_fail(err, MR_ERR_FATAL, "the reply lacks its hits or their total");
    pager->is_last = !scroll_id.len || mr_str_equal(pager->hits, MR_STR("[]"));
    return MR_OK;
}

static mr_status fetch_page(mr_pager *pager, mr_error *err)
{
    cluster_connector *connector = pager->connector;
    mr_buf body = {0};
    const char *path = connector->scroll_id ? next_request(connector, &body)
                                            : first_request(connector, pager->arena, &body);
    mr_cluster_reply reply;
    mr_status status = mr_cluster_call_raw(&connector->cluster,
                                           (mr_http_call){"POST", path, .body = mr_buf_str(&body)},
                                           pager->arena, &reply, err);
    mr_buf_free(&body);
    if (status == MR_ERR_SERVICE && connector->scroll_id && reply.http.status == 404) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "the server lost the scroll (a restart, or past keepAlive)");
    }
    return status == MR_OK ? read_page(connector, reply.http.body, err) : status;
}

static mr_status check_end(mr_pager *pager, mr_error *err)
{
    const cluster_connector *connector = pager->connector;
    if (pager->count == (uint64_t)connector->total)
        return MR_OK;
    return mr_fail(err, MR_ERR_FATAL, "the query matches %" PRId64 ", so a page was lost",
                   connector->total);
}

static mr_status copy_metadata(mr_doc *hit, mr_str name, mr_doc *doc, mr_str field, mr_error *err)
{
    const mr_value *value = field.ptr ? mr_doc_get(hit, name) : NULL;
    return value ? mr_doc_set(doc, field, value, err) : MR_OK;
}

static mr_status decode_hit(const void *state, void **local, const mr_record *record,
                            mr_publisher *publisher, mr_error *err)
{
    const cluster_connector *connector = state;
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_doc *hit;
    mr_doc *doc;
    MR_TRY(mr_pager_parse(&connector->pager, record->bytes, arena, &hit, err));
    mr_str id = mr_doc_text(hit, MR_STR("_id"));
    if (!id.len || !mr_doc_has(hit, MR_STR("_source")))
        return mr_fail(err, MR_ERR_DOCUMENT, "the hit has no %s",
                       id.len ? "_source; the index does not keep one" : "_id");
    MR_TRY(mr_pager_parse(&connector->pager, mr_pager_member(hit, "_source"), arena, &doc, err));
    const mr_value *own_id = mr_doc_get(doc, MR_STR("id"));
    if (own_id && !mr_str_equal(mr_value_text(own_id, arena), id))
        MR_TRY(mr_doc_set_or_add(doc, MR_STR("source_id"), own_id, err));
    mr_doc_set_id(doc, mr_arena_concat(arena, connector->prefix, id));
    MR_TRY(copy_metadata(hit, MR_STR("_index"), doc, connector->index_field, err));
    MR_TRY(copy_metadata(hit, MR_STR("_routing"), doc, connector->routing_field, err));
    return mr_publish(publisher, doc, err);
}

static void prepare(cluster_connector *connector, const char *product, const char *block,
                    mr_setup *setup)
{
    static const mr_decoder decoder = {.decode = decode_hit};
    mr_cluster_prepare(&connector->cluster, product, setup, block);
    if (!connector->cluster.index.len)
        mr_setup_error(setup, block, "'index' is empty");
    if (mr_field_is_reserved(connector->index_field) ||
        mr_field_is_reserved(connector->routing_field))
        mr_setup_error(setup, NULL, "indexField and routingField cannot be reserved names");
    mr_setup_lists_source(setup);
    connector->prefix = mr_setup_id_prefix(setup);
    mr_str name = mr_arena_printf(mr_setup_arena(setup), "%s index '%s'", product,
                                  connector->cluster.index.ptr);
    connector->pager = (mr_pager){name.ptr,
                                  connector->pager.patience,
                                  mr_setup_limits(setup),
                                  fetch_page,
                                  check_end,
                                  &decoder,
                                  connector};
}

static void prepare_opensearch(void *self, mr_setup *setup)
{
    prepare(self, "OpenSearch", "opensearch", setup);
}

static void prepare_elasticsearch(void *self, mr_setup *setup)
{
    prepare(self, "Elasticsearch", "elasticsearch", setup);
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    cluster_connector *connector = self;
    connector->cluster.cancel = mr_run_stop_signal(run);
    connector->total = -1;
    mr_status status = mr_pager_run(&connector->pager, publisher, err);
    if (connector->scroll_id)
        release_scroll(connector);
    return status;
}

const mr_connector_def mr_connector_opensearch = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "OpenSearchConnector",
            .summary = "Publish the documents of an OpenSearch index, to migrate or enrich them.",
            .example = "opensearch { url: \"http://localhost:9200\", index: articles },\n"
                       "query { term { language: en } }, excludes: [embedding]",
            .options = OPTIONS("opensearch"),
            .size = sizeof(cluster_connector),
            .prepare = prepare_opensearch,
        },
    .execute = execute,
};

const mr_connector_def mr_connector_elasticsearch = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "ElasticsearchConnector",
            .summary =
                "Publish the documents of an Elasticsearch index, to migrate or enrich them.",
            .example = "elasticsearch { url: \"http://localhost:9200\", index: \"logs-*\" }, "
                       "indexField: origin",
            .options = OPTIONS("elasticsearch"),
            .size = sizeof(cluster_connector),
            .prepare = prepare_elasticsearch,
        },
    .execute = execute,
};
