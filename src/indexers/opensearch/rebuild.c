/* Looking at an index for sync, and building a new one behind an alias. */
#include "indexers/rebuild.h"
#include "indexers/opensearch/destination.h"
#include "millrace/json.h"

enum {
    PATIENCE_MS = 10 * 1000
};

/* `*json` is NULL if there is no such index. */
static mr_status ask(mr_cluster *cluster, mr_str index, const char *rest, mr_arena *arena,
                     const mr_value **json, mr_error *err)
{
    mr_cluster_reply reply;
    mr_http_call call = {"GET", mr_cluster_index_path(cluster, index, rest, arena)};
    mr_status status = mr_cluster_call_patiently(cluster, call, PATIENCE_MS, arena, &reply, err);
    *json = status == MR_OK ? reply.json : NULL;
    if (mr_cluster_error_is(reply.error, "index_not_found_exception", arena))
        return MR_OK;
    return status != MR_OK || *json ? status : mr_cluster_odd_reply(cluster, &reply, arena, err);
}

static mr_status tell(mr_cluster *cluster, const char *method, const char *path, mr_str body,
                      mr_arena *arena, mr_error *err)
{
    mr_cluster_reply reply;
    MR_TRY(
        mr_cluster_call(cluster, (mr_http_call){method, path, .body = body}, arena, &reply, err));
    static const char *const flags[] = {"acknowledged", "shards_acknowledged"};
    for (size_t i = 0; i < MR_COUNT(flags); i++) {
        if (mr_str_equal(mr_reply_text(reply.json, flags[i], arena), MR_STR("false")))
            return mr_fail(err, MR_ERR_FATAL, "%s did not finish %s %s in time", cluster->product,
                           method, path);
    }
    return MR_OK;
}

static mr_status count(mr_cluster *cluster, mr_str index, mr_arena *arena, uint64_t *found,
                       mr_error *err)
{
    const mr_value *json;
    MR_TRY(ask(cluster, index, "/_count", arena, &json, err));
    /* It answers 200 with the count of the shards that it reached. */
    if (mr_reply_int(mr_reply_member(json, "_shards"), "failed", 0))
        return mr_fail(err, MR_ERR_FATAL, "%s could not count every shard", cluster->product);
    int64_t number = json ? mr_reply_int(json, "count", -1) : 0;
    *found = (uint64_t)number;
    return number >= 0 ? MR_OK : mr_fail(err, MR_ERR_FATAL, "%s gave no count", cluster->product);
}

mr_status mr_destination_inspect(mr_destination *to, mr_str index, mr_arena *arena,
                                 mr_index_facts *facts, mr_error *err)
{
    mr_cluster *cluster = &to->cluster;
    MR_TRY(count(cluster, index, arena, &facts->count, err));
    if (cluster->is_serverless)
        return MR_OK;
    bool exists;
    if (!facts->count || to->alias.ptr) {
        MR_TRY(mr_cluster_refresh(cluster, index, arena, &exists, err));
        MR_TRY(count(cluster, index, arena, &facts->count, err));
    }
    const mr_value *indexes;
    MR_TRY(ask(cluster, index, "/_settings/index.uuid?flat_settings=true", arena, &indexes, err));
    if (mr_value_member_count(indexes) == 1)
        facts->identity = mr_reply_text(mr_reply_member(mr_value_member_at(indexes, 0), "settings"),
                                        "index.uuid", arena);
    return MR_OK;
}

/* Starting */

/* What the server sets by itself, or what would keep a new index from being filled. */
static bool is_inherited(mr_str setting)
{
    static const char *const others[] = {
        "index.uuid",        "index.creation_date", "index.provided_name",
        "index.version",     "index.blocks",        "index.resize",
        "index.history",     "index.verified_",     "index.routing.allocation.initial_recovery",
        "index.remote_store"};
    for (size_t i = 0; i < MR_COUNT(others); i++) {
        if (mr_str_starts_with(setting, mr_str_from(others[i])))
            return false;
    }
    return true;
}

static const mr_value *definition_like(const mr_value *live, mr_arena *arena)
{
    const mr_value *settings = mr_reply_member(live, "settings");
    mr_builder inherited = {arena};
    for (size_t i = 0; i < mr_value_member_count(settings); i++) {
        if (is_inherited(mr_value_member_name(settings, i)))
            mr_builder_add_member(&inherited, mr_value_member_name(settings, i),
                                  mr_value_member_at(settings, i));
    }
    const mr_value *kept = mr_builder_object(&inherited);
    mr_builder definition = {arena};
    mr_builder_add_member(&definition, MR_STR("settings"), kept);
    if (mr_reply_member(live, "mappings"))
        mr_builder_add_member(&definition, MR_STR("mappings"), mr_reply_member(live, "mappings"));
    return mr_builder_object(&definition);
}

/* No alias may lead to the new index until it is full. Then all do, with their filters. */
static void put_off_aliases(mr_destination *to, const mr_value *live)
{
    mr_arena *arena = to->arena;
    const mr_value *none = mr_builder_object(&(mr_builder){arena});
    to->old_aliases = mr_reply_member(live, "aliases");
    to->new_aliases = mr_value_with_member(arena, none, to->alias, none);
    const mr_value *lists[] = {to->old_aliases, mr_reply_member(to->definition, "aliases")};
    for (size_t n = 0; n < MR_COUNT(lists); n++) {
        for (size_t i = 0; i < mr_value_member_count(lists[n]); i++)
            to->new_aliases =
                mr_value_with_member(arena, to->new_aliases, mr_value_member_name(lists[n], i),
                                     mr_value_member_at(lists[n], i));
    }
    to->definition = mr_value_with_member(arena, to->definition, MR_STR("aliases"), none);
}

mr_status mr_destination_start_rebuild(mr_destination *to, mr_error *err)
{
    mr_cluster *cluster = &to->cluster;
    mr_arena *arena = to->arena;
    const mr_value *live;
    if (mr_index_name_fault(cluster->index) || cluster->is_serverless)
        return mr_fail(err, MR_ERR_FATAL, "'%s' cannot be an alias here", cluster->index.ptr);
    MR_TRY(ask(cluster, MR_STR_NONE, "?flat_settings=true", arena, &live, err));
    if (mr_value_member_count(live) > 1)
        return mr_fail(err, MR_ERR_FATAL, "the alias '%s' stands for several indexes",
                       cluster->index.ptr);
    to->old_index = mr_value_member_count(live) ? mr_value_member_name(live, 0) : MR_STR_NONE;
    live = to->old_index.ptr ? mr_value_member_at(live, 0) : NULL;
    if (!to->definition)
        to->definition = definition_like(live, arena);
    to->alias = cluster->index;
    put_off_aliases(to, live);
    cluster->index = mr_rebuilt_name(arena, to->alias);
    return mr_ensure_index(to, MR_STR_NONE, arena, err);
}

/* Ending */

static mr_status block_writes(mr_destination *to, const char *value, mr_error *err)
{
    return tell(&to->cluster, "PUT",
                mr_cluster_index_path(&to->cluster, to->alias, "/_settings", to->arena),
                mr_arena_printf(to->arena, "{\"index.blocks.write\":%s}", value), to->arena, err);
}

static mr_status clone_old_index(mr_destination *to, mr_str copy, mr_error *err)
{
    MR_TRY(block_writes(to, "true", err));
    const char *target = mr_cluster_index_path(&to->cluster, copy, "?timeout=10m", to->arena);
    const char *rest = mr_arena_printf(to->arena, "/_clone%s", target).ptr;
    return tell(&to->cluster, "POST",
                mr_cluster_index_path(&to->cluster, to->alias, rest, to->arena),
                MR_STR("{\"settings\":{\"index.blocks.write\":null}}"), to->arena, err);
}

/* `alias` may be absent, and `details` NULL. */
static void add_action(mr_buf *body, const char *action, mr_str index, mr_str alias,
                       const mr_value *details, mr_arena *arena)
{
    details = mr_value_with_member(arena, details, MR_STR("index"), mr_value_string(arena, index));
    if (alias.ptr)
        details =
            mr_value_with_member(arena, details, MR_STR("alias"), mr_value_string(arena, alias));
    mr_buf_printf(body, "%s{\"%s\":", body->len ? "," : "{\"actions\":[", action);
    mr_json_write_value(body, details);
    mr_buf_put(body, '}');
}

static mr_status swap(mr_destination *to, bool replaces_index, mr_error *err)
{
    mr_buf body = {0};
    for (size_t i = 0; i < mr_value_member_count(to->new_aliases); i++)
        add_action(&body, "add", to->cluster.index, mr_value_member_name(to->new_aliases, i),
                   mr_value_member_at(to->new_aliases, i), to->arena);
    if (replaces_index)
        add_action(&body, "remove_index", to->old_index, MR_STR_NONE, NULL, to->arena);
    for (size_t i = 0; !replaces_index && i < mr_value_member_count(to->old_aliases); i++)
        add_action(&body, "remove", to->old_index, mr_value_member_name(to->old_aliases, i), NULL,
                   to->arena);
    mr_buf_append(&body, MR_STR("]}"));
    mr_status status = tell(&to->cluster, "POST", "/_aliases", mr_buf_str(&body), to->arena, err);
    mr_buf_free(&body);
    return status;
}

/* An index must give up its name to the alias, so a clone of it is what is kept. */
static mr_status replace_index(mr_destination *to, mr_str *kept, mr_error *err)
{
    mr_index_facts old = {0};
    MR_TRY(mr_destination_inspect(to, to->alias, to->arena, &old, err));
    *kept = old.count ? mr_arena_concat(to->arena, to->cluster.index, MR_STR("-previous"))
                      : MR_STR_NONE;
    if ((!old.count || clone_old_index(to, *kept, err) == MR_OK) && swap(to, true, err) == MR_OK)
        return MR_OK;
    block_writes(to, "null", &(mr_error){0});
    return err->status;
}

mr_status mr_destination_end_rebuild(mr_destination *to, bool goes_live, mr_error *err)
{
    mr_cluster *cluster = &to->cluster;
    if (!goes_live) {
        cluster->cancel = NULL; /* The run may have been aborted. */
        return tell(cluster, "DELETE", mr_cluster_index_path(cluster, MR_STR_NONE, "", to->arena),
                    MR_STR_NONE, to->arena, err);
    }
    mr_str kept = to->old_index;
    MR_TRY(mr_str_equal(to->old_index, to->alias) ? replace_index(to, &kept, err)
                                                  : swap(to, false, err));
    mr_log_rebuilt(cluster->product, to->alias, cluster->index, kept);
    return MR_OK;
}
