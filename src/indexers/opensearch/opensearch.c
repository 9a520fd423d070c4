/* OpenSearch and Elasticsearch: one indexer under two names. */
#include "indexers/indexers.h"
#include "indexers/opensearch/destination.h"
#include "millrace/text.h"

enum {
    LONGEST_ID = 512,
    CHECK_PATIENCE_MS = 1000,
    CHECK_TIMEOUT_MS = 10 * 1000,
    PATIENCE_MS = 60 * 1000,
};

typedef struct {
    mr_str field;
    bool is_child;
    mr_str parent_name;
    mr_str child_name;
    mr_str parent_id_field;
} join_settings;

typedef struct {
    mr_destination to;
    mr_str children_field;
    join_settings join;
    int64_t max_request_size;
    mr_str unused;
} search_indexer;

static const mr_option join_options[] = {
    {.name = "joinFieldName",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "The index's field of type join.",
     .offset = offsetof(join_settings, field)},
    {.name = "isChild",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Whether the documents are children. They also need indexer.routingField.",
     .offset = offsetof(join_settings, is_child)},
    {.name = "parentName",
     .type = MR_OPT_STRING,
     .help = "For parents: their name in the relation.",
     .offset = offsetof(join_settings, parent_name)},
    {.name = "childName",
     .type = MR_OPT_STRING,
     .help = "For children: their name in the relation.",
     .offset = offsetof(join_settings, child_name)},
    {.name = "parentDocumentIdSource",
     .type = MR_OPT_FIELD,
     .help = "For children: the field that holds the parent's id.",
     .offset = offsetof(join_settings, parent_id_field)},
    {0},
};

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_cluster_options,
     .offset = offsetof(search_indexer, to.cluster)},
    {.name = "update",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Merge each document into the stored one, which must exist.",
     .offset = offsetof(search_indexer, to.updates)},
    {.name = "childDocumentsField",
     .type = MR_OPT_FIELD,
     .help = "The field for attached children, in place of indexer.childDocumentsField.",
     .offset = offsetof(search_indexer, children_field)},
    {.name = "join",
     .type = MR_OPT_OBJECT,
     .options = join_options,
     .help = "Index the documents as the parents or the children of a join field.",
     .offset = offsetof(search_indexer, join)},
    {.name = "maxRequestSize",
     .type = MR_OPT_SIZE,
     .default_value = "100MiB",
     .min = "1",
     .tuning = true,
     .help = "The server's http.max_content_length. A larger document fails without being sent.",
     .offset = offsetof(search_indexer, max_request_size)},
    {.name = "parentName",
     .type = MR_OPT_STRING,
     .help = "Accepted, as in Lucille, and not used: see join.",
     .offset = offsetof(search_indexer, unused)},
    {.name = "type",
     .type = MR_OPT_STRING,
     .help = "Accepted with a warning, and not used.",
     .offset = offsetof(search_indexer, unused)},
    {0},
};

static void check_index(mr_str index, mr_setup *setup)
{
    bool is_date_math = g_str_has_prefix(index.ptr, "<") && g_str_has_suffix(index.ptr, ">") &&
                        !strpbrk(index.ptr, "*,");
    const char *fault = is_date_math ? NULL : mr_index_name_fault(index);
    if (fault)
        mr_setup_error(setup, "index", "'%s' is not an index name: %s", index.ptr, fault);
}

static void check_join(const join_settings *join, mr_setup *setup)
{
    if (join->is_child && !(join->child_name.len && join->parent_id_field.len))
        mr_setup_error(setup, "join", "a child needs 'childName' and 'parentDocumentIdSource'");
    if (!join->is_child && !join->parent_name.len)
        mr_setup_error(setup, "join", "a parent needs 'parentName'");
    if (mr_field_is_reserved(join->field))
        mr_setup_error(setup, "join.joinFieldName", "'%s' is a reserved field", join->field.ptr);
}

static void prepare(search_indexer *indexer, const char *product, mr_setup *setup)
{
    mr_cluster *cluster = &indexer->to.cluster;
    indexer->to.definition = mr_setup_index_definition(setup);
    indexer->to.arena = mr_setup_arena(setup);
    mr_cluster_prepare(cluster, product, setup, NULL);
    check_index(cluster->index, setup);
    indexer->to.starts_behind_alias = mr_setup_is_synced(setup) && !cluster->is_serverless &&
                                      !mr_index_name_fault(cluster->index);
    if (indexer->join.field.ptr)
        check_join(&indexer->join, setup);
    if (indexer->to.updates && mr_setup_sends_versions(setup))
        mr_setup_error(setup, "update", "%s takes no external version with an update", product);
    if (mr_setup_has(setup, "type"))
        mr_setup_warn(setup, "type", "'type' is ignored: indexes no longer have mapping types");
    mr_setup_backend(setup, &(mr_backend_facts){
                                .default_index = cluster->index,
                                .children_field = indexer->children_field,
                                .skips_amend = !indexer->join.field.ptr,
                                .max_request_bytes = (size_t)indexer->max_request_size,
                                .max_id_bytes = LONGEST_ID,
                            });
}

static void prepare_opensearch(void *self, mr_setup *setup)
{
    prepare(self, "OpenSearch", setup);
}

static void prepare_elasticsearch(void *self, mr_setup *setup)
{
    prepare(self, "Elasticsearch", setup);
}

/* A call outside `send`, for mr_retry. */
typedef struct {
    mr_destination *to;
    mr_str index;
    mr_arena *arena;
} errand;

static mr_status run_errand(mr_status (*attempt)(void *, mr_error *), mr_destination *to,
                            mr_str index, int64_t patience, mr_error *err)
{
    errand work = {to, index, mr_arena_new()};
    mr_status status = mr_retry(attempt, &work, patience, to->cluster.cancel, err);
    mr_arena_free(work.arena);
    return status;
}

static mr_status try_check(void *data, mr_error *err)
{
    errand *work = data;
    mr_cluster *cluster = &work->to->cluster;
    mr_cluster_reply reply;
    mr_http_call call = {"GET", "/", .timeout = CHECK_TIMEOUT_MS};
    mr_status status = mr_cluster_call(cluster, call, work->arena, &reply, err);
    int answer = reply.http.status;
    if (answer / 100 == 2 || (answer == 404 && cluster->is_serverless))
        return MR_OK;
    if (answer != 403 && answer != 404)
        return status;
    /* A user may be allowed to write and nothing else. Its empty request is merely malformed. */
    call = (mr_http_call){"POST", "/_bulk", .content_type = "application/x-ndjson",
                          .timeout = CHECK_TIMEOUT_MS};
    status = mr_cluster_call(cluster, call, work->arena, &reply, err);
    return reply.http.status == 400 ? MR_OK : status;
}

static mr_status try_create(void *data, mr_error *err)
{
    errand *work = data;
    return mr_ensure_index(work->to, work->index, work->arena, err);
}

static mr_status try_refresh(void *data, mr_error *err)
{
    errand *work = data;
    bool exists;
    return mr_cluster_refresh(&work->to->cluster, work->index, work->arena, &exists, err);
}

static mr_status close_cluster(void *self, mr_error *err)
{
    g_hash_table_unref(((search_indexer *)self)->to.present_indexes);
    return MR_OK;
}

static mr_status open_cluster(void *self, mr_run *run, mr_error *err)
{
    mr_destination *to = &((search_indexer *)self)->to;
    to->cluster.cancel = mr_run_cancel(run);
    MR_TRY(run_errand(try_check, to, MR_STR_NONE, CHECK_PATIENCE_MS, err));
    pthread_mutex_init(&to->creation_lock, NULL);
    to->present_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mr_status status = run_errand(try_create, to, MR_STR_NONE, PATIENCE_MS, err);
    if (status != MR_OK)
        close_cluster(self, err);
    return status;
}

static mr_status refresh(void *self, mr_str index, mr_error *err)
{
    mr_destination *to = &((search_indexer *)self)->to;
    /* Serverless refreshes by itself, and has no such call. */
    return to->cluster.is_serverless ? MR_OK : run_errand(try_refresh, to, index, PATIENCE_MS, err);
}

static mr_status inspect(void *self, mr_str index, mr_arena *arena, mr_index_facts *facts,
                         mr_error *err)
{
    return mr_destination_inspect(&((search_indexer *)self)->to, index, arena, facts, err);
}

static mr_status start_rebuild(void *self, mr_error *err)
{
    return mr_destination_start_rebuild(&((search_indexer *)self)->to, err);
}

static mr_status end_rebuild(void *self, bool goes_live, mr_error *err)
{
    return mr_destination_end_rebuild(&((search_indexer *)self)->to, goes_live, err);
}

static mr_status add_join(const void *self, mr_doc *doc, mr_error *err)
{
    const join_settings *join = &((const search_indexer *)self)->join;
    if (mr_doc_has(doc, join->field))
        return mr_fail(err, MR_ERR_DOCUMENT, "the document already has the join field '%s'",
                       join->field.ptr);
    if (!join->is_child)
        return mr_doc_set_text(doc, join->field, join->parent_name, err);
    mr_str parent_id = mr_doc_text(doc, join->parent_id_field);
    if (!parent_id.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "a child of a join needs its parent's id in '%s'",
                       join->parent_id_field.ptr);
    mr_arena *arena = mr_doc_arena(doc);
    mr_builder link = {arena};
    mr_builder_add_member(&link, MR_STR("name"), mr_value_string(arena, join->child_name));
    mr_builder_add_member(&link, MR_STR("parent"), mr_value_string(arena, parent_id));
    return mr_doc_set(doc, join->field, mr_builder_object(&link), err);
}

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    mr_str index = mr_operation_index(operation);
    const char *fault = index.ptr ? mr_index_name_fault(index) : NULL;
    if (fault)
        return mr_fail(err, MR_ERR_DOCUMENT, "'%s' is not an index name: %s",
                       mr_text_excerpt(index).text, fault);
    if (mr_operation_type(operation) != MR_OP_DELETE_BY_FIELD)
        mr_bulk_encode(&((const search_indexer *)self)->to, operation, doc, out);
    return MR_OK;
}

static mr_status send_request(void *self, mr_request *request, mr_error *err)
{
    mr_destination *to = &((search_indexer *)self)->to;
    return mr_operation_type(mr_request_operation(request, 0)) == MR_OP_DELETE_BY_FIELD
               ? mr_delete_by_query(&to->cluster, request, err)
               : mr_bulk_send(to, request, err);
}

#define SHARED_COMPONENT                                                                           \
    MR_INDEXER_ABI, .example = "url: \"http://localhost:9200\", index: products",                  \
                    .options = options, .size = sizeof(search_indexer)

#define SHARED_INDEXER                                                                             \
    .abilities = MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_NEST |       \
                 MR_CAN_REJECT | MR_CAN_ROUTE_SHARD | MR_CAN_VERSION | MR_CAN_CREATE_INDEX |       \
                 MR_CAN_MIX,                                                                       \
    .is_remote = true, .open = open_cluster, .close = close_cluster, .amend = add_join,            \
    .encode = encode, .send = send_request, .refresh = refresh, .inspect = inspect,                \
    .start_rebuild = start_rebuild, .end_rebuild = end_rebuild

const mr_indexer_def mr_indexer_opensearch = {
    .component =
        {
            SHARED_COMPONENT,
            .name = "OpenSearch",
            .alias = "OpenSearchIndexer",
            .summary = "Send documents to OpenSearch, Amazon OpenSearch Service or Serverless.",
            .prepare = prepare_opensearch,
        },
    .block = "opensearch",
    SHARED_INDEXER,
};

const mr_indexer_def mr_indexer_elasticsearch = {
    .component =
        {
            SHARED_COMPONENT,
            .name = "Elasticsearch",
            .alias = "ElasticsearchIndexer",
            .summary = "Send documents to Elasticsearch.",
            .prepare = prepare_elasticsearch,
        },
    .block = "elasticsearch",
    .block_alias = "elastic",
    SHARED_INDEXER,
};
