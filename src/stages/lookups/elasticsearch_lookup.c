/* ElasticsearchLookup: copy fields from the indexed document that has the same id. */
#include "stages/common/pairs.h"
#include "stages/lookups/search_lookup.h"

enum {
    IDS_A_REQUEST = 100,
    PING_PATIENCE_MS = 1000,
    PING_TIMEOUT_MS = 10 * 1000,
};

typedef struct {
    mr_search_lookup lookup;
    mr_pairs pairs;
    int64_t concurrency;
} elasticsearch_lookup;

static const mr_option options[] = {
    {.name = "elasticsearch",
     .type = MR_OPT_OBJECT,
     .required = true,
     .options = mr_search_lookup_options,
     .help = "The Elasticsearch or OpenSearch cluster, and the index to look in.",
     .offset = offsetof(elasticsearch_lookup, lookup)},
    MR_PAIRS_OPTIONS(offsetof(elasticsearch_lookup, pairs)),
    MR_CONCURRENCY_OPTION("4", offsetof(elasticsearch_lookup, concurrency)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    elasticsearch_lookup *stage = self;
    mr_pairs_check(&stage->pairs, setup);
    mr_search_lookup_prepare(&stage->lookup, "Elasticsearch", setup, "elasticsearch");
    mr_setup_batching(setup, IDS_A_REQUEST, (size_t)stage->concurrency);
    mr_setup_overlap(setup, (size_t)stage->concurrency);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    mr_cluster *cluster = &((elasticsearch_lookup *)self)->lookup.cluster;
    cluster->cancel = mr_run_cancel(run);
    if (worker > 0)
        return MR_OK;
    mr_arena *arena = mr_arena_new();
    mr_cluster_reply reply;
    mr_http_call ping = {"GET", "/", .timeout = PING_TIMEOUT_MS};
    mr_status status =
        mr_cluster_call_patiently(cluster, ping, PING_PATIENCE_MS, arena, &reply, err);
    mr_arena_free(arena);
    /* A user may read an index and not the cluster's page, which Serverless does not have. */
    return reply.http.status == 403 || (reply.http.status == 404 && cluster->is_serverless)
               ? MR_OK
               : status;
}

static const mr_value *request_for(const mr_pairs *pairs, const mr_batch *batch, mr_arena *arena)
{
    mr_builder names = {arena};
    for (size_t i = 0; i < pairs->source.count; i++)
        mr_builder_add_text(&names, pairs->source.items[i]);
    const mr_value *wanted = mr_value_with_member(arena, mr_value_empty_object(), MR_STR("_source"),
                                                  mr_builder_array(&names));
    mr_builder docs = {arena};
    for (size_t i = 0; i < mr_batch_count(batch); i++) {
        const mr_value *id = mr_value_string(arena, mr_doc_id(mr_batch_doc(batch, i)));
        mr_builder_add(&docs, mr_value_with_member(arena, wanted, MR_STR("_id"), id));
    }
    return mr_value_with_member(arena, mr_value_empty_object(), MR_STR("docs"),
                                mr_builder_array(&docs));
}

static const mr_value *as_texts(const mr_value *values, mr_arena *arena)
{
    mr_builder texts = {arena};
    for (size_t i = 0; i < mr_value_count(values); i++) {
        const mr_value *value = mr_value_at(values, i);
        if (mr_value_is_scalar(value))
            mr_builder_add_text(&texts, mr_value_text(value, arena));
        else if (mr_value_kind(value) != MR_NULL)
            mr_builder_add(&texts, value);
    }
    return mr_builder_array(&texts);
}

static mr_status copy_fields(elasticsearch_lookup *stage, const mr_value *found, mr_doc *doc,
                             mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    const mr_value *error = mr_reply_member(found, "error");
    if (error)
        return mr_cluster_refusal(&stage->lookup.cluster, "could not get it", 500, error, arena,
                                  err);
    const mr_pairs *pairs = &stage->pairs;
    const mr_value *source = mr_reply_member(found, "_source");
    for (size_t i = 0; i < pairs->source.count; i++) {
        const mr_value *values = as_texts(mr_value_member(source, pairs->source.items[i]), arena);
        MR_TRY(mr_doc_update(doc, mr_pairs_dest(pairs, i), pairs->update_mode, values, err));
    }
    return MR_OK;
}

static mr_status get_all(elasticsearch_lookup *stage, const mr_batch *batch, const mr_value **found,
                         mr_error *err)
{
    mr_arena *arena = mr_doc_arena(mr_batch_doc(batch, 0));
    mr_cluster_reply reply;
    MR_TRY(mr_search_lookup_ask(&stage->lookup, "/_mget", request_for(&stage->pairs, batch, arena),
                                arena, &reply, err));
    *found = mr_reply_member(reply.json, "docs");
    if (mr_value_count(*found) == mr_batch_count(batch))
        return MR_OK;
    mr_cluster_odd_reply(&stage->lookup.cluster, &reply, arena, err);
    return err->status = MR_ERR_DOCUMENT;
}

static void submit(void *self, mr_batch *batch)
{
    const mr_value *found = NULL;
    mr_error err;
    mr_status status = get_all(self, batch, &found, &err);
    bool is_fatal = status != MR_OK && status != MR_ERR_DOCUMENT;
    for (size_t i = 0; !is_fatal && i < mr_batch_count(batch); i++) {
        if (status != MR_OK ||
            copy_fields(self, mr_value_at(found, i), mr_batch_doc(batch, i), &err) != MR_OK)
            mr_batch_fail(batch, i, &err);
    }
    mr_batch_complete(batch, is_fatal ? &err : NULL);
}

const mr_stage_def mr_stage_elasticsearch_lookup = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ElasticsearchLookup",
            .summary = "Copy fields, as text, from the indexed document that has the same id.",
            .example = "elasticsearch { url: \"http://localhost:9200\", index: ratings }, "
                       "source: [stars], dest: [rating]",
            .options = options,
            .size = sizeof(elasticsearch_lookup),
            .prepare = prepare,
        },
    .start = start,
    .submit = submit,
};
