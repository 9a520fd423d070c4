/* Connections to PostgreSQL, through libpq. */
#include "clients/sql/postgres/postgres.h"

mr_libpq mr_pq;

static const char *field(const PGresult *result, int code)
{
    const char *text = result ? mr_pq.PQresultErrorField(result, code) : NULL;
    return text ? text : "";
}

bool mr_pg_has_state(const PGresult *result, const char *state)
{
    return g_str_has_prefix(field(result, PG_DIAG_SQLSTATE), state);
}

mr_status mr_pg_check(const mr_sql *connection, const PGresult *result, mr_error *err)
{
    if (result && mr_pq.PQresultStatus(result) != PGRES_FATAL_ERROR)
        return MR_OK;
    PGconn *server = mr_pg_server(connection);
    if (!*field(result, PG_DIAG_SQLSTATE))
        return mr_sql_fail(err, MR_ERR_SERVICE, mr_pq.PQerrorMessage(server));
    /* The server's last words come before libpq finds the connection closed. */
    bool is_lost = mr_pq.PQstatus(server) != CONNECTION_OK || mr_pg_has_state(result, "57P") ||
                   strcmp(field(result, PG_DIAG_SEVERITY_NONLOCALIZED), "FATAL") == 0;
    const char *hint = field(result, PG_DIAG_MESSAGE_HINT);
    g_autofree char *words =
        g_strconcat(field(result, PG_DIAG_MESSAGE_PRIMARY), *hint ? ". " : "", hint, NULL);
    return mr_sql_fail(err, is_lost ? MR_ERR_SERVICE : MR_ERR_DOCUMENT, words);
}

mr_status mr_pg_consume(const mr_sql *connection, PGresult *result, mr_error *err)
{
    mr_status status = mr_pg_check(connection, result, err);
    mr_pq.PQclear(result);
    return status;
}

static void log_notice(void *connection, const char *notice)
{
    mr_log(MR_LOG_DEBUG, "SQL", "%.*s", (int)strcspn(notice, "\n"), notice);
}

/* As with JDBC, the session has this process's zone; a file's path would mean nothing to it. */
static char *session_zone(void)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    const char *name = g_time_zone_get_identifier(zone);
    return g_ascii_isalpha(*name) ? g_strdup(name) : NULL;
}

/* By a query, since poolers refuse settings that come with the connection. */
static mr_status set_up_session(mr_sql *connection, mr_error *err)
{
    const mr_pg_details *details = connection->database->details;
    g_autofree char *zone = session_zone();
    const char *values[] = {zone, details->search_path, details->is_read_only ? "on" : NULL};
    PGresult *result = mr_pq.PQexecParams(
        mr_pg_server(connection),
        "SELECT pg_catalog.set_config(name, value, false) FROM (VALUES ('DateStyle', 'ISO'), "
        "('extra_float_digits', '3'), ('bytea_output', 'hex'), ('TimeZone', $1), "
        "('search_path', $2), ('default_transaction_read_only', $3)) AS wanted (name, value) "
        "WHERE value IS NOT NULL",
        MR_COUNT(values), NULL, values, NULL, NULL, 0);
    return mr_pg_consume(connection, result, err);
}

static mr_status open_connection(mr_sql *connection, mr_error *err)
{
    static mr_library library = {"libpq.so.5", "PostgreSQL needs libpq (the package libpq5)",
                                 MR_PQ_FUNCTIONS(MR_LIBRARY_NAME), &mr_pq};
    MR_TRY(mr_library_load(&library, err));
    const mr_pg_details *details = connection->database->details;
    mr_pg_connection *own = connection->handle = g_new0(mr_pg_connection, 1);
    own->server = mr_pq.PQconnectdbParams(details->keywords, details->values, false);
    if (mr_pq.PQstatus(own->server) != CONNECTION_OK) {
        /* libpq gives no code for these. One that is not recognised only costs a retry. */
        const char *words = mr_pq.PQerrorMessage(own->server);
        bool is_final = strstr(words, "authentication failed") || strstr(words, "does not exist") ||
                        strstr(words, "no password") || strstr(words, "certificate");
        return mr_sql_fail(err, is_final ? MR_ERR_FATAL : MR_ERR_SERVICE, words);
    }
    own->canceller = mr_pq.PQgetCancel(own->server);
    mr_pq.PQsetNoticeProcessor(own->server, log_notice, NULL);
    mr_sql_adopt_socket(connection, mr_pq.PQsocket(own->server));
    return set_up_session(connection, err);
}

static void close_connection(mr_sql *connection)
{
    mr_pg_connection *own = connection->handle;
    if (!own)
        return;
    mr_pq.PQfreeCancel(own->canceller);
    mr_pq.PQfinish(own->server);
    g_free(own);
}

static void cancel(mr_sql *connection)
{
    char ignored[256];
    /* A server that has fallen silent would not answer this either. */
    if (!connection->is_timed_out)
        mr_pq.PQcancel(((mr_pg_connection *)connection->handle)->canceller, ignored,
                       sizeof ignored);
}

static void pass_over_copy(PGconn *server, const PGresult *result)
{
    if (mr_pq.PQresultStatus(result) == PGRES_COPY_IN)
        mr_pq.PQputCopyEnd(server, "there is no input to copy");
    if (mr_pq.PQresultStatus(result) == PGRES_COPY_OUT) {
        for (char *line; mr_pq.PQgetCopyData(server, &line, false) > 0;)
            mr_pq.PQfreemem(line);
    }
}

static mr_status run(mr_sql *connection, const char *script, mr_error *err)
{
    PGconn *server = mr_pg_server(connection);
    if (!mr_pq.PQsendQuery(server, script))
        return mr_pg_check(connection, NULL, err);
    mr_pq.PQsetSingleRowMode(server);
    mr_status status = MR_OK;
    for (PGresult *result; (result = mr_pq.PQgetResult(server)); mr_pq.PQclear(result)) {
        pass_over_copy(server, result);
        if (status == MR_OK)
            status = mr_pg_check(connection, result, err);
    }
    return status;
}

static mr_status transact(mr_sql *connection, mr_sql_transaction_step step, mr_error *err)
{
    /* The server would answer COMMIT by rolling back, and call that a success. */
    bool is_doomed = mr_pq.PQtransactionStatus(mr_pg_server(connection)) == PQTRANS_INERROR;
    MR_TRY(run(connection, mr_sql_transaction_statements[step], err));
    if (step == MR_SQL_COMMIT && is_doomed)
        return mr_fail(err, MR_ERR_DOCUMENT, "the transaction was rolled back after an error");
    return MR_OK;
}

const mr_sql_driver mr_sql_postgres = {
    .dialect = MR_SQL_POSTGRESQL,
    .open = open_connection,
    .close = close_connection,
    .cancel = cancel,
    .run = run,
    .transact = transact,
    .prepare = mr_pg_prepare,
    .finalize = mr_pg_finalize,
    .send = mr_pg_send,
    .execute = mr_pg_execute,
    .next = mr_pg_next,
};
