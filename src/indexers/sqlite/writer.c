/* Upserts and deletes in the embedded index. */
#include "indexers/sqlite/writer.h"

#include <glib.h>

#include "indexers/sqlite/database.h"
#include "indexers/sqlite/vectors.h"

/*
 * FTS5 writes a segment whenever rowids stop rising. So a changed document gets a new rowid, and
 * old ones wait in `stale` to leave `search` in order, at the commit.
 *
 * `lookup` spares each delete by field a scan of all documents: a field is scanned when it is
 * first used, and kept current from then on. Rowids are not reused, so its old rows do no harm.
 */
static const char temporary_tables[] =
    "CREATE TEMP TABLE lookup (field TEXT, value TEXT, document INTEGER,"
    "  PRIMARY KEY (field, value, document)) WITHOUT ROWID";

typedef enum {
    LAST_ROWID,
    FIND,
    INSERT,
    DELETE,
    INSERT_TEXT,
    DELETE_TEXT,
    USE_MODEL,
    INSERT_VECTOR,
    DELETE_VECTORS,
    SCAN,
    ADD_LOOKUP,
    MATCH,
    STATEMENT_COUNT
} statement;

static const char *const sql[STATEMENT_COUNT] = {
    [LAST_ROWID] = "SELECT max(rowid) FROM documents",
    [FIND] = "SELECT rowid, json = ?3 FROM documents WHERE id = ?1 AND index_name = ?2",
    [INSERT] = "INSERT INTO documents VALUES (?1, ?2, ?3, ?4)",
    [DELETE] = "DELETE FROM documents WHERE rowid = ?1",
    [INSERT_TEXT] = "INSERT INTO search (rowid, content, labels) VALUES (?1, ?2, ?3)",
    [DELETE_TEXT] = "DELETE FROM search WHERE rowid = ?1",
    [USE_MODEL] = ("INSERT INTO models VALUES (NULL, ?1, ?2, ?3, (SELECT ifnull(max(turn), 0) + 1 "
                   "FROM models))"
                   " ON CONFLICT DO UPDATE SET source = ?3, turn = excluded.turn RETURNING rowid"),
    [INSERT_VECTOR] = "INSERT INTO vectors VALUES (NULL, ?1, ?2, ?3, ?4)",
    [DELETE_VECTORS] = "DELETE FROM vectors WHERE document = ?1",
    [SCAN] = "SELECT rowid, json FROM documents",
    [ADD_LOOKUP] = "INSERT OR IGNORE INTO lookup VALUES (?1, ?2, ?3)",
    [MATCH] = ("SELECT document FROM lookup CROSS JOIN documents ON documents.rowid = document"
               " WHERE field = ?1 AND value = ?2 AND index_name = ?3"),
};

struct mr_index_writer {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    int64_t last_rowid;
    GArray *stale;
    GPtrArray *lookup_fields;
    mr_arena *scratch;
    mr_embedded_fields embedded;
    int64_t *models; /* The rowid of each one's model, once it has written a vector. */
};

static mr_status prepare_statements(mr_index_writer *writer, mr_error *err)
{
    MR_TRY(mr_sqlite_execute(writer->db, "PRAGMA cache_size = -16384", err));
    MR_TRY(mr_sqlite_execute(writer->db, temporary_tables, err));
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        MR_TRY(mr_sqlite_prepare(writer->db, sql[i], &writer->statements[i], err));
    return MR_OK;
}

mr_status mr_index_writer_open(const char *path, mr_embedded_fields embedded,
                               mr_index_writer **opened, mr_error *err)
{
    sqlite3 *db;
    MR_TRY(mr_index_open(path, true, &db, err));
    mr_index_writer *writer = g_new(mr_index_writer, 1);
    *writer = (mr_index_writer){.db = db,
                                .stale = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                .lookup_fields =
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                                .scratch = mr_arena_new(),
                                .embedded = embedded,
                                .models = g_new0(int64_t, embedded.count)};
    if (prepare_statements(writer, err) != MR_OK) {
        mr_index_writer_close(writer);
        return mr_error_prefix(err, "%s", path);
    }
    *opened = writer;
    return MR_OK;
}

void mr_index_writer_close(mr_index_writer *writer)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(writer->statements[i]);
    mr_index_close(writer->db);
    g_array_unref(writer->stale);
    g_ptr_array_unref(writer->lookup_fields);
    mr_arena_free(writer->scratch);
    g_free(writer->models);
    g_free(writer);
}

static mr_status run_on_rowid(mr_index_writer *writer, statement which, int64_t rowid,
                              mr_error *err)
{
    sqlite3_bind_int64(writer->statements[which], 1, rowid);
    return mr_sqlite_run(writer->statements[which], err);
}

mr_status mr_index_begin(mr_index_writer *writer, mr_error *err)
{
    MR_TRY(mr_sqlite_execute(writer->db, "BEGIN IMMEDIATE", err));
    sqlite3_stmt *query = writer->statements[LAST_ROWID];
    if (sqlite3_step(query) == SQLITE_ROW)
        writer->last_rowid = MAX(writer->last_rowid, sqlite3_column_int64(query, 0));
    return mr_sqlite_finish(query, err);
}

static int compare_rowids(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

mr_status mr_index_commit(mr_index_writer *writer, mr_error *err)
{
    g_array_sort(writer->stale, compare_rowids);
    for (guint i = 0; i < writer->stale->len; i++)
        MR_TRY(run_on_rowid(writer, DELETE_TEXT, g_array_index(writer->stale, int64_t, i), err));
    g_array_set_size(writer->stale, 0);
    return mr_sqlite_execute(writer->db, "COMMIT", err);
}

static mr_str lookup_field(const mr_index_writer *writer, guint index)
{
    mr_str field;
    field.ptr = g_bytes_get_data(writer->lookup_fields->pdata[index], &field.len);
    return field;
}

static mr_status add_lookups(mr_index_writer *writer, mr_str field, int64_t rowid, mr_str json,
                             mr_error *err)
{
    mr_doc *doc;
    mr_arena_reset(writer->scratch);
    MR_TRY(mr_index_parse(writer->scratch, json, &doc, err));
    const mr_value *values = mr_doc_get(doc, field);
    sqlite3_stmt *insert = writer->statements[ADD_LOOKUP];
    for (size_t i = 0; i < mr_value_count(values); i++) {
        if (!mr_value_is_scalar(mr_value_at(values, i)))
            continue;
        mr_sqlite_bind(insert, 1, field);
        mr_sqlite_bind(insert, 2, mr_value_text(mr_value_at(values, i), writer->scratch));
        sqlite3_bind_int64(insert, 3, rowid);
        MR_TRY(mr_sqlite_run(insert, err));
    }
    return MR_OK;
}

static mr_status ensure_lookup(mr_index_writer *writer, mr_str field, mr_error *err)
{
    for (guint i = 0; i < writer->lookup_fields->len; i++) {
        if (mr_str_equal(lookup_field(writer, i), field))
            return MR_OK;
    }
    g_ptr_array_add(writer->lookup_fields, g_bytes_new(field.ptr, field.len));
    sqlite3_stmt *scan = writer->statements[SCAN];
    while (sqlite3_step(scan) == SQLITE_ROW)
        MR_TRY(add_lookups(writer, field, sqlite3_column_int64(scan, 0), mr_sqlite_column(scan, 1),
                           err));
    return mr_sqlite_finish(scan, err);
}

/* Deletes the documents that were added to `stale` from this position on. */
static mr_status delete_stale(mr_index_writer *writer, guint from, mr_error *err)
{
    for (guint i = from; i < writer->stale->len; i++) {
        MR_TRY(run_on_rowid(writer, DELETE, g_array_index(writer->stale, int64_t, i), err));
        MR_TRY(run_on_rowid(writer, DELETE_VECTORS, g_array_index(writer->stale, int64_t, i), err));
    }
    return MR_OK;
}

/* Deletes the document unless its JSON is `json`, when `*same` is its rowid and not 0. */
static mr_status delete_unless_same(mr_index_writer *writer, mr_str index, mr_str id, mr_str json,
                                    int64_t *same, mr_error *err)
{
    sqlite3_stmt *find = writer->statements[FIND];
    guint from = writer->stale->len;
    mr_sqlite_bind(find, 1, id);
    mr_sqlite_bind(find, 2, index);
    mr_sqlite_bind(find, 3, json);
    bool exists = sqlite3_step(find) == SQLITE_ROW;
    *same = exists && sqlite3_column_int(find, 1) ? sqlite3_column_int64(find, 0) : 0;
    if (exists && !*same)
        g_array_append_vals(writer->stale, &(int64_t){sqlite3_column_int64(find, 0)}, 1);
    MR_TRY(mr_sqlite_finish(find, err));
    return delete_stale(writer, from, err);
}

static mr_status insert_entry(mr_index_writer *writer, const mr_index_entry *entry, mr_error *err)
{
    int64_t rowid = ++writer->last_rowid;
    mr_sqlite_bind(writer->statements[INSERT], 2, entry->index);
    mr_sqlite_bind(writer->statements[INSERT], 3, entry->id);
    mr_sqlite_bind(writer->statements[INSERT], 4, entry->json);
    MR_TRY(run_on_rowid(writer, INSERT, rowid, err));
    mr_sqlite_bind(writer->statements[INSERT_TEXT], 2, entry->content);
    mr_sqlite_bind(writer->statements[INSERT_TEXT], 3, entry->labels);
    MR_TRY(run_on_rowid(writer, INSERT_TEXT, rowid, err));
    for (guint i = 0; i < writer->lookup_fields->len; i++)
        MR_TRY(add_lookups(writer, lookup_field(writer, i), rowid, entry->json, err));
    return MR_OK;
}

static mr_status use_model(mr_index_writer *writer, size_t field, mr_error *err)
{
    sqlite3_stmt *upsert = writer->statements[USE_MODEL];
    mr_sqlite_bind(upsert, 1, writer->embedded.items[field].name);
    mr_sqlite_bind(upsert, 2, writer->embedded.items[field].model);
    mr_sqlite_bind(upsert, 3, writer->embedded.items[field].source);
    if (sqlite3_step(upsert) == SQLITE_ROW)
        writer->models[field] = sqlite3_column_int64(upsert, 0);
    return mr_sqlite_finish(upsert, err);
}

static mr_status insert_vectors(mr_index_writer *writer, int64_t rowid, mr_str vectors,
                                mr_error *err)
{
    sqlite3_stmt *insert = writer->statements[INSERT_VECTOR];
    for (mr_stored_vector vector; mr_vectors_next(&vectors, &vector);) {
        if (!writer->models[vector.field])
            MR_TRY(use_model(writer, vector.field, err));
        sqlite3_bind_int64(insert, 2, writer->models[vector.field]);
        if (vector.child.ptr)
            mr_sqlite_bind(insert, 3, vector.child);
        else
            sqlite3_bind_null(insert, 3);
        mr_sqlite_bind_bytes(insert, 4, vector.packed);
        MR_TRY(run_on_rowid(writer, INSERT_VECTOR, rowid, err));
    }
    return MR_OK;
}

mr_status mr_index_upsert(mr_index_writer *writer, const mr_index_entry *entry, mr_error *err)
{
    int64_t same;
    MR_TRY(delete_unless_same(writer, entry->index, entry->id, entry->json, &same, err));
    /* The same text may have met another model. */
    MR_TRY(same ? run_on_rowid(writer, DELETE_VECTORS, same, err)
                : insert_entry(writer, entry, err));
    return insert_vectors(writer, same ? same : writer->last_rowid, entry->vectors, err);
}

mr_status mr_index_delete(mr_index_writer *writer, mr_str index, mr_str id, mr_error *err)
{
    return delete_unless_same(writer, index, id, MR_STR_NONE, &(int64_t){0}, err);
}

mr_status mr_index_delete_matching(mr_index_writer *writer, mr_str index, mr_str field,
                                   mr_str value, mr_error *err)
{
    MR_TRY(ensure_lookup(writer, field, err));
    sqlite3_stmt *match = writer->statements[MATCH];
    guint from = writer->stale->len;
    mr_sqlite_bind(match, 1, field);
    mr_sqlite_bind(match, 2, value);
    mr_sqlite_bind(match, 3, index);
    while (sqlite3_step(match) == SQLITE_ROW)
        g_array_append_vals(writer->stale, &(int64_t){sqlite3_column_int64(match, 0)}, 1);
    MR_TRY(mr_sqlite_finish(match, err));
    return delete_stale(writer, from, err);
}
