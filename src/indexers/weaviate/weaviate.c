/* Weaviate: each document as an object of a class. */
#include "indexers/weaviate/weaviate.h"

#include "indexers/indexers.h"
#include "indexers/vector.h"
#include "millrace/json.h"

enum {
    CONNECT_PATIENCE = 2000
};

static const mr_option options[] = {
    {.name = "host",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "A host name, reached by https, or a URL such as http://localhost:8080.",
     .offset = offsetof(mr_weaviate, host)},
    {.name = "apiKey",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .secret = true,
     .help = "The API key. It is optional when host is a URL.",
     .offset = offsetof(mr_weaviate, api_key)},
    {.name = "className",
     .type = MR_OPT_STRING,
     .default_value = "Document",
     .help = "The class (collection) of the objects.",
     .offset = offsetof(mr_weaviate, class_name)},
    {.name = "idDestinationName",
     .type = MR_OPT_FIELD,
     .default_value = "id_original",
     .help = "The property that holds a document's id. The object's own id is a UUID made from it.",
     .offset = offsetof(mr_weaviate, id_property)},
    {.name = "vectorField",
     .type = MR_OPT_FIELD,
     .help = "The field to send as the object's vector, and not as a property. Without a vector, "
             "the class's vectorizer makes one.",
     .offset = offsetof(mr_weaviate, vector_field)},
    {.name = "timeout",
     .type = MR_OPT_DURATION,
     .tuning = true,
     .help = "Accepted with a warning, and not used: see requestTimeout.",
     .offset = offsetof(mr_weaviate, unused_timeout)},
    {.type = MR_OPT_GROUP,
     .options = mr_http_options,
     .offset = offsetof(mr_weaviate, http_settings)},
    {0},
};

static void prepare_connection(mr_weaviate *weaviate, mr_setup *setup)
{
    if (weaviate->http_settings.use_compression)
        mr_setup_error(setup, "useCompression", "Weaviate does not take compressed requests");
    if (mr_setup_has(setup, "timeout"))
        mr_setup_warn(setup, "timeout", "'timeout' is not used; set 'requestTimeout'");

    mr_arena *arena = mr_setup_arena(setup);
    mr_str url = weaviate->host;
    if (!strstr(url.ptr, "://")) {
        url = mr_arena_concat(arena, MR_STR("https://"), url);
        if (!weaviate->api_key.ptr)
            mr_setup_error(setup, NULL,
                           "'apiKey' is required; for a server without one, give 'host' as a URL");
    }
    weaviate->http = mr_setup_http(setup, "host", "Weaviate", url, &weaviate->http_settings);
    if (weaviate->api_key.ptr)
        mr_http_add_header(weaviate->http, setup, "Authorization",
                           mr_arena_concat(arena, MR_STR("Bearer "), weaviate->api_key), true);
}

static void prepare(void *self, mr_setup *setup)
{
    mr_weaviate *weaviate = self;
    prepare_connection(weaviate, setup);
    mr_error err;
    if (mr_weaviate_check_class(weaviate->class_name, &err) != MR_OK)
        mr_setup_error(setup, "className", "%s", err.message);
    if (mr_weaviate_check_property(weaviate->id_property, &err) != MR_OK)
        mr_setup_error(setup, "idDestinationName", "%s", err.message);
    mr_vector_prepare(setup, "vectorField", weaviate->vector_field);
    /* A UUID does not lead back to its document. */
    mr_setup_need_field(setup, MR_STR("id"));
    weaviate->definition = mr_setup_index_definition(setup);
    mr_setup_backend(setup, &(mr_backend_facts){.default_index = weaviate->class_name});
}

static mr_status create_if_absent(const mr_weaviate_session *session, mr_error *err)
{
    const mr_value *schema;
    MR_TRY(mr_weaviate_get_class(session, &schema, err));
    if (schema)
        return MR_OK;
    const mr_value *name = mr_value_string(session->arena, session->class_name);
    mr_json_write_value(
        session->body,
        mr_value_with_member(session->arena, session->weaviate->definition, MR_STR("class"), name));
    mr_status status = mr_weaviate_call(session, "POST", "/v1/schema", &schema, err);
    if (status == MR_OK)
        mr_log(MR_LOG_INFO, "Weaviate", "Created the class '%.*s'.",
               MR_STR_ARG(session->class_name));
    if (status != MR_ERR_SERVICE || mr_http_status_is_transient(err->http_status))
        return status;
    /* Another process may have been first. */
    if (mr_weaviate_get_class(session, &schema, &(mr_error){0}) == MR_OK && schema)
        return MR_OK;
    err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "cannot create the class '%.*s'", MR_STR_ARG(session->class_name));
}

static mr_status ensure_class(mr_weaviate *weaviate, const mr_weaviate_session *session,
                              mr_error *err)
{
    if (!weaviate->definition)
        return MR_OK;
    const char *name = mr_arena_copy(session->arena, session->class_name).ptr;
    mr_status status = MR_OK;
    pthread_mutex_lock(&weaviate->lock);
    if (!g_hash_table_contains(weaviate->known_classes, name)) {
        status = create_if_absent(session, err);
        if (status == MR_OK)
            g_hash_table_add(weaviate->known_classes, g_strdup(name));
    }
    pthread_mutex_unlock(&weaviate->lock);
    return status;
}

static mr_status try_connecting(void *data, mr_error *err)
{
    mr_weaviate *weaviate = data;
    mr_arena *arena = mr_arena_new();
    mr_buf body = {0};
    mr_weaviate_session session = {weaviate, mr_weaviate_class_name(arena, weaviate->class_name),
                                   arena, &body};
    const mr_value *meta;
    mr_status status = mr_weaviate_call(&session, "GET", "/v1/meta", &meta, err);
    if (status == MR_ERR_SERVICE && err->http_status == MR_NO_REPLY)
        status = err->status = MR_ERR_FATAL;
    if (status == MR_OK)
        status = ensure_class(weaviate, &session, err);
    mr_buf_free(&body);
    mr_arena_free(arena);
    return status;
}

static mr_status disconnect(void *self, mr_error *err)
{
    mr_weaviate *weaviate = self;
    g_hash_table_unref(weaviate->known_classes);
    pthread_mutex_destroy(&weaviate->lock);
    return MR_OK;
}

static mr_status connect_to_server(void *self, mr_run *run, mr_error *err)
{
    mr_weaviate *weaviate = self;
    weaviate->cancel = mr_run_cancel(run);
    weaviate->known_classes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    pthread_mutex_init(&weaviate->lock, NULL);
    mr_status status = mr_retry(try_connecting, weaviate, CONNECT_PATIENCE, weaviate->cancel, err);
    if (status != MR_OK)
        disconnect(weaviate, err);
    return status;
}

static mr_status send_request(void *self, mr_request *request, mr_error *err)
{
    mr_weaviate *weaviate = self;
    const mr_operation *first = mr_request_operation(request, 0);
    mr_str name = mr_operation_index(first).ptr ? mr_operation_index(first) : weaviate->class_name;
    mr_arena *arena = mr_request_arena(request);
    mr_weaviate_session session = {weaviate, mr_weaviate_class_name(arena, name), arena,
                                   mr_request_buffer(request)};
    if (mr_operation_type(first) == MR_OP_DELETE)
        return mr_weaviate_delete_ids(&session, request, err);
    if (mr_operation_type(first) == MR_OP_DELETE_BY_FIELD)
        return mr_weaviate_delete_by_field(&session, request, err);
    MR_TRY(ensure_class(weaviate, &session, err));
    return mr_weaviate_write(&session, request, err);
}

/* Only GraphQL, which can be turned off, gives a whole count. */
static mr_status inspect(void *self, mr_str index, mr_arena *arena, mr_index_facts *facts,
                         mr_error *err)
{
    const mr_weaviate *weaviate = self;
    mr_str name = mr_weaviate_class_name(arena, index.ptr ? index : weaviate->class_name);
    mr_weaviate_session session = {weaviate, name, arena, &(mr_buf){0}};
    const mr_value *found;
    MR_TRY(mr_weaviate_get_class(&session, &found, err));
    if (!found)
        return MR_OK;
    MR_TRY(mr_weaviate_list(&session, MR_NIL_UUID, 1, &found, err));
    facts->count = mr_value_count(found);
    return MR_OK;
}

const mr_indexer_def mr_indexer_weaviate = {
    .component =
        {
            MR_INDEXER_ABI,
            .name = "Weaviate",
            .alias = "WeaviateIndexer",
            .summary = "Send documents, with or without their vectors, to Weaviate.",
            .example =
                "host: \"http://localhost:8080\", className: Article, vectorField: embedding",
            .options = options,
            .size = sizeof(mr_weaviate),
            .prepare = prepare,
        },
    .block = "weaviate",
    .abilities = MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_NEST |
                 MR_CAN_REJECT | MR_CAN_CREATE_INDEX,
    .is_remote = true,
    .open = connect_to_server,
    .close = disconnect,
    .encode = mr_weaviate_encode,
    .send = send_request,
    .inspect = inspect,
};
