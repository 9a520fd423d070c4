/* Backends' replies: whatever a server says, a backend ends its call with a proper message, and
   quotes no secret. Input: a byte for the backend, a byte for the call, and on each further line a
   status, a space and a body; the last is repeated. This file stands in for the connection, so
   nothing is sent. */
#include "fuzz.h"

#include "base/log.h"
#include "clients/http/client.h"
#include "engine/delivery/operation.h"
#include "indexers/indexers.h"

#define SECRET "hunter2hunter2"

static mr_str replies;
static int calls_left;

mr_status mr_connection_take(mr_http *http, mr_connection **connection, mr_error *err)
{
    *connection = NULL;
    return MR_OK;
}

void mr_connection_give_back(mr_connection *connection)
{
}

void mr_connections_close(mr_http *http)
{
}

void mr_connection_gzip(mr_connection *connection, mr_outgoing *request)
{
}

mr_status mr_connection_exchange(mr_connection *connection, const mr_outgoing *request,
                                 mr_http_reply *reply, mr_error *err)
{
    if (calls_left-- <= 0)
        return mr_stopped(err);
    char *body;
    mr_str rest = replies;
    mr_str line = take_line(&rest, request->arena);
    replies = rest.len ? rest : replies;
    int status = (int)(g_ascii_strtoull(line.ptr, &body, 10) % 1000);
    *reply = (mr_http_reply){CLAMP(status, 200, 599), mr_str_between(body, line.ptr + line.len)};
    return reply->status < 300 ? MR_OK : mr_fail_service(err, reply->status, "refused");
}

static const char *const configs[] = {
    "indexer.type: OpenSearch, opensearch {url: \"http://127.0.0.1:1\", index: a, userName: u, "
    "password: " SECRET "}",
    "indexer.type: Solr, solr {url: [\"http://127.0.0.1:1/solr\"], defaultCollection: a, "
    "userName: u, password: " SECRET "}",
    "indexer.type: Solr, solr {url: [\"http://127.0.0.1:1/solr\"], defaultCollection: a, "
    "useCloudClient: true, userName: u, password: " SECRET "}",
    "indexer.type: Weaviate, weaviate {host: \"http://127.0.0.1:1\", apiKey: " SECRET "}",
    "indexer.type: Pinecone, pinecone {index: a, defaultEmbeddingField: v, "
    "endpoint: \"http://127.0.0.1:1\", apiKey: " SECRET "}",
};

static void check_message(const char *message)
{
    if (!*message || !is_utf8(mr_str_from(message)) || strstr(message, SECRET))
        g_error("a bad message: %s", g_strescape(message, NULL));
}

static mr_status send_two(const mr_indexer_plan *plan, mr_operation_kind kind, mr_arena *arena,
                          mr_error *err)
{
    mr_route route = {kind, .field = MR_STR("f"), .value = MR_STR("x")};
    mr_operation operations[2];
    for (size_t i = 0; i < MR_COUNT(operations); i++) {
        mr_operation *operation = &operations[i];
        *operation = (mr_operation){{.id = {&"12"[i], 1}, .route = &route}};
        mr_doc *doc = mr_doc_new(arena, operation->item.id);
        mr_doc_set(doc, MR_STR("v"), mr_value_floats(arena, (float[]){1, 2}, 2), err);
        mr_buf out = {0};
        mr_status status = plan->def->encode(plan->self, operation, doc, &out, err);
        operation->item.body_len = (uint32_t)out.len;
        operation->item.bytes = keep(&out, arena);
        MR_TRY(status);
    }
    mr_request request = {plan, operations, MR_COUNT(operations), .arena = arena};
    mr_status status = plan->def->send(plan->self, &request, err);
    for (size_t i = 0; i < MR_COUNT(operations); i++) {
        if (operations[i].refusal)
            check_message(operations[i].refusal);
        g_free(operations[i].refusal);
    }
    mr_buf_free(&request.buffer);
    return status;
}

static mr_status call(const mr_indexer_plan *plan, size_t choice, mr_arena *arena, mr_error *err)
{
    const mr_indexer_def *def = plan->def;
    if (choice == 3 && def->refresh)
        return def->refresh(plan->self, MR_STR_NONE, err);
    if (choice == 4 && def->inspect)
        return def->inspect(plan->self, MR_STR_NONE, arena, &(mr_index_facts){0}, err);
    if (choice == 5 && def->start_rebuild) {
        MR_TRY(def->start_rebuild(plan->self, err));
        return def->end_rebuild(plan->self, true, err);
    }
    return send_two(plan, (mr_operation_kind)(choice % 3), arena, err);
}

static mr_status publish_nothing(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    return MR_OK;
}

static mr_registry *new_registry(void)
{
    static const mr_connector_def source = {
        {MR_CONNECTOR_ABI, .name = "Idle", .summary = "Nothing."}, .execute = publish_nothing};
    const mr_component *const backends[] = {&source.component,
                                            &mr_indexer_opensearch.component,
                                            &mr_indexer_solr.component,
                                            &mr_indexer_weaviate.component,
                                            &mr_indexer_pinecone.component,
                                            NULL};
    mr_registry *registry = mr_registry_new();
    CHECK(mr_registry_add(registry, backends, &(mr_error){0}) == MR_OK);
    return registry;
}

FUZZ(data, arena)
{
    static mr_registry *registry;
    registry = registry ? registry : new_registry();
    mr_log_set_level(MR_LOG_ERROR);
    const char *config = configs[take_choice(&data, MR_COUNT(configs))];
    size_t choice = take_choice(&data, 6);
    replies = data;
    calls_left = 16;

    mr_job *job = mr_job_parse(
        registry, mr_arena_printf(arena, "connectors: [{class: Idle}], stages: [], %s", config),
        "fuzz");
    if (mr_job_error_count(job))
        g_error("%.*s", MR_STR_ARG(mr_job_problems(job)));
    mr_run *run = mr_run_new(job);
    mr_cancel_set(mr_run_cancel(run), true); /* So that no wait takes any time. */
    const mr_indexer_plan *plan = &job->indexer;
    mr_error err;
    mr_status status = plan->def->open(plan->self, run, &err);
    if (status == MR_OK) {
        status = call(plan, choice, arena, &err);
        if (plan->def->close)
            plan->def->close(plan->self, &(mr_error){0});
    }
    if (status != MR_OK)
        check_message(err.message);
    mr_run_free(run);
    mr_job_free(job);
}
