#include "indexers/solr/rebuild.h"

#include "indexers/rebuild.h"
#include "indexers/solr/creation.h"
#include "indexers/solr/update.h"

static mr_status administer(const mr_solr_target *target, mr_str action, const mr_value **reply,
                            mr_error *err)
{
    mr_str path = mr_arena_concat(target->arena, MR_STR("/admin/collections?action="), action);
    return mr_solr_call_server(target, &(mr_http_call){"GET", path.ptr}, reply, err);
}

/* Of a cloud: the one collection behind the name, and its state; NULL if there are several. */
static mr_status resolve(const mr_solr_target *target, mr_str *name, const mr_value **state,
                         mr_error *err)
{
    const mr_value *reply;
    MR_TRY(administer(target, MR_STR("LISTALIASES"), &reply, err));
    const mr_value *behind = mr_value_member(mr_solr_member(reply, "aliases"), target->collection);
    *name = behind ? mr_value_text(behind, target->arena) : target->collection;
    *state = NULL;
    if (!mr_solr_is_collection_name(*name))
        return MR_OK;
    MR_TRY(administer(target,
                      mr_arena_concat(target->arena, MR_STR("CLUSTERSTATUS&collection="), *name),
                      &reply, err));
    *state =
        mr_value_member(mr_solr_member(mr_solr_member(reply, "cluster"), "collections"), *name);
    return MR_OK;
}

static mr_status count(const mr_solr_target *target, uint64_t *found, mr_error *err)
{
    const mr_value *reply;
    MR_TRY(mr_solr_call(target, "/select?q=*:*&defType=lucene&rows=0&wt=json", MR_STR_NONE, &reply,
                        err));
    *found =
        (uint64_t)mr_value_as_int(mr_solr_member(mr_solr_member(reply, "response"), "numFound"));
    return MR_OK;
}

mr_status mr_solr_inspect(const mr_solr_target *target, mr_solr_counting counting,
                          mr_index_facts *facts, mr_error *err)
{
    mr_solr_presence presence = MR_SOLR_NOT_A_CLOUD;
    if (target->collection.len)
        MR_TRY(mr_solr_look_up(target, &presence, err));
    if (presence == MR_SOLR_ABSENT)
        return MR_OK;
    MR_TRY(count(target, &facts->count, err));
    if (counting == MR_SOLR_COMMIT_FIRST ||
        (counting == MR_SOLR_COMMIT_IF_EMPTY && !facts->count)) {
        MR_TRY(mr_solr_commit(target, false, err));
        MR_TRY(count(target, &facts->count, err));
    }
    mr_str name;
    const mr_value *state = NULL;
    if (presence == MR_SOLR_PRESENT)
        MR_TRY(resolve(target, &name, &state, err));
    if (state)
        facts->identity =
            mr_arena_printf(target->arena, "%.*s %.*s", MR_STR_ARG(name),
                            MR_STR_ARG(mr_solr_text(state, "creationTimeMillis", target->arena)));
    return MR_OK;
}

static const mr_value *definition_like(const mr_value *state, mr_arena *arena)
{
    const mr_value *router = mr_solr_member(state, "router");
    const struct {
        const char *parameter;
        const mr_value *value;
    } layout[] = {
        {"collection.configName", mr_solr_member(state, "configName")},
        {"numShards",
         mr_value_int(arena, (int64_t)mr_value_member_count(mr_solr_member(state, "shards")))},
        {"nrtReplicas", mr_solr_member(state, "nrtReplicas")},
        {"tlogReplicas", mr_solr_member(state, "tlogReplicas")},
        {"pullReplicas", mr_solr_member(state, "pullReplicas")},
        {"router.field", mr_solr_member(router, "field")},
    };
    mr_builder parameters = {arena};
    for (size_t i = 0; i < MR_COUNT(layout); i++) {
        if (layout[i].value && mr_value_is_scalar(layout[i].value))
            mr_builder_add_member(&parameters, mr_str_from(layout[i].parameter), layout[i].value);
    }
    const mr_value *create = mr_builder_object(&parameters);
    mr_builder definition = {arena};
    mr_builder_add_member(&definition, MR_STR("create"), create);
    return mr_builder_object(&definition);
}

mr_status mr_solr_start_rebuild(const mr_solr_target *target, const mr_value *definition,
                                mr_solr_rebuild *rebuild, mr_error *err)
{
    mr_solr_presence presence = MR_SOLR_NOT_A_CLOUD;
    if (target->collection.len)
        MR_TRY(mr_solr_look_up(target, &presence, err));
    if (presence == MR_SOLR_NOT_A_CLOUD)
        return mr_fail(err, MR_ERR_FATAL, "only SolrCloud has aliases to swap");
    const mr_value *state;
    MR_TRY(resolve(target, &rebuild->old_collection, &state, err));
    if (!state)
        return mr_fail(err, MR_ERR_FATAL, "the alias '%.*s' stands for several collections",
                       MR_STR_ARG(target->collection));
    rebuild->alias = target->collection;
    mr_solr_target fresh = *target;
    fresh.collection = target->solr->default_collection =
        mr_rebuilt_name(target->arena, rebuild->alias);
    return mr_solr_create(&fresh, definition ? definition : definition_like(state, target->arena),
                          err);
}

mr_status mr_solr_end_rebuild(const mr_solr_target *target, const mr_solr_rebuild *rebuild,
                              bool goes_live, mr_error *err)
{
    const mr_value *reply;
    mr_str fresh = target->collection;
    if (!goes_live) {
        target->solr->cancel = NULL; /* The run may have been aborted. */
        return administer(target, mr_arena_concat(target->arena, MR_STR("DELETE&name="), fresh),
                          &reply, err);
    }
    /* An alias may take the name of a collection, which it then hides. */
    mr_str action = mr_arena_printf(target->arena, "CREATEALIAS&name=%.*s&collections=%.*s",
                                    MR_STR_ARG(rebuild->alias), MR_STR_ARG(fresh));
    MR_TRY(administer(target, action, &reply, err));
    mr_log_rebuilt("Solr", rebuild->alias, fresh, rebuild->old_collection);
    return MR_OK;
}
