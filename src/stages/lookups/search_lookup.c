/* Asking a cluster on behalf of documents: retries, and who is to blame for a failure. */
#include "stages/lookups/search_lookup.h"

#include "millrace/json.h"

const mr_option mr_search_lookup_options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_cluster_options,
     .offset = offsetof(mr_search_lookup, cluster)},
    {.name = "retryFor",
     .type = MR_OPT_DURATION,
     .default_value = "10s",
     .min = "0",
     .tuning = true,
     .help = "How long to keep trying a busy or unreachable cluster before documents fail.",
     .offset = offsetof(mr_search_lookup, retry_for)},
    {.name = "update",
     .type = MR_OPT_BOOL,
     .help = "Not used: it lets a lookup share the indexer's block.",
     .offset = offsetof(mr_search_lookup, unused.update)},
    {.name = "parentName",
     .type = MR_OPT_STRING,
     .help = "Not used, likewise.",
     .offset = offsetof(mr_search_lookup, unused.parent_name)},
    {.name = "join",
     .type = MR_OPT_MAP,
     .help = "Not used, likewise.",
     .offset = offsetof(mr_search_lookup, unused.join)},
    {0},
};

void mr_search_lookup_prepare(mr_search_lookup *lookup, const char *product, mr_setup *setup,
                              const char *block)
{
    lookup->cluster.settings.cuts_long_replies = true; /* So that one fails its document alone. */
    lookup->is_down = mr_arena_zero(mr_setup_arena(setup), sizeof *lookup->is_down);
    mr_cluster_prepare(&lookup->cluster, product, setup, block);
}

static mr_status blame(const mr_search_lookup *lookup, const mr_cluster_reply *reply, mr_error *err)
{
    if (reply->http.is_cut)
        return mr_fail(err, MR_ERR_DOCUMENT, "%s sent a reply of more than maxReplySize, %zu bytes",
                       lookup->cluster.product, reply->http.body.len);
    if (err->status == MR_ERR_SERVICE)
        err->status = err->http_status == 401 ? MR_ERR_FATAL : MR_ERR_DOCUMENT;
    return err->status;
}

mr_status mr_search_lookup_ask(mr_search_lookup *lookup, const char *path, const mr_value *body,
                               mr_arena *arena, mr_cluster_reply *reply, mr_error *err)
{
    mr_cluster *cluster = &lookup->cluster;
    mr_buf json = {0};
    mr_json_write_value(&json, body);
    mr_http_call call = {"POST", mr_cluster_index_path(cluster, MR_STR_NONE, path, arena),
                         .body = mr_buf_str(&json)};
    /* Through an outage, only the first documents wait. */
    int64_t patience = *lookup->is_down ? 0 : lookup->retry_for;
    mr_status status = mr_cluster_call_patiently(cluster, call, patience, arena, reply, err);
    mr_buf_free(&json);
    *lookup->is_down = status == MR_ERR_SERVICE && mr_http_status_is_transient(err->http_status) &&
                       !reply->http.is_cut;
    return status == MR_OK ? MR_OK : blame(lookup, reply, err);
}
