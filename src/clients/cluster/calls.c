/* Calling the cluster, and what its errors mean. */
#include "clients/cluster/cluster.h"

typedef struct {
    const char *type;
    const char *reason_part; /* "" for any reason. */
    int http_status;
} known_error;

/* These come with statuses such as 403 or 500, yet say nothing about the document, and pass. */
static const known_error passing_errors[] = {
    {"cluster_block_exception", "", 429}, /* A full disk, or a read-only index. */
    {"i_o_exception", "", 503},
    {"already_closed_exception", "", 503},
    {"connect_transport_exception", "", 503},
    {"illegal_index_shard_state_exception", "", 503},
    {"node_closed_exception", "", 503},
    {"node_disconnected_exception", "", 503},
    {"node_not_connected_exception", "", 503},
    {"shard_not_found_exception", "", 503},
    {"search_context_missing_exception", "", 503},
    {0},
};

static const known_error index_wide_errors[] = {
    {"index_not_found_exception", ""}, /* The cluster does not create indexes by itself. */
    {"index_closed_exception", ""},
    {"invalid_index_name_exception", ""},
    {"validation_exception", "shards"},
    {"illegal_argument_exception", "no write index"},
    {"illegal_argument_exception", "pipeline with id"},
    {"illegal_argument_exception", "allowed in data streams"},
    {0},
};

const mr_value *mr_reply_member(const mr_value *object, const char *name)
{
    const mr_value *member = mr_value_member(object, mr_str_from(name));
    return member && mr_value_kind(member) != MR_NULL ? member : NULL;
}

mr_str mr_reply_text(const mr_value *object, const char *name, mr_arena *arena)
{
    return mr_value_text(mr_reply_member(object, name), arena);
}

int64_t mr_reply_int(const mr_value *object, const char *name, int64_t otherwise)
{
    const mr_value *member = mr_reply_member(object, name);
    return member && mr_value_kind(member) == MR_INT ? mr_value_as_int(member) : otherwise;
}

bool mr_cluster_error_is(const mr_value *error, const char *type, mr_arena *arena)
{
    return mr_str_equal(mr_reply_text(error, "type", arena), mr_str_from(type));
}

static const known_error *look_up(const known_error *known, const mr_value *error, mr_arena *arena)
{
    const char *reason = mr_arena_copy(arena, mr_reply_text(error, "reason", arena)).ptr;
    for (; known->type; known++)
        if (mr_cluster_error_is(error, known->type, arena) && strstr(reason, known->reason_part))
            return known;
    return NULL;
}

bool mr_cluster_error_is_index_wide(const mr_value *error, mr_arena *arena)
{
    return look_up(index_wide_errors, error, arena) != NULL;
}

static mr_str own_reason(const mr_value *error, mr_arena *arena)
{
    mr_str reason = mr_reply_text(error, "reason", arena);
    if (!reason.len)
        reason = mr_reply_text(error, "type", arena);
    return reason.len ? reason : mr_value_text(error, arena);
}

/* "failed to parse" and "all shards failed" mean little without their first cause. */
static mr_str full_reason(const mr_value *error, mr_arena *arena)
{
    const mr_value *roots = mr_reply_member(error, "root_cause");
    const mr_value *cause = mr_value_count(roots) ? mr_value_at(roots, 0) : error;
    while (mr_reply_member(cause, "caused_by"))
        cause = mr_reply_member(cause, "caused_by");
    mr_str outer = own_reason(error, arena);
    mr_str inner = own_reason(cause, arena);
    if (!inner.len || (outer.len && memmem(outer.ptr, outer.len, inner.ptr, inner.len)))
        return outer;
    return mr_arena_printf(arena, "%.*s: %.*s", MR_STR_ARG(outer), MR_STR_ARG(inner));
}

mr_status mr_cluster_refusal(mr_cluster *cluster, const char *what, int http_status,
                             const mr_value *error, mr_arena *arena, mr_error *err)
{
    const known_error *passing = look_up(passing_errors, error, arena);
    if (passing && http_status != 503)
        http_status = passing->http_status;
    return mr_fail_service(err, http_status, "%s %s: %s", cluster->product, what,
                           mr_http_quote(cluster->http, arena, full_reason(error, arena)));
}

mr_status mr_cluster_odd_reply(mr_cluster *cluster, const mr_cluster_reply *reply, mr_arena *arena,
                               mr_error *err)
{
    return mr_fail_service(err, MR_NO_REPLY, "%s sent a reply that does not fit the request: %s",
                           cluster->product, mr_http_quote(cluster->http, arena, reply->http.body));
}

mr_status mr_cluster_call_raw(mr_cluster *cluster, mr_http_call call, mr_arena *arena,
                              mr_cluster_reply *reply, mr_error *err)
{
    call.base = cluster->base;
    call.cancel = cluster->cancel;
    mr_status status = mr_http_send(cluster->http, &call, arena, &reply->http, err);
    reply->json = reply->error = NULL;
    if (status == MR_OK)
        return MR_OK;
    status = mr_http_read_json(cluster->http, status, &reply->http, arena, &reply->json, err);
    reply->error = mr_reply_member(reply->json, "error");
    if (status == MR_ERR_SERVICE && mr_reply_member(reply->error, "reason")) {
        int64_t retry_after = err->retry_after;
        mr_str what = mr_arena_printf(arena, "returned HTTP %d", reply->http.status);
        mr_cluster_refusal(cluster, what.ptr, reply->http.status, reply->error, arena, err);
        err->retry_after = retry_after;
    }
    return status;
}

mr_status mr_cluster_call(mr_cluster *cluster, mr_http_call call, mr_arena *arena,
                          mr_cluster_reply *reply, mr_error *err)
{
    MR_TRY(mr_cluster_call_raw(cluster, call, arena, reply, err));
    mr_status status =
        mr_http_read_json(cluster->http, MR_OK, &reply->http, arena, &reply->json, err);
    reply->error = mr_reply_member(reply->json, "error");
    return status;
}

typedef struct {
    mr_cluster *cluster;
    mr_http_call call;
    mr_arena *arena;
    mr_cluster_reply *reply;
} attempt;

static mr_status try_call(void *data, mr_error *err)
{
    const attempt *made = data;
    return mr_cluster_call(made->cluster, made->call, made->arena, made->reply, err);
}

mr_status mr_cluster_call_patiently(mr_cluster *cluster, mr_http_call call, int64_t patience,
                                    mr_arena *arena, mr_cluster_reply *reply, mr_error *err)
{
    return mr_retry(try_call, &(attempt){cluster, call, arena, reply}, patience, cluster->cancel,
                    err);
}
