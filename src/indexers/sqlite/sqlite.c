/* SQLite: the embedded index, which `millrace search` queries. */
#include "indexers/indexers.h"
#include "indexers/sqlite/search_text.h"
#include "indexers/sqlite/writer.h"

typedef struct {
    mr_str location;
    const char *path;
    mr_index_writer *writer;
} sqlite_indexer;

/* A write is encoded as its JSON, content and labels, and then this. */
typedef struct {
    size_t content;
    size_t labels;
} lengths;

static const mr_option options[] = {
    {.name = "path",
     .type = MR_OPT_STRING,
     .default_value = "index.db",
     .non_empty = true,
     .help = "The index file, which is created if it is missing.",
     .offset = offsetof(sqlite_indexer, location)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    sqlite_indexer *indexer = self;
    indexer->path = mr_setup_local_path(setup, "path", indexer->location);
    if (indexer->path)
        mr_setup_writes(setup, "path", indexer->path);
}

static mr_status open_index(void *self, mr_run *run, mr_error *err)
{
    sqlite_indexer *indexer = self;
    MR_TRY(mr_index_writer_open(indexer->path, &indexer->writer, err));
    mr_log(MR_LOG_INFO, "SQLite", "Indexing into %s, which 'millrace search' queries.",
           indexer->path);
    return MR_OK;
}

static mr_status close_index(void *self, mr_error *err)
{
    mr_index_writer_close(((sqlite_indexer *)self)->writer);
    return MR_OK;
}

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    if (mr_operation_type(operation) != MR_OP_WRITE)
        return MR_OK;
    mr_buf content = {0};
    mr_buf labels = {0};
    mr_search_text_extract(doc, &content, &labels);
    mr_operation_write_json(operation, doc, out);
    mr_buf_append(out, mr_buf_str(&content));
    mr_buf_append(out, mr_buf_str(&labels));
    mr_buf_append(out,
                  (mr_str){(const char *)&(lengths){content.len, labels.len}, sizeof(lengths)});
    mr_buf_free(&content);
    mr_buf_free(&labels);
    return MR_OK;
}

static mr_index_entry decode(const mr_operation *operation)
{
    mr_str bytes = mr_operation_bytes(operation);
    const char *end = bytes.ptr + bytes.len - sizeof(lengths);
    lengths of;
    memcpy(&of, end, sizeof of);
    const char *content = end - of.labels - of.content;
    return (mr_index_entry){.index = mr_operation_index(operation),
                            .id = mr_operation_id(operation),
                            .json = mr_str_between(bytes.ptr, content),
                            .content = {content, of.content},
                            .labels = {content + of.content, of.labels}};
}

static mr_status apply(mr_index_writer *writer, const mr_operation *operation, mr_error *err)
{
    mr_str index = mr_operation_index(operation);
    if (mr_operation_type(operation) == MR_OP_DELETE)
        return mr_index_delete(writer, index, mr_operation_id(operation), err);
    if (mr_operation_type(operation) == MR_OP_DELETE_BY_FIELD)
        return mr_index_delete_matching(writer, index, mr_operation_field(operation),
                                        mr_operation_value(operation), err);
    mr_index_entry entry = decode(operation);
    return mr_index_upsert(writer, &entry, err);
}

static mr_status apply_all(mr_index_writer *writer, mr_request *request, mr_error *err)
{
    MR_TRY(mr_index_begin(writer, err));
    for (size_t i = 0; i < mr_request_count(request); i++) {
        mr_status status = apply(writer, mr_request_operation(request, i), err);
        if (status == MR_ERR_DOCUMENT)
            mr_request_fail(request, i, err);
        else
            MR_TRY(status);
    }
    return mr_index_commit(writer, err);
}

static mr_status send_request(void *self, mr_request *request, mr_error *err)
{
    sqlite_indexer *indexer = self;
    return apply_all(indexer->writer, request, err) == MR_OK
               ? MR_OK
               : mr_error_prefix(err, "%s", indexer->path);
}

const mr_indexer_def mr_indexer_sqlite = {
    .component =
        {
            MR_INDEXER_ABI,
            .name = "SQLite",
            .summary =
                "Keep documents in one local file with a full-text index, for 'millrace search'.",
            .example = "path: products.db",
            .options = options,
            .size = sizeof(sqlite_indexer),
            .prepare = prepare,
        },
    .block = "sqlite",
    .abilities =
        MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_NEST | MR_CAN_REJECT,
    .default_batch_size = 10000,
    .open = open_index,
    .close = close_index,
    .encode = encode,
    .send = send_request,
};
