#include "clients/sqlite.h"

#include <errno.h>
#include <glib.h>

enum {
    BUSY_MILLISECONDS = 30000,
    PAUSE_MILLISECONDS = 10,
};

mr_status mr_sqlite_error(sqlite3 *db, mr_error *err)
{
    int code = sqlite3_errcode(db);
    int cause = code == SQLITE_CANTOPEN || code == SQLITE_IOERR ? sqlite3_system_errno(db) : 0;
    return mr_fail(err, MR_ERR_FATAL, "%s%s%s", sqlite3_errmsg(db), cause ? ": " : "",
                   cause ? g_strerror(cause) : "");
}

mr_status mr_sqlite_execute(sqlite3 *db, const char *sql, mr_error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? MR_OK : mr_sqlite_error(db, err);
}

mr_status mr_sqlite_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, mr_error *err)
{
    return sqlite3_prepare_v2(db, sql, -1, statement, NULL) == SQLITE_OK ? MR_OK
                                                                         : mr_sqlite_error(db, err);
}

mr_status mr_sqlite_run(sqlite3_stmt *statement, mr_error *err)
{
    mr_status status = sqlite3_step(statement) == SQLITE_DONE
                           ? MR_OK
                           : mr_sqlite_error(sqlite3_db_handle(statement), err);
    sqlite3_reset(statement);
    return status;
}

mr_status mr_sqlite_finish(sqlite3_stmt *query, mr_error *err)
{
    return sqlite3_reset(query) == SQLITE_OK ? MR_OK
                                             : mr_sqlite_error(sqlite3_db_handle(query), err);
}

mr_status mr_sqlite_discard(sqlite3_stmt *query, mr_error *err)
{
    mr_status status = mr_sqlite_finish(query, err);
    sqlite3_finalize(query);
    return status;
}

void mr_sqlite_bind_bytes(sqlite3_stmt *statement, int parameter, mr_str bytes)
{
    sqlite3_bind_blob64(statement, parameter, bytes.ptr ? bytes.ptr : "", bytes.len, SQLITE_STATIC);
}

void mr_sqlite_bind(sqlite3_stmt *statement, int parameter, mr_str text)
{
    sqlite3_bind_text64(statement, parameter, text.ptr ? text.ptr : "", text.len, SQLITE_STATIC,
                        SQLITE_UTF8);
}

mr_str mr_sqlite_column(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return (mr_str){text, (size_t)sqlite3_column_bytes(statement, column)};
}

mr_str mr_sqlite_column_bytes(sqlite3_stmt *statement, int column)
{
    const char *bytes = sqlite3_column_blob(statement, column);
    return (mr_str){bytes, (size_t)sqlite3_column_bytes(statement, column)};
}

static mr_status check_format(sqlite3 *db, const mr_sqlite_format *format, bool may_create,
                              mr_error *err)
{
    sqlite3_stmt *query;
    MR_TRY(mr_sqlite_prepare(db,
                             "SELECT application_id, user_version, (SELECT count(*) FROM "
                             "sqlite_schema) FROM pragma_application_id, pragma_user_version",
                             &query, err));
    mr_status status = sqlite3_step(query) == SQLITE_ROW ? MR_OK : mr_sqlite_error(db, err);
    int application = sqlite3_column_int(query, 0);
    int version = sqlite3_column_int(query, 1);
    bool is_empty = sqlite3_column_int(query, 2) == 0;
    sqlite3_finalize(query);
    MR_TRY(status);

    if (is_empty && may_create) {
        g_autofree char *sql =
            g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                            format->application_id, format->version, format->schema);
        return mr_sqlite_execute(db, sql, err);
    }
    if (application != format->application_id)
        return mr_fail(err, MR_ERR_FATAL, "this database is not a millrace %s", format->name);
    if (version != format->version)
        return mr_fail(err, MR_ERR_FATAL,
                       "the %s has format version %d, and this millrace reads version %d",
                       format->name, version, format->version);
    return MR_OK;
}

/* With the log, readers go on during a write. Turning it on does not wait for a lock by itself. */
static mr_status start_log(sqlite3 *db, mr_error *err)
{
    for (int waited = 0; mr_sqlite_execute(db, "PRAGMA journal_mode = WAL", err) != MR_OK;) {
        if (sqlite3_errcode(db) != SQLITE_BUSY || waited >= BUSY_MILLISECONDS)
            return err->status;
        waited += sqlite3_sleep(PAUSE_MILLISECONDS);
    }
    return MR_OK;
}

static mr_status set_up_for_writing(sqlite3 *db, const mr_sqlite_format *format, mr_error *err)
{
    sqlite3_stmt *pages;
    MR_TRY(mr_sqlite_prepare(db, "PRAGMA page_count", &pages, err));
    bool is_new = sqlite3_step(pages) == SQLITE_ROW && sqlite3_column_int64(pages, 0) == 0;
    MR_TRY(mr_sqlite_discard(pages, err));
    if (is_new)
        MR_TRY(mr_sqlite_execute(db, format->layout, err));
    MR_TRY(mr_sqlite_execute(db, "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", err));
    MR_TRY(check_format(db, format, true, err));
    MR_TRY(mr_sqlite_execute(db, "COMMIT", err));
    sqlite3_busy_timeout(db, 0);
    MR_TRY(start_log(db, err));
    sqlite3_busy_timeout(db, BUSY_MILLISECONDS);
    return MR_OK;
}

static mr_status connect_to(const char *path, const mr_sqlite_format *format, bool for_writing,
                            sqlite3 **db, mr_error *err)
{
    /* SQLite gives some relative names, such as ":memory:", another meaning. */
    g_autofree char *plain =
        g_path_is_absolute(path) ? g_strdup(path) : g_strconcat("./", path, NULL);
    g_autofree char *folder = g_path_get_dirname(plain);
    if (for_writing && g_mkdir_with_parents(folder, 0777) != 0)
        return mr_fail(err, MR_ERR_FATAL, "cannot create its folder: %s", g_strerror(errno));
    int flags = for_writing ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(plain, db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return mr_sqlite_error(*db, err);
    sqlite3_busy_timeout(*db, BUSY_MILLISECONDS);
    return for_writing ? set_up_for_writing(*db, format, err)
                       : check_format(*db, format, false, err);
}

mr_status mr_sqlite_open(const char *path, const mr_sqlite_format *format, bool for_writing,
                         sqlite3 **db, mr_error *err)
{
    *db = NULL;
    if (connect_to(path, format, for_writing, db, err) == MR_OK)
        return MR_OK;
    sqlite3_close(g_steal_pointer(db));
    return mr_error_prefix(err, "%s", path);
}
