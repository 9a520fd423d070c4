/* Connections through unixODBC. */
#include "clients/sql/odbc/odbc.h"

mr_libodbc mr_odbc;

/* ODBC passes an integer attribute in a pointer. */
static SQLPOINTER attribute(uintptr_t number)
{
    return (SQLPOINTER)number; /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_dead(const mr_odbc_connection *connection)
{
    SQLULEN dead = SQL_CD_FALSE;
    mr_odbc.SQLGetConnectAttr(connection->server, SQL_ATTR_CONNECTION_DEAD, &dead, 0, NULL);
    return dead == SQL_CD_TRUE;
}

mr_status mr_odbc_check(const mr_odbc_connection *connection, SQLHSTMT statement, SQLRETURN code,
                        mr_error *err)
{
    if (SQL_SUCCEEDED(code) || code == SQL_NO_DATA)
        return MR_OK;
    char state[6] = "";
    char words[900] = "the ODBC driver gave no reason";
    mr_odbc.SQLGetDiagRec(statement ? SQL_HANDLE_STMT : SQL_HANDLE_DBC,
                          statement ? statement : connection->server, 1, (SQLCHAR *)state,
                          &(SQLINTEGER){0}, (SQLCHAR *)words, sizeof words, &(SQLSMALLINT){0});
    bool is_lost =
        g_str_has_prefix(state, "08") || g_str_has_prefix(state, "57P") ||
        (connection->is_connected ? is_dead(connection) : g_str_has_prefix(state, "HYT"));
    return mr_sql_fail(err, is_lost ? MR_ERR_SERVICE : MR_ERR_DOCUMENT, words);
}

void mr_odbc_set_active(mr_odbc_connection *connection, SQLHSTMT statement)
{
    pthread_mutex_lock(&connection->lock);
    connection->active = statement;
    pthread_mutex_unlock(&connection->lock);
}

static void cancel(mr_sql *connection)
{
    mr_odbc_connection *own = connection->handle;
    pthread_mutex_lock(&own->lock);
    if (own->active)
        mr_odbc.SQLCancel(own->active);
    pthread_mutex_unlock(&own->lock);
}

mr_status mr_odbc_submit(const mr_odbc_connection *connection, SQLHSTMT statement, const char *sql,
                         bool runs, mr_error *err)
{
    g_autofree SQLWCHAR *wide =
        connection->is_wide ? g_utf8_to_utf16(sql, -1, NULL, NULL, NULL) : NULL;
    if (wide)
        return mr_odbc_check(
            connection, statement,
            (runs ? mr_odbc.SQLExecDirectW : mr_odbc.SQLPrepareW)(statement, wide, SQL_NTS), err);
    return mr_odbc_check(
        connection, statement,
        (runs ? mr_odbc.SQLExecDirect : mr_odbc.SQLPrepare)(statement, (SQLCHAR *)sql, SQL_NTS),
        err);
}

mr_status mr_odbc_finish(const mr_odbc_connection *connection, SQLHSTMT statement, mr_error *err)
{
    SQLRETURN code;
    do
        code = mr_odbc.SQLMoreResults(statement);
    while (SQL_SUCCEEDED(code));
    mr_status status = mr_odbc_check(connection, statement, code, err);
    mr_odbc.SQLFreeStmt(statement, SQL_CLOSE);
    return status;
}

static mr_status run(mr_sql *connection, const char *script, mr_error *err)
{
    mr_odbc_connection *own = connection->handle;
    SQLHSTMT statement;
    MR_TRY(mr_odbc_check(own, NULL,
                         mr_odbc.SQLAllocHandle(SQL_HANDLE_STMT, own->server, &statement), err));
    mr_odbc_set_active(own, statement);
    mr_status status = mr_odbc_submit(own, statement, script, true, err);
    if (status == MR_OK)
        status = mr_odbc_finish(own, statement, err);
    mr_odbc_set_active(own, NULL);
    mr_odbc.SQLFreeHandle(SQL_HANDLE_STMT, statement);
    return status;
}

static mr_status transact(mr_sql *connection, mr_sql_transaction_step step, mr_error *err)
{
    const mr_odbc_connection *own = connection->handle;
    if (step != MR_SQL_BEGIN)
        MR_TRY(mr_odbc_check(own, NULL,
                             mr_odbc.SQLEndTran(SQL_HANDLE_DBC, own->server,
                                                step == MR_SQL_COMMIT ? SQL_COMMIT : SQL_ROLLBACK),
                             err));
    SQLPOINTER mode = attribute(step == MR_SQL_BEGIN ? SQL_AUTOCOMMIT_OFF : SQL_AUTOCOMMIT_ON);
    return mr_odbc_check(own, NULL,
                         mr_odbc.SQLSetConnectAttr(own->server, SQL_ATTR_AUTOCOMMIT, mode, 0), err);
}

/* Names hold versions, so the last in order is the newest. NULL when none is installed. */
static char *find_driver(SQLHENV environment, const char *part)
{
    char *found = NULL;
    char name[256];
    char ignored[4096];
    while (SQL_SUCCEEDED(mr_odbc.SQLDrivers(environment, SQL_FETCH_NEXT, (SQLCHAR *)name,
                                            sizeof name, &(SQLSMALLINT){0}, (SQLCHAR *)ignored,
                                            sizeof ignored, &(SQLSMALLINT){0}))) {
        if (strcasestr(name, part) && (!found || strverscmp(name, found) > 0)) {
            g_free(found);
            found = g_strdup(name);
        }
    }
    return found;
}

static mr_status dial(mr_odbc_connection *own, const mr_sql_database *database, mr_error *err)
{
    const mr_odbc_details *details = database->details;
    g_autofree char *driver =
        details->driver_name ? find_driver(own->environment, details->driver_name) : NULL;
    if (details->driver_name && !driver)
        return mr_fail(err, MR_ERR_FATAL,
                       "no ODBC driver with '%s' in its name is installed (see odbcinst.ini)",
                       details->driver_name);
    g_autofree char *attributes =
        driver ? g_strdup_printf("Driver={%s};%s", driver, details->attributes)
               : g_strdup(details->attributes);
    mr_odbc.SQLSetConnectAttr(own->server, SQL_ATTR_LOGIN_TIMEOUT,
                              attribute((uintptr_t)MAX(database->connect_timeout, 0) / 1000), 0);
    return mr_odbc_check(own, NULL,
                         mr_odbc.SQLDriverConnect(own->server, NULL, (SQLCHAR *)attributes, SQL_NTS,
                                                  NULL, 0, NULL, SQL_DRIVER_NOPROMPT),
                         err);
}

static bool has_wide_text(SQLHDBC server)
{
    SQLHSTMT types;
    if (!SQL_SUCCEEDED(mr_odbc.SQLAllocHandle(SQL_HANDLE_STMT, server, &types)))
        return false;
    bool has = SQL_SUCCEEDED(mr_odbc.SQLGetTypeInfo(types, SQL_WVARCHAR)) &&
               SQL_SUCCEEDED(mr_odbc.SQLFetch(types));
    mr_odbc.SQLFreeHandle(SQL_HANDLE_STMT, types);
    return has;
}

static mr_status open_connection(mr_sql *connection, mr_error *err)
{
    static mr_library library = {"libodbc.so.2", "ODBC needs unixODBC (the package libodbc2)",
                                 MR_ODBC_FUNCTIONS(MR_LIBRARY_NAME), &mr_odbc};
    MR_TRY(mr_library_load(&library, err));
    mr_odbc_connection *own = connection->handle = g_new(mr_odbc_connection, 1);
    *own = (mr_odbc_connection){.lock = PTHREAD_MUTEX_INITIALIZER};
    mr_odbc.SQLAllocHandle(SQL_HANDLE_ENV, NULL, &own->environment);
    mr_odbc.SQLSetEnvAttr(own->environment, SQL_ATTR_ODBC_VERSION, attribute(SQL_OV_ODBC3), 0);
    mr_odbc.SQLAllocHandle(SQL_HANDLE_DBC, own->environment, &own->server);
    MR_TRY(dial(own, connection->database, err));
    own->is_connected = true;
    own->is_wide = has_wide_text(own->server);
    char quote[8] = "";
    mr_odbc.SQLGetInfo(own->server, SQL_IDENTIFIER_QUOTE_CHAR, quote, sizeof quote, NULL);
    if (*quote > ' ')
        connection->quote = *quote;
    return MR_OK;
}

static void close_connection(mr_sql *connection)
{
    mr_odbc_connection *own = connection->handle;
    if (!own)
        return;
    if (own->is_connected) {
        mr_odbc.SQLEndTran(SQL_HANDLE_DBC, own->server, SQL_ROLLBACK);
        mr_odbc.SQLDisconnect(own->server);
    }
    mr_odbc.SQLFreeHandle(SQL_HANDLE_DBC, own->server);
    mr_odbc.SQLFreeHandle(SQL_HANDLE_ENV, own->environment);
    g_free(own);
}

const mr_sql_driver mr_sql_odbc = {
    .dialect = MR_SQL_ODBC,
    .open = open_connection,
    .close = close_connection,
    .cancel = cancel,
    .run = run,
    .transact = transact,
    .prepare = mr_odbc_prepare,
    .finalize = mr_odbc_finalize,
    .execute = mr_odbc_execute,
    .next = mr_odbc_next,
};
