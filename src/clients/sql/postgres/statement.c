/*
 * Statements on PostgreSQL. Executions go down a pipeline, each in a transaction of its own, and
 * rows come back one at a time. A query with no values goes by COPY, which costs far less a row.
 */
#include "clients/sql/postgres/postgres.h"

typedef struct {
    const char *sql;
    const char *name; /* Empty if the server does not keep it. */
    Oid *types;
    const char *copy; /* The query as a COPY, while that may work. */
    bool is_copying;
    char *line;       /* COPY's current row. */
    PGresult *result; /* Not yet given out. */
    bool has_ended;
    /* For one execution's values. */
    mr_arena *scratch;
    int *lengths;
    int *formats;
    const char **values;
} pg_statement;

static mr_pg_connection *connection_of(const mr_sql_statement *statement)
{
    return statement->connection->handle;
}

static bool is_outside_transaction(PGconn *server)
{
    return mr_pq.PQtransactionStatus(server) == PQTRANS_IDLE;
}

static PGresult *try_prepare(mr_sql_statement *statement, bool leaves_text_untyped)
{
    pg_statement *own = statement->handle;
    for (size_t i = 0; i < statement->type_count; i++) {
        mr_sql_type type = statement->types[i];
        own->types[i] = type == MR_SQL_TEXT && leaves_text_untyped ? 0 : mr_pg_parameter_type(type);
    }
    return mr_pq.PQprepare(connection_of(statement)->server, own->name, own->sql,
                           (int)statement->type_count, own->types);
}

static mr_status prepare_on_server(mr_sql_statement *statement, mr_error *err)
{
    const mr_pg_details *details = statement->connection->database->details;
    PGresult *result = try_prepare(statement, details->leaves_text_untyped);
    /* Text that is compared with a UUID or an enum has to take that type. */
    bool is_mismatch = mr_pg_has_state(result, "42883") || mr_pg_has_state(result, "42804");
    if (is_mismatch && is_outside_transaction(connection_of(statement)->server)) {
        mr_pq.PQclear(result);
        result = try_prepare(statement, true);
    }
    return mr_pg_consume(statement->connection, result, err);
}

mr_status mr_pg_prepare(mr_sql_statement *statement, const char *sql, mr_error *err)
{
    mr_sql *connection = statement->connection;
    const mr_pg_details *details = connection->database->details;
    mr_arena *arena = statement->arena;
    size_t count = statement->type_count;
    size_t markers;
    pg_statement *own = statement->handle = mr_arena_alloc(arena, sizeof *own);
    *own = (pg_statement){
        .sql = mr_pg_number_markers(arena, sql, count > 0, &markers),
        .name = details->names_statements && count
                    ? mr_arena_printf(arena, "millrace_%u", connection->statements->len).ptr
                    : "",
        .types = mr_arena_alloc(arena, count * sizeof(Oid)),
        .scratch = mr_arena_new(),
        .lengths = mr_arena_alloc(arena, count * sizeof(int)),
        .formats = mr_arena_alloc(arena, count * sizeof(int)),
        .values = mr_arena_alloc(arena, count * sizeof(char *)),
    };
    MR_TRY(mr_sql_check_markers(statement, markers, err));
    MR_TRY(prepare_on_server(statement, err));

    PGresult *description = mr_pq.PQdescribePrepared(mr_pg_server(connection), own->name);
    mr_status status = mr_pg_check(connection, description, err);
    if (status == MR_OK)
        status = mr_pg_describe(statement, description, err);
    mr_pq.PQclear(description);
    if (!count && statement->column_count)
        own->copy = mr_arena_printf(arena, "COPY (%s\n) TO STDOUT", own->sql).ptr;
    return status;
}

void mr_pg_finalize(mr_sql_statement *statement)
{
    pg_statement *own = statement->handle;
    mr_pq.PQfreemem(own->line);
    mr_pq.PQclear(own->result);
    mr_arena_free(own->scratch);
}

/* Sending */

/* libpq would end the text there, and the rest would be lost. */
static bool has_nul(const mr_sql_statement *statement, const mr_str *values)
{
    for (size_t i = 0; i < statement->type_count; i++) {
        if (statement->types[i] != MR_SQL_BYTES && values[i].ptr &&
            memchr(values[i].ptr, '\0', values[i].len))
            return true;
    }
    return false;
}

static void put_in_pipeline(mr_sql_statement *statement, const mr_str *values)
{
    pg_statement *own = statement->handle;
    mr_pg_connection *connection = connection_of(statement);
    int count = (int)statement->type_count;
    for (int i = 0; i < count; i++) {
        own->values[i] = values[i].ptr ? mr_arena_copy(own->scratch, values[i]).ptr : NULL;
        own->lengths[i] = (int)values[i].len;
        own->formats[i] = statement->types[i] == MR_SQL_BYTES;
    }
    if (!connection->in_flight++)
        mr_pq.PQenterPipelineMode(connection->server);
    int is_sent = *own->name
                      ? mr_pq.PQsendQueryPrepared(connection->server, own->name, count, own->values,
                                                  own->lengths, own->formats, 0)
                      : mr_pq.PQsendQueryParams(connection->server, own->sql, count, own->types,
                                                own->values, own->lengths, own->formats, 0);
    /* Results would no longer line up with executions. */
    if (!is_sent || !mr_pq.PQpipelineSync(connection->server))
        statement->connection->is_lost = true;
    mr_arena_reset(own->scratch);
}

void mr_pg_send(mr_sql_statement *statement, const mr_str *values)
{
    if (statement->type_count && !has_nul(statement, values))
        put_in_pipeline(statement, values);
}

/* Receiving */

/* Takes an execution's last result, and reads on to where the next execution starts. */
static mr_status finish(mr_sql_statement *statement, PGresult *last, mr_error *err)
{
    pg_statement *own = statement->handle;
    mr_pg_connection *connection = connection_of(statement);
    own->has_ended = true;
    if (last)
        statement->changes = g_ascii_strtoull(mr_pq.PQcmdTuples(last), NULL, 10);
    mr_status status = mr_pg_consume(statement->connection, last, err);
    if (status == MR_ERR_SERVICE)
        return status;
    PGresult *result;
    while ((result = mr_pq.PQgetResult(connection->server))) {
        if (mr_pg_consume(statement->connection, result, err) != MR_OK)
            status = err->status;
        if (status == MR_ERR_SERVICE)
            return status;
    }
    if (own->is_copying)
        return status;
    /* The commit can fail too; its error, and a NULL, then come before the mark. */
    while (mr_pq.PQresultStatus(result = mr_pq.PQgetResult(connection->server)) !=
           PGRES_PIPELINE_SYNC) {
        if ((status = mr_pg_consume(statement->connection, result, err)) != MR_ERR_DOCUMENT)
            return mr_pg_check(statement->connection, NULL, err);
        mr_pq.PQclear(mr_pq.PQgetResult(connection->server));
    }
    mr_pq.PQclear(result);
    if (!--connection->in_flight)
        mr_pq.PQexitPipelineMode(connection->server);
    return status;
}

/* Leaves `is_copying` unset for a query, or a server, that COPY does not suit. */
static mr_status start_copy(mr_sql_statement *statement, mr_error *err)
{
    pg_statement *own = statement->handle;
    PGresult *result = mr_pq.PQexec(connection_of(statement)->server, own->copy);
    if (mr_pg_has_state(result, "42601") || mr_pg_has_state(result, "0A000")) {
        own->copy = NULL;
        mr_pq.PQclear(result);
        return MR_OK;
    }
    own->is_copying = mr_pq.PQresultStatus(result) == PGRES_COPY_OUT;
    bool has_changed =
        own->is_copying && (size_t)mr_pq.PQnfields(result) != statement->column_count;
    MR_TRY(mr_pg_consume(statement->connection, result, err));
    return has_changed ? mr_fail(err, MR_ERR_FATAL, "the query's columns have changed") : MR_OK;
}

mr_status mr_pg_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err)
{
    pg_statement *own = statement->handle;
    PGconn *server = connection_of(statement)->server;
    own->is_copying = own->has_ended = false;
    if (has_nul(statement, values))
        return mr_fail(err, MR_ERR_DOCUMENT, "PostgreSQL cannot take text that holds U+0000");
    /* Within a transaction, a COPY that is refused would abort it. */
    if (own->copy && is_outside_transaction(server))
        MR_TRY(start_copy(statement, err));
    if (own->is_copying)
        return MR_OK;
    if (!statement->type_count)
        put_in_pipeline(statement, values);

    mr_pq.PQsetSingleRowMode(server);
    PGresult *result = mr_pq.PQgetResult(server);
    ExecStatusType kind = mr_pq.PQresultStatus(result);
    bool is_row = kind == PGRES_SINGLE_TUPLE;
    if (kind == PGRES_COPY_IN || kind == PGRES_COPY_OUT ||
        (is_row && (!statement->column_count ||
                    (size_t)mr_pq.PQnfields(result) != statement->column_count))) {
        mr_pq.PQclear(result);
        return mr_fail(err, MR_ERR_FATAL,
                       "the result does not have the columns that were expected");
    }
    if (kind == PGRES_TUPLES_OK && mr_pq.PQntuples(result) && statement->column_count) {
        mr_pq.PQclear(result);
        return mr_fail(err, MR_ERR_FATAL, "this version of libpq cannot stream rows in a pipeline");
    }
    if (!is_row)
        return finish(statement, result, err);
    own->result = result;
    return MR_OK;
}

static mr_status next_line(mr_sql_statement *statement, mr_str *row, mr_error *err)
{
    pg_statement *own = statement->handle;
    PGconn *server = connection_of(statement)->server;
    mr_pq.PQfreemem(g_steal_pointer(&own->line));
    int length = mr_pq.PQgetCopyData(server, &own->line, false);
    if (length <= 0)
        return finish(statement, length == -1 ? mr_pq.PQgetResult(server) : NULL, err);
    *row = (mr_str){own->line, (size_t)length - 1};
    return MR_OK;
}

mr_status mr_pg_next(mr_sql_statement *statement, mr_str *row, mr_error *err)
{
    pg_statement *own = statement->handle;
    if (own->has_ended)
        return MR_OK;
    if (own->is_copying)
        return next_line(statement, row, err);
    PGresult *result = own->result ? g_steal_pointer(&own->result)
                                   : mr_pq.PQgetResult(connection_of(statement)->server);
    if (mr_pq.PQresultStatus(result) != PGRES_SINGLE_TUPLE)
        return finish(statement, result, err);
    for (int i = 0; i < (int)statement->column_count; i++) {
        mr_sql_cell cell = {.type = statement->columns[i].type};
        if (!mr_pq.PQgetisnull(result, 0, i))
            cell.text =
                (mr_str){mr_pq.PQgetvalue(result, 0, i), (size_t)mr_pq.PQgetlength(result, 0, i)};
        mr_sql_put_cell(statement, (size_t)i, cell);
    }
    mr_pq.PQclear(result);
    *row = mr_sql_built_row(statement);
    return MR_OK;
}
