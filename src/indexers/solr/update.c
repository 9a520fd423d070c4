/*
 * Sending updates.
 *
 * A node of a cloud passes each document on to its shard's leader, and in two cases answers 200
 * although that failed. If the leader is restarting, the node pauses, sends only the first of the
 * documents again, and reports how that one fared. And the tolerant update processor ignores a
 * leader that cannot be reached. So a reply that was slow enough to hold the pause, or that comes
 * from that processor, is checked: each document's version must have changed.
 */
#include "indexers/solr/update.h"

#include "millrace/json.h"

enum {
    SOLR_RETRY_PAUSE_MS = 500,
    /* After a doubtful reply, versions are read ahead for this long, so as not to send twice. */
    DOUBT_LASTS_US = 30 * G_USEC_PER_SEC,
    UNKNOWN_VERSION = -1,
};

void mr_solr_write_deletion(mr_buf *out, mr_str id)
{
    mr_buf_append(out, MR_STR("\"delete\":{\"id\":"));
    mr_json_write_string(out, id);
    mr_buf_put(out, '}');
}

typedef struct {
    const mr_value *refusals; /* NULL without the tolerant processor. */
    bool is_cloud;
    bool was_slow;
} outcome;

static bool has_doubts(const mr_solr *solr)
{
    return solr->doubts_until > g_get_monotonic_time();
}

static mr_status post(const mr_solr_target *target, mr_str body, outcome *result, mr_error *err)
{
    /* Left to be tolerant, a cloud would list an outage as a fault of each document. */
    const char *handler =
        has_doubts(target->solr) ? "/update?wt=json&maxErrors=0" : "/update?wt=json";
    const mr_value *reply;
    MR_TRY(mr_solr_call(target, handler, body, &reply, err));
    const mr_value *header = mr_solr_member(reply, "responseHeader");
    const mr_value *milliseconds = mr_solr_member(header, "QTime");
    *result = (outcome){
        .refusals = mr_solr_member(header, "errors"),
        /* A cloud reports a replication factor, with or without useCloudClient. */
        .is_cloud = target->solr->is_cloud || mr_solr_member(header, "rf"),
        .was_slow = milliseconds && mr_value_as_int(milliseconds) >= SOLR_RETRY_PAUSE_MS,
    };
    return MR_OK;
}

static const char *reason_for(const mr_solr_target *target, const mr_value *refusal)
{
    mr_str message = mr_solr_text(refusal, "message", target->arena);
    return mr_arena_printf(target->arena, "Solr refused it: %s",
                           mr_http_quote(target->solr->http, target->arena, message))
        .ptr;
}

/* As Solr would without that processor, so that the request is halved. */
static mr_status refuse_request(const mr_solr_target *target, const mr_value *refusal,
                                mr_error *err)
{
    return mr_fail_service(err, 400, "%s", reason_for(target, refusal));
}

/* The objects of a list, by their `id`. */
static GHashTable *by_id(const mr_value *objects, mr_arena *arena)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < mr_value_count(objects); i++) {
        const mr_value *object = mr_value_at(objects, i);
        g_hash_table_insert(table, (char *)mr_url_escape(arena, mr_solr_text(object, "id", arena)),
                            (void *)object);
    }
    return table;
}

static const mr_value *with_id(GHashTable *table, mr_str id, mr_arena *arena)
{
    return g_hash_table_lookup(table, mr_url_escape(arena, id));
}

static mr_status assign_refusals(const mr_solr_target *target, const mr_value *refusals,
                                 mr_solr_change *changes, size_t count, mr_error *err)
{
    if (!mr_value_count(refusals))
        return MR_OK;
    g_autoptr(GHashTable) refused = by_id(refusals, target->arena);
    size_t assigned = 0;
    for (size_t i = 0; i < count; i++) {
        const mr_value *refusal = with_id(refused, changes[i].id, target->arena);
        changes[i].refusal = refusal ? reason_for(target, refusal) : NULL;
        assigned += refusal != NULL;
    }
    /* Solr names a document by its unique key, which need not be the id, or may not name it. */
    return assigned == mr_value_count(refusals)
               ? MR_OK
               : refuse_request(target, mr_value_at(refusals, 0), err);
}

mr_status mr_solr_get(const mr_solr_target *target, GString *form, const mr_value **docs,
                      mr_error *err)
{
    /* With this, the reply is a list even for one id. */
    mr_solr_add_parameter(form, target->arena, "ids", MR_STR(""));
    const mr_value *reply;
    MR_TRY(mr_solr_search(target, "/get", form, &reply, err));
    *docs = mr_solr_member(mr_solr_member(reply, "response"), "docs");
    return MR_OK;
}

/* Gives the version that each change's document has now, or 0 if it is absent. */
static mr_status read_versions(const mr_solr_target *target, const mr_solr_change *changes,
                               size_t count, int64_t **versions, mr_error *err)
{
    g_autoptr(GString) form = g_string_new("fl=id,_version_");
    for (size_t i = 0; i < count; i++)
        mr_solr_add_parameter(form, target->arena, "id", changes[i].id);
    const mr_value *docs = NULL;
    mr_status status = mr_solr_get(target, form, &docs, err);
    bool may_read = status != MR_ERR_SERVICE || err->http_status != 403;
    if (may_read)
        MR_TRY(status);
    g_autoptr(GHashTable) found = by_id(docs, target->arena);
    *versions = mr_arena_alloc(target->arena, count * sizeof **versions);
    for (size_t i = 0; i < count; i++) {
        const mr_value *doc = with_id(found, changes[i].id, target->arena);
        (*versions)[i] = doc        ? mr_value_as_int(mr_solr_member(doc, "_version_"))
                         : may_read ? 0
                                    : UNKNOWN_VERSION;
    }
    return MR_OK;
}

mr_status mr_solr_fail_as_lost(mr_error *err)
{
    return mr_fail_service(err, 503, "Solr accepted an update, but reading back does not show it");
}

/* Sets `*versions`, those from before the update, unless the reply can be taken at its word. */
static mr_status post_changes(const mr_solr_target *target, mr_solr_change *changes, size_t count,
                              mr_buf *body, int64_t **versions, mr_error *err)
{
    body->len = 0;
    for (size_t i = 0; i < count; i++) {
        mr_buf_put(body, i ? ',' : '{');
        mr_buf_append(body, changes[i].command);
    }
    mr_buf_put(body, '}');

    mr_solr *solr = target->solr;
    int64_t *before = NULL;
    outcome result;
    bool is_doubtful;
    do {
        if (has_doubts(solr))
            MR_TRY(read_versions(target, changes, count, &before, err));
        MR_TRY(post(target, mr_buf_str(body), &result, err));
        is_doubtful = result.is_cloud && (result.was_slow || result.refusals) && !solr->omits_ids;
        if (is_doubtful)
            solr->doubts_until = g_get_monotonic_time() + DOUBT_LASTS_US;
    } while (is_doubtful && !before);
    *versions = is_doubtful ? before : NULL;
    return assign_refusals(target, result.refusals, changes, count, err);
}

static bool is_settled(const mr_solr_change *change, int64_t before, int64_t after)
{
    return change->refusal || (change->is_deletion ? after == 0 : after > MAX(before, 0));
}

/* An update chain may skip a document on purpose. Sent alone, one is not lost among others, so a
   quick reply settles it. */
static mr_status apply_alone(const mr_solr_target *target, mr_solr_change *change, mr_buf *body,
                             mr_error *err)
{
    int64_t *before;
    int64_t *after;
    MR_TRY(post_changes(target, change, 1, body, &before, err));
    if (!before)
        return MR_OK;
    MR_TRY(read_versions(target, change, 1, &after, err));
    return is_settled(change, *before, *after) ? MR_OK : mr_solr_fail_as_lost(err);
}

mr_status mr_solr_apply(const mr_solr_target *target, mr_solr_change *changes, size_t count,
                        mr_buf *body, mr_error *err)
{
    int64_t *before;
    int64_t *after;
    MR_TRY(post_changes(target, changes, count, body, &before, err));
    if (!before)
        return MR_OK;
    MR_TRY(read_versions(target, changes, count, &after, err));
    for (size_t i = 0; i < count; i++)
        if (!is_settled(&changes[i], before[i], after[i]))
            MR_TRY(apply_alone(target, &changes[i], body, err));
    return MR_OK;
}

mr_status mr_solr_delete_by_query(const mr_solr_target *target, mr_str query, mr_buf *body,
                                  bool *is_certain, mr_error *err)
{
    body->len = 0;
    mr_buf_append(body, MR_STR("{\"delete\":{\"query\":"));
    mr_json_write_string(body, query);
    mr_buf_append(body, MR_STR("}}"));
    outcome result;
    MR_TRY(post(target, mr_buf_str(body), &result, err));
    /* A node does not send a deletion by query again, so a slow reply is as good as any. */
    *is_certain = !result.is_cloud || !result.refusals;
    return mr_value_count(result.refusals)
               ? refuse_request(target, mr_value_at(result.refusals, 0), err)
               : MR_OK;
}

mr_status mr_solr_commit(const mr_solr_target *target, bool is_soft, mr_error *err)
{
    const mr_value *reply;
    mr_str body =
        is_soft ? MR_STR("{\"commit\":{\"softCommit\":true}}") : MR_STR("{\"commit\":{}}");
    return mr_solr_call(target, "/update?wt=json", body, &reply, err);
}
