/* Solr: documents go to a core or a cloud's collection as JSON updates. */
#include <pthread.h>

#include "indexers/indexers.h"
#include "indexers/solr/creation.h"
#include "indexers/solr/field_deletion.h"
#include "indexers/solr/rebuild.h"
#include "indexers/solr/update.h"
#include "millrace/text.h"

#define CHILDREN_FIELD MR_STR("_childDocuments_")

typedef struct {
    mr_solr solr;
    atomic_bool *omits_ids; /* The client's, for `encode` to set. */
    const mr_value *definition;
    pthread_mutex_t lock; /* Held while a collection is made ready. */
    GHashTable *ready;    /* The set of their names. */
    mr_solr_rebuild rebuild;
    mr_arena *arena; /* The job's. */
} solr_indexer;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = mr_solr_options, .offset = offsetof(solr_indexer, solr)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    solr_indexer *indexer = self;
    mr_solr_setup(&indexer->solr, setup, false);
    indexer->arena = mr_setup_arena(setup);
    indexer->omits_ids = &indexer->solr.omits_ids;
    mr_str collection = indexer->solr.default_collection;
    if (indexer->solr.http && !collection.ptr &&
        !mr_setup_top_level_text(setup, "indexer.indexOverrideField").ptr)
        mr_setup_error(setup, NULL, "no collection is named; set 'defaultCollection'");

    indexer->definition = mr_setup_index_definition(setup);
    mr_solr_check_definition(indexer->definition, setup);
    if (indexer->definition && collection.ptr && !collection.len)
        mr_setup_error(setup, "url",
                       "for indexer.createIndex, give the server's URL here and the core's name "
                       "in 'defaultCollection'");
    pthread_mutex_init(&indexer->lock, NULL);
    indexer->ready = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mr_setup_defer(setup, (GDestroyNotify)g_hash_table_unref, indexer->ready);
    mr_setup_backend(setup, &(mr_backend_facts){.default_index = collection,
                                                .children_field = CHILDREN_FIELD,
                                                .hides_index_field = true});
}

/* Encoding */

static bool follows(const char *start, const char *at, const char *marks)
{
    while (at > start && g_ascii_isspace(at[-1]))
        at--;
    return at > start && strchr(marks, at[-1]);
}

static bool has_opening(mr_str json, char bracket, const char *after)
{
    const char *end = json.ptr + json.len;
    for (const char *at = json.ptr; (at = memchr(at, bracket, (size_t)(end - at))); at++)
        if (follows(json.ptr, at, after))
            return true;
    return false;
}

/* Spares most documents from being decoded. Text that looks like JSON also passes. */
static bool may_be_nested(mr_str json)
{
    return has_opening(json, '{', ":,[") || has_opening(json, '[', ",[");
}

/* Solr would take an object for an atomic update or a child, and store a nested list as text. */
static mr_status check_field(mr_str name, const mr_value *value, mr_error *err)
{
    for (size_t i = 0; i < mr_value_count(value); i++) {
        mr_kind kind = mr_value_kind(mr_value_at(value, i));
        if (kind == MR_OBJECT || kind == MR_ARRAY)
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the field '%s' holds %s, which Solr cannot store; flatten it or add it "
                           "to indexer.blacklist",
                           mr_text_excerpt(name).text,
                           kind == MR_OBJECT ? "an object" : "a list within a list");
    }
    return MR_OK;
}

static mr_status check_children(const mr_value *children, mr_error *err)
{
    for (size_t i = 0; i < mr_value_count(children); i++) {
        const mr_value *child = mr_value_at(children, i);
        for (size_t j = 0; j < mr_value_member_count(child); j++)
            if (check_field(mr_value_member_name(child, j), mr_value_member_at(child, j), err))
                return mr_error_prefix(err, "attached child %zu", i + 1);
    }
    return MR_OK;
}

static mr_status check_fields(mr_doc *doc, mr_error *err)
{
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        const mr_value *value = mr_doc_get(doc, name);
        MR_TRY(mr_str_equal(name, CHILDREN_FIELD) ? check_children(value, err)
                                                  : check_field(name, value, err));
    }
    return MR_OK;
}

static mr_status check_collection(const mr_solr *solr, mr_str name, mr_error *err)
{
    if (!name.ptr && !solr->default_collection.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "it names no collection, and there is no solr.defaultCollection");
    if (name.ptr && !mr_solr_is_collection_name(name))
        return mr_fail(err, MR_ERR_DOCUMENT, "'%s' is not a collection's name: " MR_SOLR_NAME_RULE,
                       mr_text_excerpt(name).text);
    return MR_OK;
}

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    const solr_indexer *indexer = self;
    MR_TRY(check_collection(&indexer->solr, mr_operation_index(operation), err));
    if (mr_operation_type(operation) == MR_OP_DELETE)
        mr_solr_write_deletion(out, mr_operation_id(operation));
    if (mr_operation_type(operation) != MR_OP_WRITE)
        return MR_OK;
    if (MR_UNLIKELY(!mr_doc_has(doc, MR_STR("id"))))
        *indexer->omits_ids = true;
    mr_buf_append(out, MR_STR("\"add\":{\"doc\":"));
    size_t start = out->len;
    mr_operation_write_json(operation, doc, out);
    mr_buf_put(out, '}');
    return may_be_nested((mr_str){out->data + start, out->len - start}) ? check_fields(doc, err)
                                                                        : MR_OK;
}

/* Sending */

static mr_solr_target target_for(solr_indexer *indexer, mr_str index, mr_arena *arena)
{
    return (mr_solr_target){&indexer->solr, index.ptr ? index : indexer->solr.default_collection,
                            arena};
}

/* As it comes, Solr reads gzip as malformed JSON, and would so refuse every document. */
static mr_status check_compression(const mr_solr_target *target, mr_error *err)
{
    const mr_value *reply;
    mr_status status = mr_solr_call(target, "/update?wt=json", MR_STR("{}"), &reply, err);
    if (status == MR_ERR_SERVICE && (err->http_status == 400 || err->http_status == 415))
        return mr_fail(err, MR_ERR_FATAL,
                       "this Solr does not take gzipped requests; remove solr.useCompression");
    return status;
}

static mr_status create(const mr_solr_target *target, const mr_value *definition, mr_error *err)
{
    mr_status status = mr_solr_create(target, definition, err);
    if (status == MR_OK)
        return status;
    if (status == MR_ERR_SERVICE && !mr_http_status_is_transient(err->http_status))
        err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "cannot create '%.*s'", MR_STR_ARG(target->collection));
}

/* What comes before the first update to a collection. */
static mr_status make_ready(solr_indexer *indexer, const mr_solr_target *target, mr_error *err)
{
    bool compresses = indexer->solr.settings.use_compression;
    if (!indexer->definition && !compresses)
        return MR_OK;
    const char *name = mr_arena_copy(target->arena, target->collection).ptr;
    mr_status status = MR_OK;
    pthread_mutex_lock(&indexer->lock);
    if (!g_hash_table_contains(indexer->ready, name)) {
        if (indexer->definition)
            status = create(target, indexer->definition, err);
        if (status == MR_OK && compresses)
            status = check_compression(target, err);
        if (status == MR_OK)
            g_hash_table_add(indexer->ready, g_strdup(name));
    }
    pthread_mutex_unlock(&indexer->lock);
    return status;
}

static mr_status check_connection(solr_indexer *indexer, const mr_solr_target *target,
                                  mr_error *err)
{
    if (indexer->solr.is_cloud)
        MR_TRY(mr_solr_discover(target, err));
    if (!indexer->definition || !target->collection.ptr)
        MR_TRY(mr_solr_check(target, err));
    return target->collection.ptr ? make_ready(indexer, target, err) : MR_OK;
}

static mr_status open_indexer(void *self, mr_run *run, mr_error *err)
{
    solr_indexer *indexer = self;
    indexer->solr.cancel = mr_run_cancel(run);
    mr_solr_target target = target_for(indexer, MR_STR_NONE, mr_arena_new());
    mr_status status = check_connection(indexer, &target, err);
    mr_arena_free(target.arena);
    return status;
}

static mr_status send_changes(const mr_solr_target *target, mr_request *request, mr_error *err)
{
    size_t count = mr_request_count(request);
    mr_solr_change *changes = mr_arena_alloc(target->arena, count * sizeof *changes);
    for (size_t i = 0; i < count; i++) {
        const mr_operation *operation = mr_request_operation(request, i);
        changes[i] = (mr_solr_change){mr_operation_id(operation),
                                      mr_operation_type(operation) == MR_OP_DELETE,
                                      mr_operation_bytes(operation)};
    }
    MR_TRY(mr_solr_apply(target, changes, count, mr_request_buffer(request), err));
    for (size_t i = 0; i < count; i++) {
        if (changes[i].refusal) {
            mr_fail(err, MR_ERR_DOCUMENT, "%s", changes[i].refusal);
            mr_request_fail(request, i, err);
        }
    }
    return MR_OK;
}

static mr_status send_request(void *self, mr_request *request, mr_error *err)
{
    const mr_operation *first = mr_request_operation(request, 0);
    mr_solr_target target = target_for(self, mr_operation_index(first), mr_request_arena(request));
    MR_TRY(make_ready(self, &target, err));
    int64_t unanswered_for = 0;
    target.unanswered_for = &unanswered_for;
    mr_status status = mr_operation_type(first) == MR_OP_DELETE_BY_FIELD
                           ? mr_solr_delete_by_field(&target, request, err)
                           : send_changes(&target, request, err);
    mr_request_went_unanswered(request, unanswered_for);
    return status;
}

static mr_status refresh(void *self, mr_str index, mr_error *err)
{
    mr_solr_target target = target_for(self, index, mr_arena_new());
    mr_status status = mr_solr_commit(&target, false, err);
    mr_arena_free(target.arena);
    /* The documents for a missing collection have failed already. */
    return status == MR_ERR_DOCUMENT ? MR_OK : status;
}

static mr_status inspect(void *self, mr_str index, mr_arena *arena, mr_index_facts *facts,
                         mr_error *err)
{
    solr_indexer *indexer = self;
    mr_solr_target target = target_for(indexer, index, arena);
    bool is_open = indexer->solr.cancel != NULL;
    if (!is_open && indexer->solr.is_cloud)
        MR_TRY(mr_solr_discover(&target, err));
    mr_solr_counting counting = indexer->rebuild.alias.ptr ? MR_SOLR_COMMIT_FIRST
                                : is_open                  ? MR_SOLR_COMMIT_IF_EMPTY
                                                           : MR_SOLR_NEVER_COMMIT;
    return mr_solr_inspect(&target, counting, facts, err);
}

static mr_status start_rebuild(void *self, mr_error *err)
{
    solr_indexer *indexer = self;
    mr_solr_target target = target_for(indexer, MR_STR_NONE, indexer->arena);
    return mr_solr_start_rebuild(&target, indexer->definition, &indexer->rebuild, err);
}

static mr_status end_rebuild(void *self, bool goes_live, mr_error *err)
{
    solr_indexer *indexer = self;
    mr_solr_target target = target_for(indexer, MR_STR_NONE, indexer->arena);
    return mr_solr_end_rebuild(&target, &indexer->rebuild, goes_live, err);
}

const mr_indexer_def mr_indexer_solr = {
    .component =
        {
            MR_INDEXER_ABI,
            .name = "Solr",
            .alias = "SolrIndexer",
            .summary = "Send documents to a Solr core or a SolrCloud collection.",
            .example = "url: [\"http://localhost:8983/solr/products\"]",
            .options = options,
            .size = sizeof(solr_indexer),
            .prepare = prepare,
        },
    .block = "solr",
    .abilities = MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_NEST |
                 MR_CAN_REJECT | MR_CAN_CREATE_INDEX | MR_CAN_MIX,
    .is_remote = true,
    .open = open_indexer,
    .encode = encode,
    .send = send_request,
    .refresh = refresh,
    .inspect = inspect,
    .start_rebuild = start_rebuild,
    .end_rebuild = end_rebuild,
};
