/* Pinecone: each document's embedding and chosen fields as a record. */
#include "indexers/pinecone/pinecone.h"

#include "indexers/indexers.h"
#include "indexers/vector.h"

enum {
    MAX_RECORDS = 1000,
    /* 2 MB, less room for the namespace and what else surrounds the records. */
    MAX_REQUEST_BYTES = 2000 * 1000 - 4096,
};

static const char *const mode_names[] = {
    [MR_PINECONE_UPSERT] = "upsert", [MR_PINECONE_UPDATE] = "update", NULL};

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_pinecone_options,
     .offset = offsetof(mr_pinecone_indexer, settings)},
    {.name = "defaultEmbeddingField",
     .alias = "vectorField",
     .type = MR_OPT_FIELD,
     .help = "The field that holds the vector, for the namespace named `" MR_PINECONE_NAMESPACE
             "`. Writing needs this or namespaces, which wins.",
     .offset = offsetof(mr_pinecone_indexer, embedding_field)},
    {.name = "namespaces",
     .type = MR_OPT_STRING_MAP,
     .non_empty = true,
     .help = "Namespaces, to the fields that hold their vectors. Every write and deletion goes to "
             "all of them.",
     .offset = offsetof(mr_pinecone_indexer, namespaces)},
    {.name = "namespace",
     .type = MR_OPT_STRING,
     .default_value = MR_PINECONE_NAMESPACE,
     .help = "An older way to name a single namespace, accepted with a warning.",
     .offset = offsetof(mr_pinecone_indexer, only_namespace)},
    {.name = "metadataFields",
     .type = MR_OPT_STRING_LIST,
     .help = "The fields to store with each vector, as text: a list as [a, b], an object as {k=v}. "
             "A null is left out.",
     .offset = offsetof(mr_pinecone_indexer, metadata_fields)},
    {.name = "mode",
     .type = MR_OPT_CHOICE,
     .choices = mode_names,
     .default_value = "upsert",
     .help = "With update, only the vectors of existing records are replaced, one call each; "
             "Pinecone ignores an id that it does not have.",
     .offset = offsetof(mr_pinecone_indexer, mode)},
    {0},
};

static void prepare_namespaces(mr_pinecone_indexer *pinecone, mr_setup *setup)
{
    if (mr_setup_has(setup, "namespace") && pinecone->namespaces.count)
        mr_setup_error(setup, "namespace", "give either 'namespace' or 'namespaces'");
    else if (mr_setup_has(setup, "namespace"))
        mr_setup_warn(setup, "namespace", "'namespace' is read as 'namespaces' with one entry");
    const char *key = pinecone->namespaces.count ? "namespaces" : "defaultEmbeddingField";
    if (!pinecone->namespaces.count)
        pinecone->namespaces =
            (mr_str_map){&pinecone->only_namespace, &pinecone->embedding_field, 1};
    for (size_t i = 0; i < pinecone->namespaces.count; i++)
        mr_vector_prepare(setup, key, pinecone->namespaces.values[i]);
}

static void prepare_metadata(mr_pinecone_indexer *pinecone, mr_setup *setup)
{
    mr_str_list given = pinecone->metadata_fields;
    mr_str *distinct = mr_arena_alloc(mr_setup_arena(setup), given.count * sizeof *distinct);
    pinecone->metadata_fields = (mr_str_list){distinct, 0};
    for (size_t i = 0; i < given.count; i++) {
        if (given.items[i].ptr[0] == '$')
            mr_setup_error(setup, "metadataFields",
                           "Pinecone refuses '%s': a name cannot start with $", given.items[i].ptr);
        if (!mr_str_list_has(pinecone->metadata_fields, given.items[i]))
            distinct[pinecone->metadata_fields.count++] = given.items[i];
    }
    if (mr_str_list_has(given, MR_STR("run_id")))
        mr_setup_keep_run_id(setup);
    if (given.count && pinecone->mode == MR_PINECONE_UPDATE)
        mr_setup_warn(setup, "metadataFields", "no metadata is sent in the mode 'update'");
}

static void prepare(void *self, mr_setup *setup)
{
    mr_pinecone_indexer *pinecone = self;
    prepare_namespaces(pinecone, setup);
    prepare_metadata(pinecone, setup);
    pinecone->connection =
        mr_setup_pinecone(setup, &pinecone->settings, mr_setup_index_definition(setup));
    mr_setup_backend(setup, &(mr_backend_facts){.default_index = pinecone->settings.index,
                                                .max_operations = MAX_RECORDS,
                                                .max_request_bytes = MAX_REQUEST_BYTES});
}

static mr_status open_index(void *self, mr_run *run, mr_error *err)
{
    mr_pinecone_indexer *pinecone = self;
    pinecone->cancel = mr_run_cancel(run);
    const mr_pinecone_index *index;
    return mr_pinecone_open(pinecone->connection, pinecone->cancel, &index, err);
}

static uint64_t count_in(const mr_value *namespaces, mr_str name)
{
    const mr_value *summary = mr_value_member(namespaces, name);
    /* Pinecone's own default goes by both names. */
    if (!summary && (!name.len || mr_str_equal(name, MR_STR("__default__"))))
        summary = mr_value_member(namespaces, name.len ? MR_STR("") : MR_STR("__default__"));
    return (uint64_t)mr_value_as_int(mr_value_member(summary, MR_STR("vectorCount")));
}

/* Each document is in every namespace, so the emptiest one counts. */
static mr_status inspect(void *self, mr_str index, mr_arena *arena, mr_index_facts *facts,
                         mr_error *err)
{
    const mr_pinecone_indexer *pinecone = self;
    mr_http_call call = {"POST", "/describe_index_stats", .body = MR_STR("{}"),
                         .cancel = pinecone->cancel};
    MR_TRY(mr_pinecone_locate(pinecone->connection, index.ptr ? index : pinecone->settings.index,
                              call.cancel, arena, &call.base, err));
    if (!call.base)
        return MR_OK;
    const mr_value *statistics;
    MR_TRY(mr_pinecone_call(pinecone->connection, &call, arena, &statistics, err));
    const mr_value *namespaces = mr_value_member(statistics, MR_STR("namespaces"));
    *facts = (mr_index_facts){.count = UINT64_MAX, .count_lags = true};
    for (size_t i = 0; i < pinecone->namespaces.count; i++) {
        uint64_t count = count_in(namespaces, pinecone->namespaces.keys[i]);
        facts->count = count < facts->count ? count : facts->count;
    }
    return MR_OK;
}

const mr_indexer_def mr_indexer_pinecone = {
    .component =
        {
            MR_INDEXER_ABI,
            .name = "Pinecone",
            .alias = "PineconeIndexer",
            .summary = "Send each document's embedding, with chosen fields, to Pinecone.",
            .example = "apiKey: my-key, index: articles, defaultEmbeddingField: embedding, "
                       "metadataFields: [title, url]",
            .options = options,
            .size = sizeof(mr_pinecone_indexer),
            .prepare = prepare,
        },
    .block = "pinecone",
    .abilities = MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_REJECT |
                 MR_CAN_CREATE_INDEX,
    .is_remote = true,
    .open = open_index,
    .encode = mr_pinecone_encode,
    .send = mr_pinecone_send,
    .inspect = inspect,
};
