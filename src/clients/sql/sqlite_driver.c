/* The driver for SQLite. */
#include <math.h>

#include "base/charconv.h"
#include "clients/sql/url.h"
#include "clients/sqlite.h"
#include "millrace/text.h"

enum {
    DEFAULT_BUSY_MILLISECONDS = 30000,
    PAUSE_MILLISECONDS = 5,
};

typedef struct {
    const char *path;
    bool is_read_only;
    int64_t busy_timeout;
    const char *pragmas;
} sqlite_details;

typedef struct {
    sqlite3_stmt *prepared;
    int step; /* The result of the first, until `next` has used it; then 0. */
} sqlite_statement;

/* The URL */

static const char *take_pragmas(mr_sql_url *url)
{
    static const char *const names[] = {
        "cache_size",  "case_sensitive_like", "foreign_keys", "journal_mode", "mmap_size",
        "synchronous", "recursive_triggers",  "temp_store",   "query_only",   "locking_mode",
    };
    const char *script = "";
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        const char *value = mr_sql_url_take(url, names[i]);
        if (value && value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-")])
            url->invalid = names[i];
        else if (value)
            script = mr_arena_printf(url->arena, "%sPRAGMA %s = %s;", script, names[i], value).ptr;
    }
    return script;
}

mr_status mr_sql_read_sqlite_url(mr_sql_database *database, mr_setup *setup, const char *key,
                                 const char *rest, mr_error *err)
{
    mr_sql_url url = {mr_setup_arena(setup)};
    mr_str location = {rest, strcspn(rest, "?")};
    mr_sql_url_read_query(&url, rest + location.len + (rest[location.len] == '?'), true);
    const char *path = mr_arena_copy(url.arena, location).ptr;
    if (g_str_has_prefix(path, "file:")) {
        path += strlen(g_str_has_prefix(path, "file:///") ? "file://" : "file:");
        g_autofree char *plain = g_uri_unescape_string(path, NULL);
        path = mr_arena_copy(url.arena, mr_str_from(plain ? plain : path)).ptr;
    }

    sqlite_details *details = mr_arena_alloc(url.arena, sizeof *details);
    static const char *const modes[] = {"rw rwc", "ro", NULL};
    *details =
        (sqlite_details){*path ? path : ":memory:", mr_sql_url_take_choice(&url, "mode", modes, 0),
                         mr_sql_url_take_number(&url, "busy_timeout", DEFAULT_BUSY_MILLISECONDS),
                         take_pragmas(&url)};
    details->is_read_only |= mr_sql_url_take_number(&url, "open_mode", 0) == SQLITE_OPEN_READONLY;
    if (strcmp(details->path, ":memory:") != 0)
        (database->settings.may_create ? mr_setup_writes : mr_setup_reads)(setup, key, path);
    database->driver = &mr_sql_sqlite;
    database->details = details;
    database->name = mr_arena_printf(url.arena, "SQLite database %s", details->path).ptr;
    return mr_sql_url_finish(&url, "cache shared_cache transaction_mode date_class immutable", err);
}

const char *mr_sql_local_path(const mr_sql_database *database)
{
    const sqlite_details *details = database->details;
    return database->driver == &mr_sql_sqlite ? details->path : NULL;
}

/* Connections */

static mr_status fail(sqlite3 *db, mr_error *err)
{
    int code = sqlite3_errcode(db);
    mr_sqlite_error(db, err);
    if (code == SQLITE_ERROR || code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH ||
        code == SQLITE_TOOBIG)
        err->status = MR_ERR_DOCUMENT;
    return err->status;
}

static mr_status run(mr_sql *connection, const char *script, mr_error *err)
{
    sqlite3 *db = connection->handle;
    return sqlite3_exec(db, script, NULL, NULL, NULL) == SQLITE_OK ? MR_OK : fail(db, err);
}

/* SQLite's own handler cannot be interrupted. */
static int wait_for_lock(void *argument, int tries)
{
    mr_sql *connection = argument;
    const sqlite_details *details = connection->database->details;
    mr_error ignored;
    return (int64_t)tries * PAUSE_MILLISECONDS < details->busy_timeout &&
           mr_cancel_sleep(connection->cancel, PAUSE_MILLISECONDS, &ignored) == MR_OK;
}

static mr_status open_file(mr_sql *connection, mr_error *err)
{
    const sqlite_details *details = connection->database->details;
    int flags = details->is_read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    if (connection->database->settings.may_create && !details->is_read_only) {
        g_autofree char *folder = g_path_get_dirname(details->path);
        g_mkdir_with_parents(folder, 0777);
        flags |= SQLITE_OPEN_CREATE;
    }
    sqlite3 *db;
    int code = sqlite3_open_v2(details->path, &db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    connection->handle = db;
    if (code != SQLITE_OK)
        return fail(db, err);
    sqlite3_busy_handler(db, wait_for_lock, connection);
    return run(connection, details->pragmas, err);
}

static void close_file(mr_sql *connection)
{
    sqlite3_close(connection->handle);
}

static void cancel(mr_sql *connection)
{
    sqlite3_interrupt(connection->handle);
}

/* Taking the lock at once lets a writer wait for it, which an upgrade cannot. */
static mr_status transact(mr_sql *connection, mr_sql_transaction_step step, mr_error *err)
{
    return run(connection,
               step == MR_SQL_BEGIN ? "BEGIN IMMEDIATE" : mr_sql_transaction_statements[step], err);
}

/* Statements */

/* Only dates and booleans depend on it; otherwise it is a guess at the values' own types. */
static mr_sql_type declared_type(const char *declared)
{
    if (!declared)
        return MR_SQL_TEXT;
    if (strcasestr(declared, "DATE") || strcasestr(declared, "TIMESTAMP"))
        return MR_SQL_TIMESTAMP;
    if (strcasestr(declared, "BOOL"))
        return MR_SQL_BOOLEAN;
    if (strcasestr(declared, "INT"))
        return MR_SQL_INTEGER;
    if (strcasestr(declared, "CHAR") || strcasestr(declared, "TEXT") ||
        strcasestr(declared, "CLOB"))
        return MR_SQL_TEXT;
    return strcasestr(declared, "BLOB") ? MR_SQL_BYTES : MR_SQL_DOUBLE;
}

static void describe(mr_sql_statement *statement, sqlite3_stmt *prepared)
{
    mr_sql_set_column_count(statement, (size_t)sqlite3_column_count(prepared));
    for (int i = 0; i < sqlite3_column_count(prepared); i++)
        mr_sql_set_column(statement, (size_t)i, mr_str_from(sqlite3_column_name(prepared, i)),
                          declared_type(sqlite3_column_decltype(prepared, i)));
}

static mr_status prepare(mr_sql_statement *statement, const char *sql, mr_error *err)
{
    sqlite3 *db = statement->connection->handle;
    sqlite_statement *own = statement->handle = mr_arena_zero(statement->arena, sizeof *own);
    const char *rest;
    if (sqlite3_prepare_v2(db, sql, -1, &own->prepared, &rest) != SQLITE_OK)
        return fail(db, err);
    sqlite3_stmt *second;
    bool is_alone = sqlite3_prepare_v2(db, rest, -1, &second, NULL) == SQLITE_OK && !second;
    sqlite3_finalize(second);
    if (!own->prepared || !is_alone)
        return mr_fail(err, MR_ERR_DOCUMENT, "expected exactly one statement");
    describe(statement, own->prepared);
    return mr_sql_check_markers(statement, (size_t)sqlite3_bind_parameter_count(own->prepared),
                                err);
}

static void finalize(mr_sql_statement *statement)
{
    sqlite3_finalize(((sqlite_statement *)statement->handle)->prepared);
}

static void bind_value(sqlite3_stmt *prepared, int marker, mr_sql_type type, mr_str text)
{
    bool is_integer = type == MR_SQL_INT32 || type == MR_SQL_INTEGER || type == MR_SQL_BOOLEAN;
    int64_t integer;
    double real;
    if (!text.ptr)
        sqlite3_bind_null(prepared, marker);
    else if (is_integer && mr_chars_to_int(text.ptr, text.ptr + text.len, &integer))
        sqlite3_bind_int64(prepared, marker, integer);
    else if (type == MR_SQL_DOUBLE && mr_chars_to_double(text.ptr, text.ptr + text.len, &real))
        sqlite3_bind_double(prepared, marker, real);
    else if (type == MR_SQL_BYTES)
        mr_sqlite_bind_bytes(prepared, marker, text);
    else
        mr_sqlite_bind(prepared, marker, text);
}

static mr_status finish(mr_sql_statement *statement, int step, mr_error *err)
{
    sqlite3 *db = statement->connection->handle;
    mr_status status = step == SQLITE_DONE ? MR_OK : fail(db, err);
    statement->changes = (uint64_t)sqlite3_changes64(db);
    sqlite3_reset(((sqlite_statement *)statement->handle)->prepared);
    return status;
}

static mr_status execute(mr_sql_statement *statement, const mr_str *values, mr_error *err)
{
    sqlite_statement *own = statement->handle;
    sqlite3_reset(own->prepared);
    for (size_t i = 0; i < statement->type_count; i++)
        bind_value(own->prepared, (int)i + 1, statement->types[i], values[i]);
    own->step = sqlite3_step(own->prepared);
    /* A change to the schema can alter the columns. */
    if (sqlite3_stmt_status(own->prepared, SQLITE_STMTSTATUS_REPREPARE, true))
        describe(statement, own->prepared);
    return own->step == SQLITE_ROW ? MR_OK : finish(statement, own->step, err);
}

/* A whole number has no exponent, as SQLite prints it, since it may become an id. */
static size_t format_real(char *out, double real)
{
    if (real != trunc(real) || fabs(real) >= 1e15 || real == 0)
        return mr_format_double(out, real);
    size_t length = mr_format_int(out, (int64_t)real);
    out[length] = '.';
    out[length + 1] = '0';
    return length + 2;
}

static mr_sql_cell read_cell(sqlite3_stmt *prepared, int index, mr_sql_type declared, char *digits)
{
    sqlite3_value *value = sqlite3_column_value(prepared, index);
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (mr_sql_cell){{digits, mr_format_int(digits, sqlite3_value_int64(value))},
                             declared == MR_SQL_TIMESTAMP ? MR_SQL_EPOCH_MILLISECONDS
                             : declared == MR_SQL_BOOLEAN ? MR_SQL_BOOLEAN
                                                          : MR_SQL_INTEGER};
    case SQLITE_FLOAT:
        return (mr_sql_cell){{digits, format_real(digits, sqlite3_value_double(value))},
                             MR_SQL_DOUBLE};
    case SQLITE_TEXT:
        return (mr_sql_cell){mr_sqlite_column(prepared, index),
                             declared == MR_SQL_TIMESTAMP ? declared : MR_SQL_TEXT};
    case SQLITE_BLOB: {
        mr_str bytes = mr_sqlite_column_bytes(prepared, index);
        return (mr_sql_cell){bytes.ptr ? bytes : MR_STR(""), MR_SQL_BYTES};
    }
    default:
        return (mr_sql_cell){MR_STR_NONE};
    }
}

static mr_status next(mr_sql_statement *statement, mr_str *row, mr_error *err)
{
    sqlite_statement *own = statement->handle;
    if (own->step == SQLITE_DONE)
        return MR_OK;
    int step = own->step ? own->step : sqlite3_step(own->prepared);
    own->step = 0;
    if (step != SQLITE_ROW)
        return finish(statement, step, err);
    char digits[MR_FORMAT_MAX];
    for (size_t i = 0; i < statement->column_count; i++)
        mr_sql_put_cell(statement, i,
                        read_cell(own->prepared, (int)i, statement->columns[i].type, digits));
    *row = mr_sql_built_row(statement);
    return MR_OK;
}

const mr_sql_driver mr_sql_sqlite = {
    .dialect = MR_SQL_SQLITE,
    .open = open_file,
    .close = close_file,
    .cancel = cancel,
    .run = run,
    .transact = transact,
    .prepare = prepare,
    .finalize = finalize,
    .execute = execute,
    .next = next,
};
