/* Writes and deletions by id: the lines of a _bulk request, and the outcome of each. */
#include "indexers/opensearch/destination.h"
#include "millrace/json.h"
#include "millrace/text.h"

/* With `error` alone, the items that succeeded would drop out and positions would not match. */
#define BULK_PATH "/_bulk?filter_path=errors,items.*.status,items.*.error"

static void write_version(const mr_operation *operation, mr_buf *out)
{
    int64_t version;
    mr_version_type type = mr_operation_version(operation, &version);
    if (type == MR_VERSION_INTERNAL)
        return;
    mr_buf_append(out, MR_STR(",\"version\":"));
    char *digits = mr_buf_reserve(out, MR_FORMAT_MAX);
    out->len += mr_format_int(digits, version);
    mr_buf_append(out, type == MR_VERSION_EXTERNAL ? MR_STR(",\"version_type\":\"external\"")
                                                   : MR_STR(",\"version_type\":\"external_gte\""));
}

static void write_action(const mr_cluster *cluster, mr_str opening, const mr_operation *operation,
                         mr_buf *out)
{
    mr_str index = mr_operation_index(operation);
    mr_str routing = mr_operation_routing(operation);
    mr_buf_append(out, opening);
    mr_json_write_string(out, index.ptr ? index : cluster->index);
    mr_buf_append(out, MR_STR(",\"_id\":"));
    mr_json_write_string(out, mr_operation_id(operation));
    if (routing.len) {
        mr_buf_append(out, MR_STR(",\"routing\":"));
        mr_json_write_string(out, routing);
    }
    write_version(operation, out);
    mr_buf_append(out, MR_STR("}}\n"));
}

void mr_bulk_encode(const mr_destination *to, mr_operation *operation, const mr_doc *doc,
                    mr_buf *out)
{
    const mr_cluster *cluster = &to->cluster;
    if (mr_operation_type(operation) == MR_OP_DELETE) {
        write_action(cluster, MR_STR("{\"delete\":{\"_index\":"), operation, out);
    } else if (to->updates) {
        write_action(cluster, MR_STR("{\"update\":{\"_index\":"), operation, out);
        mr_buf_append(out, MR_STR("{\"doc\":"));
        mr_operation_write_json(operation, doc, out);
        mr_buf_append(out, MR_STR("}\n"));
    } else {
        write_action(cluster, MR_STR("{\"index\":{\"_index\":"), operation, out);
        mr_operation_write_json(operation, doc, out);
        mr_buf_put(out, '\n');
    }
}

/* Operations that lie side by side make one piece. */
static mr_str_list body_pieces(mr_request *request)
{
    mr_str *pieces =
        mr_arena_alloc(mr_request_arena(request), mr_request_count(request) * sizeof *pieces);
    size_t count = 0;
    for (size_t i = 0; i < mr_request_count(request); i++) {
        mr_str bytes = mr_operation_bytes(mr_request_operation(request, i));
        if (count && pieces[count - 1].ptr + pieces[count - 1].len == bytes.ptr)
            pieces[count - 1].len += bytes.len;
        else
            pieces[count++] = bytes;
    }
    return (mr_str_list){pieces, count};
}

typedef struct {
    int status; /* 0 if the item is malformed. */
    const mr_value *error;
} outcome;

static outcome outcome_at(const mr_value *items, size_t position)
{
    const mr_value *item = mr_value_at(items, position);
    const mr_value *result = mr_value_member_count(item) == 1 ? mr_value_member_at(item, 0) : NULL;
    int64_t status = mr_reply_int(result, "status", 0);
    return (outcome){status >= 200 && status < 600 ? (int)status : 0,
                     mr_reply_member(result, "error")};
}

/* An external version is refused the second time, in words that give the stored one. */
static bool stored_version_is_ours(const mr_operation *operation, outcome item, mr_arena *arena)
{
    int64_t version;
    if (item.status != 409 || mr_operation_version(operation, &version) != MR_VERSION_EXTERNAL)
        return false;
    mr_str ending = mr_arena_printf(
        arena, "current version [%lld] is higher or equal to the one provided [%lld]",
        (long long)version, (long long)version);
    return g_str_has_suffix(mr_arena_copy(arena, mr_reply_text(item.error, "reason", arena)).ptr,
                            ending.ptr);
}

static bool succeeded(const mr_operation *operation, outcome item, bool is_repeat, mr_arena *arena)
{
    if (item.status < 300 && !item.error)
        return true;
    if (item.status == 404 && mr_operation_type(operation) == MR_OP_DELETE)
        return !item.error || mr_cluster_error_is(item.error, "index_not_found_exception", arena);
    return is_repeat && stored_version_is_ours(operation, item, arena);
}

/* A fault of the set-up would fail every document in turn, so it stops the run instead. */
static bool stops_run(const mr_operation *operation, const mr_value *error, int http_status,
                      mr_arena *arena)
{
    return http_status == 401 || http_status == 403 ||
           (!mr_operation_index(operation).ptr && mr_cluster_error_is_index_wide(error, arena));
}

static mr_status stop_run(const mr_cluster *cluster, const mr_operation *operation, mr_error *err)
{
    mr_str index = mr_operation_index(operation);
    err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "cannot write to the index '%s'",
                           mr_text_excerpt(index.ptr ? index : cluster->index).text);
}

static mr_status settle_items(mr_destination *to, mr_request *request, const mr_value *items,
                              bool is_repeat, mr_error *err)
{
    mr_cluster *cluster = &to->cluster;
    mr_arena *arena = mr_request_arena(request);
    for (size_t i = 0; i < mr_request_count(request); i++) {
        const mr_operation *operation = mr_request_operation(request, i);
        outcome item = outcome_at(items, i);
        if (succeeded(operation, item, is_repeat, arena))
            continue;
        mr_str what = mr_arena_printf(arena, "bulk item error (status %d)", item.status);
        /* An update that met somebody else's write can simply be applied again. */
        int http_status = to->updates && item.status == 409 ? 429 : item.status;
        mr_cluster_refusal(cluster, what.ptr, http_status, item.error, arena, err);
        if (stops_run(operation, item.error, err->http_status, arena))
            return stop_run(cluster, operation, err);
        mr_request_fail(request, i, err);
    }
    return MR_OK;
}

static bool fits(const mr_value *errors, const mr_value *items, size_t count)
{
    if (!errors || mr_value_kind(errors) != MR_BOOL || !items || mr_value_kind(items) != MR_ARRAY ||
        mr_value_count(items) != count)
        return false;
    for (size_t i = 0; mr_value_as_bool(errors) && i < count; i++)
        if (!outcome_at(items, i).status)
            return false;
    return true;
}

mr_status mr_bulk_send(mr_destination *to, mr_request *request, mr_error *err)
{
    mr_cluster *cluster = &to->cluster;
    mr_arena *arena = mr_request_arena(request);
    const mr_operation *first = mr_request_operation(request, 0);
    MR_TRY(mr_ensure_index(to, mr_operation_index(first), arena, err));

    mr_cluster_reply reply;
    mr_http_call call = {"POST", BULK_PATH, .content_type = "application/x-ndjson",
                         .pieces = body_pieces(request)};
    if (mr_cluster_call(cluster, call, arena, &reply, err) != MR_OK) {
        if (reply.error && stops_run(first, reply.error, err->http_status, arena))
            return stop_run(cluster, first, err);
        return err->status;
    }
    const mr_value *errors = mr_reply_member(reply.json, "errors");
    const mr_value *items = mr_reply_member(reply.json, "items");
    if (!fits(errors, items, mr_request_count(request)))
        return mr_cluster_odd_reply(cluster, &reply, arena, err);
    if (!mr_value_as_bool(errors))
        return MR_OK;
    bool is_repeat = mr_request_is_repeat(request) || reply.http.was_resent;
    return settle_items(to, request, items, is_repeat, err);
}
