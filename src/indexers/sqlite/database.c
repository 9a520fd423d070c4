/* Opening the embedded index, and running statements on it. */
#include "indexers/sqlite/database.h"

#include <errno.h>
#include <glib.h>

#define APPLICATION_ID 1296847954 /* "MLLR" */
#define FORMAT_VERSION 1

enum {
    BUSY_MILLISECONDS = 30000
};

/* A document's row in `search` has the same rowid. `content` is what snippets show; `labels` is the
   rest that can be searched: ids, paths and markup attributes. */
static const char schema[] = "PRAGMA application_id = " G_STRINGIFY(
    APPLICATION_ID) ";"
                    "PRAGMA user_version = " G_STRINGIFY(
                        FORMAT_VERSION) ";"
                                        "CREATE TABLE documents (rowid INTEGER PRIMARY KEY, "
                                        "index_name TEXT NOT NULL,"
                                        "  id TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (id, "
                                        "index_name));"
                                        "CREATE VIRTUAL TABLE search USING fts5 (content, labels,"
                                        "  tokenize = 'porter unicode61 remove_diacritics 2');"
                                        /* Merging less eagerly makes loading an eighth faster. */
                                        "INSERT INTO search (search, rank) VALUES ('automerge', "
                                        "8);";

mr_status mr_index_error(sqlite3 *db, mr_error *err)
{
    int code = sqlite3_errcode(db);
    int cause = code == SQLITE_CANTOPEN || code == SQLITE_IOERR ? sqlite3_system_errno(db) : 0;
    return mr_fail(err, MR_ERR_FATAL, "%s%s%s", sqlite3_errmsg(db), cause ? ": " : "",
                   cause ? g_strerror(cause) : "");
}

mr_status mr_index_execute(sqlite3 *db, const char *sql, mr_error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? MR_OK : mr_index_error(db, err);
}

mr_status mr_index_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, mr_error *err)
{
    return sqlite3_prepare_v2(db, sql, -1, statement, NULL) == SQLITE_OK ? MR_OK
                                                                         : mr_index_error(db, err);
}

mr_status mr_index_run(sqlite3_stmt *statement, mr_error *err)
{
    mr_status status = sqlite3_step(statement) == SQLITE_DONE
                           ? MR_OK
                           : mr_index_error(sqlite3_db_handle(statement), err);
    sqlite3_reset(statement);
    return status;
}

void mr_index_bind(sqlite3_stmt *statement, int parameter, mr_str text)
{
    sqlite3_bind_text64(statement, parameter, text.ptr ? text.ptr : "", text.len, SQLITE_STATIC,
                        SQLITE_UTF8);
}

mr_str mr_index_column(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return (mr_str){text, (size_t)sqlite3_column_bytes(statement, column)};
}

static mr_status check_format(sqlite3 *db, bool may_create, mr_error *err)
{
    sqlite3_stmt *query;
    MR_TRY(mr_index_prepare(db,
                            "SELECT application_id, user_version, (SELECT count(*) FROM "
                            "sqlite_schema) FROM pragma_application_id, pragma_user_version",
                            &query, err));
    mr_status status = sqlite3_step(query) == SQLITE_ROW ? MR_OK : mr_index_error(db, err);
    int application = sqlite3_column_int(query, 0);
    int version = sqlite3_column_int(query, 1);
    bool is_empty = sqlite3_column_int(query, 2) == 0;
    sqlite3_finalize(query);
    MR_TRY(status);

    if (is_empty && may_create)
        return mr_index_execute(db, schema, err);
    if (application != APPLICATION_ID)
        return mr_fail(err, MR_ERR_FATAL, "this database is not a millrace index");
    if (version != FORMAT_VERSION)
        return mr_fail(err, MR_ERR_FATAL,
                       "the index has format version %d, and this millrace reads version %d",
                       version, FORMAT_VERSION);
    return MR_OK;
}

static mr_status set_up_for_writing(sqlite3 *db, mr_error *err)
{
    MR_TRY(mr_index_execute(
        db, "PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", err));
    MR_TRY(check_format(db, true, err));
    /* With a write-ahead log, searches go on during a run. */
    return mr_index_execute(db, "COMMIT; PRAGMA journal_mode = WAL; PRAGMA cache_size = -16384",
                            err);
}

static mr_status connect_to(const char *path, bool for_writing, sqlite3 **db, mr_error *err)
{
    /* SQLite gives some relative names, such as ":memory:", another meaning. */
    g_autofree char *plain =
        g_path_is_absolute(path) ? g_strdup(path) : g_strconcat("./", path, NULL);
    g_autofree char *folder = g_path_get_dirname(plain);
    if (for_writing && g_mkdir_with_parents(folder, 0777) != 0)
        return mr_fail(err, MR_ERR_FATAL, "cannot create its folder: %s", g_strerror(errno));
    int flags = for_writing ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(plain, db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return mr_index_error(*db, err);
    sqlite3_busy_timeout(*db, BUSY_MILLISECONDS);
    return for_writing ? set_up_for_writing(*db, err) : check_format(*db, false, err);
}

mr_status mr_index_open(const char *path, bool for_writing, sqlite3 **db, mr_error *err)
{
    *db = NULL;
    if (connect_to(path, for_writing, db, err) == MR_OK)
        return MR_OK;
    sqlite3_close(g_steal_pointer(db));
    return mr_error_prefix(err, "%s", path);
}

void mr_index_close(sqlite3 *db)
{
    /* At rest it is one file, which read-only media can hold. While a search is open it stays in
       the other mode, which is as safe. */
    sqlite3_busy_timeout(db, 0);
    if (!sqlite3_db_readonly(db, "main"))
        sqlite3_exec(db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    sqlite3_close(db);
}
