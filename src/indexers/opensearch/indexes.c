/* Creating and refreshing indexes. */
#include "indexers/opensearch/destination.h"
#include "millrace/json.h"

static mr_status put(mr_cluster *cluster, const char *path, const mr_value *definition,
                     mr_arena *arena, mr_cluster_reply *reply, mr_error *err)
{
    mr_buf body = {0};
    mr_json_write_value(&body, definition);
    mr_http_call call = {"PUT", path, .body = mr_buf_str(&body)};
    mr_status status = mr_cluster_call(cluster, call, arena, reply, err);
    mr_buf_free(&body);
    return status;
}

static mr_status create(mr_destination *to, mr_str index, const char *path, mr_arena *arena,
                        mr_error *err)
{
    mr_cluster *cluster = &to->cluster;
    mr_cluster_reply reply;
    mr_status status = put(cluster, path, to->definition, arena, &reply, err);

    mr_str name = index.ptr ? index : cluster->index;
    if (status == MR_OK)
        mr_log(MR_LOG_INFO, cluster->product, "Created the index '%.*s'.", MR_STR_ARG(name));
    /* Another process may have won the race. */
    if (status == MR_OK ||
        mr_cluster_error_is(reply.error, "resource_already_exists_exception", arena))
        return MR_OK;
    if (status == MR_ERR_SERVICE && !mr_http_status_is_transient(err->http_status)) {
        bool is_misnamed = mr_cluster_error_is(reply.error, "invalid_index_name_exception", arena);
        err->status = index.ptr && is_misnamed ? MR_ERR_DOCUMENT : MR_ERR_FATAL;
    }
    return mr_error_prefix(err, "cannot create the index '%.*s' from indexer.createIndex",
                           MR_STR_ARG(name));
}

static bool is_refusal(mr_status status, const mr_error *err)
{
    return status == MR_ERR_SERVICE && !mr_http_status_is_transient(err->http_status);
}

static mr_status look_for(mr_cluster *cluster, const char *path, mr_arena *arena, mr_error *err)
{
    mr_cluster_reply reply;
    mr_status status = mr_cluster_call(cluster, (mr_http_call){"HEAD", path}, arena, &reply, err);
    return reply.http.status == 200 ? MR_OK : status;
}

/* A rebuild then need not delete an index that is being searched. The name is fixed, so that of
   several processes only one can create it. */
static mr_status create_behind_alias(mr_destination *to, const char *path, mr_arena *arena,
                                     mr_error *err)
{
    mr_cluster *cluster = &to->cluster;
    const mr_value *aliases =
        mr_value_with_member(arena, mr_reply_member(to->definition, "aliases"), cluster->index,
                             mr_builder_object(&(mr_builder){arena}));
    mr_str name = mr_arena_concat(arena, cluster->index, MR_STR("-first"));
    mr_cluster_reply reply;
    mr_status status = put(cluster, mr_cluster_index_path(cluster, name, "", arena),
                           mr_value_with_member(arena, to->definition, MR_STR("aliases"), aliases),
                           arena, &reply, err);
    if (status == MR_OK)
        mr_log(MR_LOG_INFO, cluster->product, "Created the index '%s', behind the alias '%s'.",
               name.ptr, cluster->index.ptr);
    return is_refusal(status, err) ? look_for(cluster, path, arena, err) : status;
}

static mr_status create_if_absent(mr_destination *to, mr_str index, const char *path,
                                  mr_arena *arena, mr_error *err)
{
    mr_status status = look_for(&to->cluster, path, arena, err);
    if (is_refusal(status, err) && err->http_status == 404 && !index.ptr &&
        to->starts_behind_alias && !to->alias.ptr)
        status = create_behind_alias(to, path, arena, err);
    /* A user may be allowed to create this very index, but neither another nor to look for it. */
    return is_refusal(status, err) ? create(to, index, path, arena, err) : status;
}

mr_status mr_ensure_index(mr_destination *to, mr_str index, mr_arena *arena, mr_error *err)
{
    if (!to->definition)
        return MR_OK;
    const char *path = mr_cluster_index_path(&to->cluster, index, "", arena);
    mr_status status = MR_OK;
    /* Others wait: a write that overtook the creation would make an index with no mapping. */
    pthread_mutex_lock(&to->creation_lock);
    if (!g_hash_table_contains(to->present_indexes, path)) {
        status = create_if_absent(to, index, path, arena, err);
        if (status == MR_OK)
            g_hash_table_add(to->present_indexes, g_strdup(path));
    }
    pthread_mutex_unlock(&to->creation_lock);
    return status;
}

mr_status mr_cluster_refresh(mr_cluster *cluster, mr_str index, mr_arena *arena, bool *exists,
                             mr_error *err)
{
    mr_cluster_reply reply;
    mr_http_call call = {"POST", mr_cluster_index_path(cluster, index, "/_refresh", arena)};
    mr_status status = mr_cluster_call(cluster, call, arena, &reply, err);
    *exists = !mr_cluster_error_is(reply.error, "index_not_found_exception", arena);
    if (!*exists)
        return MR_OK;
    MR_TRY(status);
    int64_t failed = mr_reply_int(mr_reply_member(reply.json, "_shards"), "failed", -1);
    if (failed > 0)
        return mr_fail_service(err, 503, "%s could not refresh every shard: %s", cluster->product,
                               mr_http_quote(cluster->http, arena, reply.http.body));
    return failed == 0 ? MR_OK : mr_cluster_odd_reply(cluster, &reply, arena, err);
}
