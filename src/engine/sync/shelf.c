#include "engine/sync/shelf.h"

#include <glib.h>
#include <xxhash.h>

#include "millrace/text.h"

typedef enum {
    PUT,
    REMOVE,
    READ,
    STATEMENT_COUNT
} statement;

struct mr_shelf {
    const mr_sql_database *database;
    mr_sql *connection; /* NULL when nothing is stored, and nothing is to be. */
    mr_sql_statement *statements[STATEMENT_COUNT];
    const char *table;
    size_t depth;
    char *holder; /* Only where the database has no lock to offer. */
    mr_arena *arena;
    mr_arena *scratch; /* For a statement's values. */
    mr_arena *rows;
};

static mr_status place(const mr_shelf *shelf, mr_status status, mr_error *err)
{
    if (status == MR_OK)
        return MR_OK;
    err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "the ledger in %s", mr_sql_name(shelf->database));
}

static mr_status in_use(mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "another run is using it");
}

/* Locks. Each ends with the connection, so a run that is killed leaves none behind. */

static mr_status lock_sqlite(mr_shelf *shelf, bool is_dry, mr_error *err)
{
    MR_TRY(mr_sql_run(shelf->connection,
                      "PRAGMA busy_timeout = 250; PRAGMA locking_mode = EXCLUSIVE", err));
    const char *script = is_dry ? "BEGIN EXCLUSIVE; ROLLBACK"
                                : "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;"
                                  "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
                                  "BEGIN EXCLUSIVE; COMMIT";
    if (mr_sql_run(shelf->connection, script, err) == MR_OK)
        return MR_OK;
    return strstr(err->message, "is locked") ? in_use(err) : err->status;
}

static mr_status lock_server(mr_shelf *shelf, const char *query, mr_error *err)
{
    mr_sql_statement *lock;
    mr_str row;
    MR_TRY(mr_sql_prepare(shelf->connection, query, NULL, 0, &lock, err));
    MR_TRY(mr_sql_execute(lock, NULL, err));
    MR_TRY(mr_sql_next(lock, &row, err));
    if (!mr_str_equal(row, MR_STR("1")))
        return in_use(err);
    return mr_sql_next(lock, &row, err);
}

static mr_status lock(mr_shelf *shelf, bool is_dry, mr_error *err)
{
    uint64_t key = XXH3_64bits(shelf->table, strlen(shelf->table)) >> 1;
    g_autofree char *query = NULL;
    switch (mr_sql_dialect_of(shelf->database)) {
    case MR_SQL_SQLITE:
        return lock_sqlite(shelf, is_dry, err);
    case MR_SQL_POSTGRESQL:
        query = g_strdup_printf("SELECT pg_try_advisory_lock(%" G_GUINT64_FORMAT ")::int", key);
        return lock_server(shelf, query, err);
    case MR_SQL_MYSQL:
        query = g_strdup_printf(
            "SELECT GET_LOCK(CONCAT(CRC32(DATABASE()), '-%" G_GUINT64_FORMAT "'), 1)", key);
        return lock_server(shelf, query, err);
    default:
        shelf->holder = is_dry ? NULL : g_uuid_string_random();
        return MR_OK;
    }
}

/* ODBC has no lock, so the later run signs the ledger, and the earlier stops at its next write. */
static mr_status sign(mr_shelf *shelf, mr_error *err)
{
    g_autofree char *holder = g_steal_pointer(&shelf->holder);
    MR_TRY(mr_shelf_remove(shelf, MR_BLOCK_HOLDER, 0, err));
    MR_TRY(mr_shelf_put(shelf, MR_BLOCK_HOLDER, 0, 0, mr_str_from(holder), err));
    shelf->holder = g_steal_pointer(&holder);
    return MR_OK;
}

static mr_status compare_holder(void *data, mr_str block, mr_error *err)
{
    const mr_shelf *shelf = data;
    return mr_str_equal(block, mr_str_from(shelf->holder)) ? MR_OK : place(shelf, in_use(err), err);
}

static mr_status check_holder(mr_shelf *shelf, mr_error *err)
{
    if (!shelf->holder || shelf->depth)
        return MR_OK;
    return mr_shelf_read(shelf, MR_BLOCK_HOLDER, 0, compare_holder, shelf, err);
}

/* Opening */

static mr_status create_table(mr_shelf *shelf, mr_error *err)
{
    /* Behind ODBC can be any database, so its types are tried in turn. */
    static const char *const types[][4] = {
        [MR_SQL_SQLITE] = {"BLOB"},
        [MR_SQL_POSTGRESQL] = {"BYTEA"},
        [MR_SQL_MYSQL] = {"LONGBLOB"},
        [MR_SQL_ODBC] = {"LONGBLOB", "BLOB", "VARBINARY(MAX)", "BYTEA"}};
    const char *const *type = types[mr_sql_dialect_of(shelf->database)];
    mr_status status = MR_ERR_DOCUMENT;
    for (size_t i = 0; i < MR_COUNT(types[0]) && type[i] && status == MR_ERR_DOCUMENT; i++) {
        mr_str sql = mr_arena_printf(
            shelf->arena,
            "CREATE TABLE %s (kind INTEGER NOT NULL, part INTEGER NOT NULL, "
            "seq INTEGER NOT NULL, content %s NOT NULL, PRIMARY KEY (kind, part, seq))",
            shelf->table, type[i]);
        status = mr_sql_run(shelf->connection, sql.ptr, err);
    }
    return status;
}

static mr_status prepare_statements(mr_shelf *shelf, mr_error *err)
{
    static const mr_sql_type types[] = {MR_SQL_INT32, MR_SQL_INT32, MR_SQL_INT32, MR_SQL_BYTES};
    static const char *const texts[STATEMENT_COUNT][2] = {
        [PUT] = {"INSERT INTO", "VALUES (?, ?, ?, ?)"},
        [REMOVE] = {"DELETE FROM", "WHERE kind = ? AND part BETWEEN ? AND ?"},
        [READ] = {"SELECT content FROM",
                  "WHERE kind = ? AND part BETWEEN ? AND ? ORDER BY part, seq"}};
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        mr_str sql =
            mr_arena_printf(shelf->arena, "%s %s %s", texts[i][0], shelf->table, texts[i][1]);
        MR_TRY(mr_sql_prepare(shelf->connection, sql.ptr, types, i == PUT ? 4 : 3,
                              &shelf->statements[i], err));
    }
    return MR_OK;
}

static mr_status connect_to(mr_shelf *shelf, mr_str table, bool is_dry, mr_error *err)
{
    const char *path = mr_sql_local_path(shelf->database);
    if (is_dry && path && !g_file_test(path, G_FILE_TEST_EXISTS))
        return MR_OK;
    /* It is never cancelled, since a run that is ending still has to note what has settled. */
    MR_TRY(mr_sql_connect(shelf->database, NULL, &shelf->connection, err));
    shelf->table = mr_sql_quote_name(shelf->connection, shelf->arena, table);
    MR_TRY(lock(shelf, is_dry, err));

    mr_str probe = mr_arena_printf(shelf->arena, "SELECT 1 FROM %s WHERE 1 = 0", shelf->table);
    mr_status status = mr_sql_run(shelf->connection, probe.ptr, err);
    if (status == MR_ERR_DOCUMENT && is_dry) {
        mr_shelf_abandon(shelf);
        return MR_OK;
    }
    MR_TRY(status == MR_ERR_DOCUMENT ? create_table(shelf, err) : status);
    return prepare_statements(shelf, err);
}

mr_status mr_shelf_open(const mr_sql_database *database, mr_str table, bool is_dry,
                        mr_shelf **opened, mr_error *err)
{
    mr_shelf *shelf = *opened = g_new(mr_shelf, 1);
    *shelf = (mr_shelf){database, .arena = mr_arena_new(), .scratch = mr_arena_new(),
                        .rows = mr_arena_new()};
    MR_TRY(place(shelf, connect_to(shelf, table, is_dry, err), err));
    if (shelf->holder)
        return sign(shelf, err);
    return is_dry ? mr_shelf_begin(shelf, err) : MR_OK;
}

void mr_shelf_abandon(mr_shelf *shelf)
{
    mr_sql_close(g_steal_pointer(&shelf->connection));
}

void mr_shelf_close(mr_shelf *shelf)
{
    if (!shelf)
        return;
    mr_shelf_abandon(shelf);
    mr_arena_free(shelf->arena);
    mr_arena_free(shelf->scratch);
    mr_arena_free(shelf->rows);
    g_free(shelf->holder);
    g_free(shelf);
}

/* Blocks */

mr_status mr_shelf_begin(mr_shelf *shelf, mr_error *err)
{
    MR_TRY(check_holder(shelf, err));
    if (shelf->depth++ || !shelf->connection)
        return MR_OK;
    return place(shelf, mr_sql_begin(shelf->connection, err), err);
}

mr_status mr_shelf_commit(mr_shelf *shelf, mr_error *err)
{
    if (--shelf->depth || !shelf->connection)
        return MR_OK;
    return place(shelf, mr_sql_commit(shelf->connection, err), err);
}

static mr_status execute(mr_shelf *shelf, statement which, const int64_t numbers[3], mr_str block,
                         mr_error *err)
{
    if (!shelf->connection)
        return MR_OK;
    mr_arena_reset(shelf->scratch);
    mr_str *values = mr_arena_alloc(shelf->scratch, 4 * sizeof *values);
    for (size_t i = 0; i < 3; i++) {
        char *digits = mr_arena_alloc(shelf->scratch, MR_FORMAT_MAX);
        values[i] = (mr_str){digits, mr_format_int(digits, numbers[i])};
    }
    values[3] = block;
    return place(shelf, mr_sql_execute(shelf->statements[which], values, err), err);
}

static mr_status execute_on_parts(mr_shelf *shelf, statement which, mr_block_kind kind, int part,
                                  mr_error *err)
{
    int64_t numbers[] = {kind, part, part == MR_ALL_PARTS ? INT32_MAX : part};
    return execute(shelf, which, numbers, MR_STR_NONE, err);
}

mr_status mr_shelf_put(mr_shelf *shelf, mr_block_kind kind, int part, int64_t number, mr_str block,
                       mr_error *err)
{
    MR_TRY(check_holder(shelf, err));
    return execute(shelf, PUT, (int64_t[]){kind, part, number}, block, err);
}

mr_status mr_shelf_remove(mr_shelf *shelf, mr_block_kind kind, int part, mr_error *err)
{
    MR_TRY(check_holder(shelf, err));
    return execute_on_parts(shelf, REMOVE, kind, part, err);
}

static mr_status decode_row(mr_sql_columns columns, mr_str row, mr_arena *arena, mr_str *block,
                            mr_error *err)
{
    mr_sql_cell cell = *mr_sql_split(columns, row, arena);
    *block = cell.text;
    if (cell.type == MR_SQL_HEX_BYTES) {
        const mr_value *bytes;
        MR_TRY(mr_sql_value(columns.items, cell, arena, &bytes, err));
        *block = mr_value_as_bytes(bytes, arena);
    }
    return MR_OK;
}

mr_status mr_shelf_read(mr_shelf *shelf, mr_block_kind kind, int part, mr_block_visitor *visit,
                        void *data, mr_error *err)
{
    if (!shelf->connection)
        return MR_OK;
    mr_sql_statement *query = shelf->statements[READ];
    MR_TRY(execute_on_parts(shelf, READ, kind, part, err));
    mr_arena *arena = shelf->rows;
    for (mr_str row, block;;) {
        mr_arena_reset(arena);
        MR_TRY(place(shelf, mr_sql_next(query, &row, err), err));
        if (!row.ptr)
            return MR_OK;
        MR_TRY(place(shelf, decode_row(mr_sql_columns_of(query), row, arena, &block, err), err));
        MR_TRY(visit(data, block, err));
    }
}

static mr_status append_block(void *out, mr_str block, mr_error *err)
{
    mr_buf_append(out, block);
    return MR_OK;
}

mr_status mr_shelf_load(mr_shelf *shelf, mr_block_kind kind, int part, mr_buf *out, mr_error *err)
{
    return mr_shelf_read(shelf, kind, part, append_block, out, err);
}

static mr_status write_block(mr_blocks *blocks, mr_error *err)
{
    mr_str block = mr_buf_str(&blocks->block);
    blocks->block.len = 0;
    if (!blocks->count++)
        MR_TRY(mr_shelf_remove(blocks->shelf, blocks->kind, blocks->part, err));
    if (!block.len)
        return MR_OK;
    return mr_shelf_put(blocks->shelf, blocks->kind, blocks->part, blocks->count, block, err);
}

mr_status mr_blocks_step(mr_blocks *blocks, mr_error *err)
{
    return blocks->block.len < MR_BLOCK_BYTES ? MR_OK : write_block(blocks, err);
}

mr_status mr_blocks_finish(mr_blocks *blocks, mr_status status, mr_error *err)
{
    if (status == MR_OK)
        status = write_block(blocks, err);
    mr_buf_free(&blocks->block);
    return status;
}
