/* /v1/config-info: the components and their option tables. */
#include "document/json_put.h"
#include "server/api.h"

static const char *lucille_type(mr_option_type type)
{
    switch (type) {
    case MR_OPT_BOOL:
        return "BOOLEAN";
    case MR_OPT_INT:
    case MR_OPT_NUMBER:
    case MR_OPT_DURATION:
    case MR_OPT_SIZE:
        return "NUMBER";
    case MR_OPT_STRING:
    case MR_OPT_FIELD:
    case MR_OPT_CHOICE:
        return "STRING";
    default:
        return "OBJECT";
    }
}

static void put_fields(mr_buf *out, const mr_option *options, mr_arena *arena);

static void put_field(mr_buf *out, const mr_option *option, mr_arena *arena)
{
    mr_json_put_open(out, NULL, '{');
    mr_json_put_string(out, "name", option->name);
    mr_json_put_bool(out, "required", option->required);
    mr_json_put_string(out, "description", option->help);
    mr_json_put_string(out, "default", option->default_value);
    mr_json_put_open(out, "type", '{');
    mr_json_put_string(out, "type", lucille_type(option->type));
    mr_json_put_string(out, "description", mr_option_type_name(option, arena));
    if (option->options) {
        mr_buf_append(out, MR_STR(",\"child\":{\"fields\":["));
        put_fields(out, option->options, arena);
        mr_buf_append(out, MR_STR("]}"));
    }
    mr_buf_append(out, MR_STR("}}"));
}

static void put_fields(mr_buf *out, const mr_option *options, mr_arena *arena)
{
    for (const mr_option *option = options; option && option->type; option++) {
        if (option->type == MR_OPT_GROUP)
            put_fields(out, option->options, arena);
        else
            put_field(out, option, arena);
    }
}

static const mr_registry *whole_registry(mr_server *server)
{
    pthread_mutex_lock(&server->registry_lock);
    if (!server->has_loaded_modules)
        mr_registry_load_modules(server->registry);
    server->has_loaded_modules = true;
    pthread_mutex_unlock(&server->registry_lock);
    return server->registry;
}

static void list(const mr_call *call, mr_component_kind kind, const mr_option *common)
{
    const mr_registry *registry = whole_registry(call->server);
    mr_buf *out = &call->reply->body;
    mr_buf_put(out, '[');
    for (size_t i = 0; i < mr_registry_count(registry); i++) {
        const mr_component *component = mr_registry_at(registry, i);
        if (component->abi.kind != kind)
            continue;
        mr_json_put_open(out, NULL, '{');
        mr_json_put_string(out, "class", component->name);
        mr_json_put_string(out, "description", component->summary);
        mr_json_put_string(out, "example", component->example);
        mr_json_put_open(out, "fields", '[');
        put_fields(out, component->options, call->arena);
        put_fields(out, common, call->arena);
        mr_buf_append(out, MR_STR("]}"));
    }
    mr_buf_put(out, ']');
}

void mr_api_list_connectors(const mr_call *call)
{
    list(call, MR_CONNECTOR, mr_common_connector_options);
}

void mr_api_list_stages(const mr_call *call)
{
    list(call, MR_STAGE, mr_common_stage_options);
}

/* An indexer's own keys are in a block apart from the common ones. */
void mr_api_list_indexers(const mr_call *call)
{
    list(call, MR_INDEXER, NULL);
}
