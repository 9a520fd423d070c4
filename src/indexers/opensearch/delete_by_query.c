/* Deletions by field: a refresh, a look at the mapping, and one _delete_by_query. */
#include "indexers/opensearch/destination.h"
#include "indexers/opensearch/mapping.h"
#include "millrace/json.h"
#include "millrace/text.h"

/* The deletions that name one field. */
typedef struct {
    mr_exact_field field;
    mr_builder values;
} clause;

static const char *obstacle_to(const mr_exact_field *field, mr_str value, mr_arena *arena)
{
    if (field->obstacle || (int64_t)mr_utf16_length(value) <= field->longest_value)
        return field->obstacle;
    return mr_arena_printf(arena, "values of over %lld characters are not indexed (ignore_above)",
                           (long long)field->longest_value)
        .ptr;
}

/* Returns, for each operation, why it cannot be matched exactly, or NULL. */
static const char **gather(mr_request *request, const mr_value *mappings, GPtrArray *clauses)
{
    mr_arena *arena = mr_request_arena(request);
    const char **obstacles = mr_arena_zero(arena, mr_request_count(request) * sizeof(char *));
    g_autoptr(GHashTable) by_field =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t i = 0; i < mr_request_count(request); i++) {
        const mr_operation *operation = mr_request_operation(request, i);
        mr_str name = mr_operation_field(operation);
        g_autoptr(GBytes) key = g_bytes_new_static(name.ptr, name.len);
        clause *known = g_hash_table_lookup(by_field, key);
        if (!known) {
            known = mr_arena_alloc(arena, sizeof *known);
            *known = (clause){mr_find_exact_field(mappings, name, arena), {arena}};
            g_hash_table_insert(by_field, g_bytes_ref(key), known);
            g_ptr_array_add(clauses, known);
        }
        obstacles[i] = obstacle_to(&known->field, mr_operation_value(operation), arena);
        if (!obstacles[i] && known->field.name.ptr)
            mr_builder_add_text(&known->values, mr_operation_value(operation));
    }
    return obstacles;
}

/* Writes nothing if nothing can match. */
static void write_query(const GPtrArray *clauses, mr_buf *out)
{
    for (size_t i = 0; i < clauses->len; i++) {
        clause *terms = clauses->pdata[i];
        const mr_value *values = mr_builder_array(&terms->values);
        if (!mr_value_count(values))
            continue;
        mr_buf_append(out, out->len ? MR_STR(",") : MR_STR("{\"query\":{\"bool\":{\"should\":["));
        mr_buf_append(out, MR_STR("{\"terms\":{"));
        mr_json_write_string(out, terms->field.name);
        mr_buf_put(out, ':');
        mr_json_write_value(out, values);
        mr_buf_append(out, MR_STR("}}"));
    }
    if (out->len)
        mr_buf_append(out, MR_STR("],\"minimum_should_match\":\"1\"}}}"));
}

/* A failure to delete has a `cause`; one to search has a `reason`. */
static mr_status report_failure(mr_cluster *cluster, const mr_value *failure, mr_arena *arena,
                                mr_error *err)
{
    const mr_value *cause = mr_reply_member(failure, "cause");
    int status = (int)CLAMP(mr_reply_int(failure, "status", 503), 400, 599);
    return mr_cluster_refusal(cluster, "could not delete every match", status,
                              cause ? cause : mr_reply_member(failure, "reason"), arena, err);
}

static mr_status run_query(mr_cluster *cluster, mr_str index, mr_str query, mr_arena *arena,
                           mr_error *err)
{
    mr_cluster_reply reply;
    const char *path =
        mr_cluster_index_path(cluster, index, "/_delete_by_query?conflicts=proceed", arena);
    mr_http_call call = {"POST", path, .body = query};
    mr_status status = mr_cluster_call(cluster, call, arena, &reply, err);
    const mr_value *failures = mr_reply_member(reply.json, "failures");
    if (mr_value_count(failures))
        return report_failure(cluster, mr_value_at(failures, 0), arena, err);
    /* Either leaves some matches behind, which another pass finds. */
    const mr_value *timed_out = mr_reply_member(reply.json, "timed_out");
    if (timed_out && mr_value_as_bool(timed_out))
        return mr_fail_service(err, 503, "%s timed out while deleting by field", cluster->product);
    if (mr_reply_int(reply.json, "version_conflicts", 0))
        return mr_fail_service(err, 503, "%s met other writes while deleting by field",
                               cluster->product);
    if (mr_cluster_error_is(reply.error, "index_not_found_exception", arena))
        return MR_OK;
    MR_TRY(status);
    return mr_reply_int(reply.json, "deleted", -1) >= 0
               ? MR_OK
               : mr_cluster_odd_reply(cluster, &reply, arena, err);
}

static mr_status fetch_mappings(mr_cluster *cluster, mr_str index, mr_arena *arena,
                                const mr_value **mappings, mr_error *err)
{
    mr_cluster_reply reply;
    mr_http_call call = {"GET", mr_cluster_index_path(cluster, index, "/_mapping", arena)};
    MR_TRY(mr_cluster_call(cluster, call, arena, &reply, err));
    *mappings = reply.json;
    if (mr_value_member_count(reply.json) &&
        mr_reply_member(mr_value_member_at(reply.json, 0), "mappings"))
        return MR_OK;
    return mr_cluster_odd_reply(cluster, &reply, arena, err);
}

static void fail_unmatchable(mr_request *request, const char **obstacles)
{
    for (size_t i = 0; i < mr_request_count(request); i++) {
        if (!obstacles[i])
            continue;
        mr_str field = mr_operation_field(mr_request_operation(request, i));
        mr_error cause;
        mr_fail(&cause, MR_ERR_DOCUMENT, "cannot delete by the exact value of '%s': %s",
                mr_text_excerpt(field).text, obstacles[i]);
        mr_request_fail(request, i, &cause);
    }
}

mr_status mr_delete_by_query(mr_cluster *cluster, mr_request *request, mr_error *err)
{
    if (cluster->is_serverless)
        return mr_fail(err, MR_ERR_DOCUMENT, "OpenSearch Serverless cannot delete by field");
    mr_arena *arena = mr_request_arena(request);
    mr_str index = mr_operation_index(mr_request_operation(request, 0));
    /* A query sees only what was written before the last refresh. */
    bool exists;
    MR_TRY(mr_cluster_refresh(cluster, index, arena, &exists, err));
    if (!exists)
        return MR_OK;

    const mr_value *mappings;
    MR_TRY(fetch_mappings(cluster, index, arena, &mappings, err));
    g_autoptr(GPtrArray) clauses = g_ptr_array_new();
    const char **obstacles = gather(request, mappings, clauses);
    mr_buf *query = mr_request_buffer(request);
    write_query(clauses, query);
    if (query->len)
        MR_TRY(run_query(cluster, index, mr_buf_str(query), arena, err));
    fail_unmatchable(request, obstacles);
    return MR_OK;
}
