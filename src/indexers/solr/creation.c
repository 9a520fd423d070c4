/* Creating a collection or core, and adding to its schema. */
#include "indexers/solr/creation.h"

#include "indexers/solr/schema.h"
#include "millrace/json.h"
#include "millrace/text.h"

/* In the order in which they can refer to one another. */
static const struct {
    const char *list; /* As Solr shows a schema. */
    const char *command;
    const char *keys[2]; /* What tells one entry from another. */
} parts[] = {
    {"fieldTypes", "add-field-type", {"name", "name"}},
    {"fields", "add-field", {"name", "name"}},
    {"dynamicFields", "add-dynamic-field", {"name", "name"}},
    {"copyFields", "add-copy-field", {"source", "dest"}},
};

static bool has_text(const mr_value *entry, const char *key)
{
    const mr_value *value = mr_solr_member(entry, key);
    return value && mr_value_kind(value) == MR_STRING;
}

static void check_part(mr_str name, const mr_value *entries, mr_setup *setup)
{
    size_t part = 0;
    while (part < MR_COUNT(parts) && !mr_str_equal(name, mr_str_from(parts[part].list)))
        part++;
    if (part == MR_COUNT(parts)) {
        mr_setup_error(setup, NULL,
                       "the file of indexer.createIndex has '%s'; for Solr it may have create, "
                       "fieldTypes, fields, dynamicFields and copyFields",
                       mr_text_excerpt(name).text);
        return;
    }
    for (size_t i = 0; i < mr_value_count(entries); i++) {
        const char *const *keys = parts[part].keys;
        const char *needed = keys[has_text(mr_value_at(entries, i), keys[0])];
        if (!has_text(mr_value_at(entries, i), needed))
            mr_setup_error(setup, NULL,
                           "in the file of indexer.createIndex, %s[%zu] needs a '%s' that is text",
                           parts[part].list, i, needed);
    }
}

static void check_parameters(const mr_value *parameters, mr_setup *setup)
{
    bool is_valid = mr_value_kind(parameters) == MR_OBJECT && !mr_solr_member(parameters, "name") &&
                    !mr_solr_member(parameters, "action") && !mr_solr_member(parameters, "async");
    for (size_t i = 0; i < mr_value_member_count(parameters); i++)
        is_valid &= mr_value_is_scalar(mr_value_member_at(parameters, i));
    if (!is_valid)
        mr_setup_error(setup, NULL,
                       "in the file of indexer.createIndex, 'create' must hold parameters of "
                       "Solr's CREATE action other than name, action and async, such as "
                       "{\"numShards\": 2}");
}

void mr_solr_check_definition(const mr_value *definition, mr_setup *setup)
{
    for (size_t i = 0; i < mr_value_member_count(definition); i++) {
        mr_str name = mr_value_member_name(definition, i);
        if (mr_str_equal(name, MR_STR("create")))
            check_parameters(mr_value_member_at(definition, i), setup);
        else
            check_part(name, mr_value_member_at(definition, i), setup);
    }
}

/* Sets `*is_cloud`, which a server may be whatever the config says. */
static mr_status find(const mr_solr_target *target, bool *is_cloud, bool *exists, mr_error *err)
{
    mr_solr_presence presence;
    MR_TRY(mr_solr_look_up(target, &presence, err));
    *is_cloud = presence != MR_SOLR_NOT_A_CLOUD;
    *exists = presence == MR_SOLR_PRESENT;
    if (*is_cloud)
        return MR_OK;
    mr_str path =
        mr_arena_concat(target->arena, MR_STR("/admin/cores?action=STATUS&indexInfo=false&core="),
                        target->collection);
    const mr_value *reply;
    MR_TRY(mr_solr_call_server(target, &(mr_http_call){"GET", path.ptr}, &reply, err));
    *exists =
        mr_value_member_count(mr_value_member(mr_solr_member(reply, "status"), target->collection));
    return MR_OK;
}

static mr_status create(const mr_solr_target *target, bool is_cloud, const mr_value *parameters,
                        mr_error *err)
{
    mr_arena *arena = target->arena;
    if (!is_cloud && !mr_solr_member(parameters, "configSet") &&
        !mr_solr_member(parameters, "instanceDir"))
        return mr_fail(err, MR_ERR_FATAL,
                       "a Solr that is not a cloud needs \"create\": {\"configSet\": \"NAME\"} in "
                       "the file of indexer.createIndex");
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path, "/admin/%s?action=CREATE", is_cloud ? "collections" : "cores");
    mr_solr_add_parameter(path, arena, "name", target->collection);
    if (is_cloud && !mr_solr_member(parameters, "numShards") &&
        !mr_solr_member(parameters, "shards"))
        mr_solr_add_parameter(path, arena, "numShards", MR_STR("1"));
    for (size_t i = 0; i < mr_value_member_count(parameters); i++)
        mr_solr_add_parameter(path, arena,
                              mr_url_escape(arena, mr_value_member_name(parameters, i)),
                              mr_value_text(mr_value_member_at(parameters, i), arena));
    const mr_value *reply;
    mr_status status = mr_solr_call_server(target, &(mr_http_call){"GET", path->str}, &reply, err);
    if (status == MR_OK)
        mr_log(MR_LOG_INFO, "Solr", "Created the %s %.*s.", is_cloud ? "collection" : "core",
               MR_STR_ARG(target->collection));
    /* Another process may have been quicker. */
    return status == MR_ERR_SERVICE && strstr(err->message, "already exists") ? MR_OK : status;
}

static bool has_entry(const mr_value *schema, size_t part, const mr_value *wanted, mr_arena *arena)
{
    const mr_value *entries = mr_solr_member(schema, parts[part].list);
    for (size_t i = 0; i < mr_value_count(entries); i++) {
        bool is_same = true;
        for (const char *const *key = parts[part].keys; key < parts[part].keys + 2; key++)
            is_same &= mr_str_equal(mr_solr_text(mr_value_at(entries, i), *key, arena),
                                    mr_solr_text(wanted, *key, arena));
        if (is_same)
            return true;
    }
    return false;
}

static mr_status extend_schema(const mr_solr_target *target, const mr_value *definition,
                               mr_error *err)
{
    const mr_value *schema;
    MR_TRY(mr_solr_read_schema(target, &schema, err));
    mr_builder commands = {target->arena};
    for (size_t part = 0; part < MR_COUNT(parts); part++) {
        const mr_value *wanted = mr_solr_member(definition, parts[part].list);
        mr_builder absent = {target->arena};
        for (size_t i = 0; i < mr_value_count(wanted); i++)
            if (!has_entry(schema, part, mr_value_at(wanted, i), target->arena))
                mr_builder_add(&absent, mr_value_at(wanted, i));
        const mr_value *list = mr_builder_array(&absent);
        if (mr_value_count(list))
            mr_builder_add_member(&commands, mr_str_from(parts[part].command), list);
    }
    const mr_value *object = mr_builder_object(&commands);
    if (!mr_value_member_count(object))
        return MR_OK;
    mr_buf body = {0};
    mr_json_write_value(&body, object);
    const mr_value *reply;
    /* Solr answers once every replica has the new schema. */
    mr_status status = mr_solr_call(target, "/schema?wt=json&updateTimeoutSecs=60",
                                    mr_buf_str(&body), &reply, err);
    mr_buf_free(&body);
    return status;
}

mr_status mr_solr_create(const mr_solr_target *target, const mr_value *definition, mr_error *err)
{
    bool is_cloud;
    bool exists;
    MR_TRY(find(target, &is_cloud, &exists, err));
    if (!exists)
        MR_TRY(create(target, is_cloud, mr_solr_member(definition, "create"), err));
    return extend_schema(target, definition, err);
}
