/* SQLite: the embedded index, which `millrace search` queries. */
#include <glib.h>

#include "indexers/indexers.h"
#include "indexers/sqlite/rebuild.h"
#include "indexers/sqlite/search_text.h"
#include "indexers/sqlite/vectors.h"
#include "indexers/sqlite/writer.h"
#include "millrace/json.h"

typedef struct {
    mr_str location;
    const char *path;
    /* For a rebuild. */
    const char *next_path;
    const char *previous_path;
    bool is_rebuilding;
    mr_embedded_fields embedded;
    mr_index_writer *writer;
} sqlite_indexer;

/* A write is encoded as its JSON, these parts, and then their lengths. */
enum {
    CONTENT,
    LABELS,
    VECTORS,
    PART_COUNT
};

enum {
    LARGEST_WRITE = 900 << 20, /* SQLite takes a row of 10^9 bytes. */
    LONGEST_ID = 1 << 20,
};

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
    if (indexer->path) {
        mr_arena *arena = mr_setup_arena(setup);
        indexer->next_path = mr_arena_printf(arena, "%s.next", indexer->path).ptr;
        indexer->previous_path = mr_arena_printf(arena, "%s.previous", indexer->path).ptr;
        mr_setup_writes(setup, "path", indexer->path);
        mr_setup_writes(setup, "path", indexer->next_path);
        mr_setup_writes(setup, "path", indexer->previous_path);
    }
    indexer->embedded = mr_setup_embedded_fields(setup);
    for (size_t i = 0; i < indexer->embedded.count; i++)
        mr_setup_need_field(setup, indexer->embedded.items[i].name);
    mr_setup_backend(
        setup, &(mr_backend_facts){.max_request_bytes = LARGEST_WRITE, .max_id_bytes = LONGEST_ID});
}

static mr_status open_index(void *self, mr_run *run, mr_error *err)
{
    sqlite_indexer *indexer = self;
    MR_TRY(mr_index_writer_open(indexer->path, indexer->embedded, &indexer->writer, err));
    mr_log(MR_LOG_INFO, "SQLite", "Indexing into %s, which 'millrace search' queries.",
           indexer->path);
    return MR_OK;
}

static mr_status close_index(void *self, mr_error *err)
{
    g_clear_pointer(&((sqlite_indexer *)self)->writer, mr_index_writer_close);
    return MR_OK;
}

static mr_status inspect(void *self, mr_str index, mr_arena *arena, mr_index_facts *facts,
                         mr_error *err)
{
    const sqlite_indexer *indexer = self;
    return mr_index_inspect(indexer->is_rebuilding ? indexer->next_path : indexer->path, index,
                            indexer->writer != NULL, arena, facts, err);
}

static mr_status start_rebuild(void *self, mr_error *err)
{
    sqlite_indexer *indexer = self;
    close_index(self, err);
    indexer->is_rebuilding = true;
    mr_index_remove_files(indexer->next_path);
    return mr_index_writer_open(indexer->next_path, indexer->embedded, &indexer->writer, err);
}

static mr_status go_live(const sqlite_indexer *indexer, mr_error *err)
{
    MR_TRY(mr_index_copy(indexer->path, indexer->previous_path, err));
    MR_TRY(mr_index_copy(indexer->next_path, indexer->path, err));
    mr_log(MR_LOG_INFO, "SQLite", "The old index is kept as %s.", indexer->previous_path);
    return MR_OK;
}

static mr_status end_rebuild(void *self, bool goes_live, mr_error *err)
{
    sqlite_indexer *indexer = self;
    close_index(self, err);
    mr_status status = goes_live ? go_live(indexer, err) : MR_OK;
    mr_index_remove_files(indexer->next_path);
    return status;
}

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    if (mr_operation_type(operation) != MR_OP_WRITE)
        return MR_OK;
    mr_buf parts[PART_COUNT] = {0};
    mr_arena *arena = mr_doc_arena(doc);
    const mr_value *stored = mr_vectors_take(
        arena, mr_doc_to_object(doc), ((const sqlite_indexer *)self)->embedded, &parts[VECTORS]);
    mr_search_text_extract(arena, stored, &parts[CONTENT], &parts[LABELS]);
    mr_json_write_value(out, stored);
    size_t lengths[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++) {
        lengths[i] = parts[i].len;
        mr_buf_append(out, mr_buf_str(&parts[i]));
        mr_buf_free(&parts[i]);
    }
    mr_buf_append(out, (mr_str){(const char *)lengths, sizeof lengths});
    return MR_OK;
}

static mr_index_entry decode(const mr_operation *operation)
{
    mr_str bytes = mr_operation_bytes(operation);
    size_t lengths[PART_COUNT];
    const char *end = bytes.ptr + bytes.len - sizeof lengths;
    memcpy(lengths, end, sizeof lengths);
    mr_str parts[PART_COUNT];
    for (size_t i = PART_COUNT; i--; end -= lengths[i])
        parts[i] = mr_str_between(end - lengths[i], end);
    return (mr_index_entry){mr_operation_index(operation),
                            mr_operation_id(operation),
                            mr_str_between(bytes.ptr, end),
                            parts[CONTENT],
                            parts[LABELS],
                            parts[VECTORS]};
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
    for (size_t i = 0; i < mr_request_count(request); i++)
        MR_TRY(apply(writer, mr_request_operation(request, i), err));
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
            .summary = "Keep documents in one local file with a full-text index and their vectors, "
                       "for 'millrace search'.",
            .example = "path: products.db",
            .options = options,
            .size = sizeof(sqlite_indexer),
            .prepare = prepare,
        },
    .block = "sqlite",
    .abilities = MR_CAN_ROUTE_INDEX | MR_CAN_DELETE | MR_CAN_DELETE_BY_FIELD | MR_CAN_NEST,
    .default_batch_size = 10000,
    .open = open_index,
    .close = close_index,
    .encode = encode,
    .send = send_request,
    .inspect = inspect,
    .start_rebuild = start_rebuild,
    .end_rebuild = end_rebuild,
};
