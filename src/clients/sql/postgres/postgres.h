/* What the files of the PostgreSQL driver share. */
#ifndef MR_CLIENTS_SQL_POSTGRES_H
#define MR_CLIENTS_SQL_POSTGRES_H

#include <libpq-fe.h>

#include "base/library.h"
#include "clients/sql/driver.h"

#define MR_PQ_FUNCTIONS(X)                                                                         \
    X(PQconnectdbParams)                                                                           \
    X(PQstatus)                                                                                    \
    X(PQtransactionStatus)                                                                         \
    X(PQerrorMessage)                                                                              \
    X(PQsocket)                                                                                    \
    X(PQfinish)                                                                                    \
    X(PQsetNoticeProcessor)                                                                        \
    X(PQgetCancel)                                                                                 \
    X(PQcancel)                                                                                    \
    X(PQfreeCancel)                                                                                \
    X(PQexec)                                                                                      \
    X(PQexecParams)                                                                                \
    X(PQprepare)                                                                                   \
    X(PQdescribePrepared)                                                                          \
    X(PQsendQuery)                                                                                 \
    X(PQsendQueryParams)                                                                           \
    X(PQsendQueryPrepared)                                                                         \
    X(PQsetSingleRowMode)                                                                          \
    X(PQenterPipelineMode)                                                                         \
    X(PQexitPipelineMode)                                                                          \
    X(PQpipelineSync)                                                                              \
    X(PQgetResult)                                                                                 \
    X(PQgetCopyData)                                                                               \
    X(PQputCopyEnd)                                                                                \
    X(PQresultStatus)                                                                              \
    X(PQresultErrorField)                                                                          \
    X(PQcmdTuples)                                                                                 \
    X(PQntuples)                                                                                   \
    X(PQnfields)                                                                                   \
    X(PQfname)                                                                                     \
    X(PQftype)                                                                                     \
    X(PQfmod)                                                                                      \
    X(PQgetvalue)                                                                                  \
    X(PQgetlength)                                                                                 \
    X(PQgetisnull)                                                                                 \
    X(PQclear)                                                                                     \
    X(PQfreemem)

typedef struct {
    MR_PQ_FUNCTIONS(MR_LIBRARY_MEMBER)
} mr_libpq;

/* Usable once a connection is open. */
extern mr_libpq mr_pq;

enum {
    MR_PG_MOST_SETTINGS = 24
};

typedef struct {
    const char *keywords[MR_PG_MOST_SETTINGS]; /* libpq's; they end with NULL. */
    const char *values[MR_PG_MOST_SETTINGS];
    size_t count;
    const char *search_path;
    bool is_read_only;
    bool leaves_text_untyped;
    bool names_statements;
} mr_pg_details;

typedef struct {
    PGconn *server;
    PGcancel *canceller;
    size_t in_flight; /* Executions in the pipeline. */
} mr_pg_connection;

static inline PGconn *mr_pg_server(const mr_sql *connection)
{
    return ((mr_pg_connection *)connection->handle)->server;
}

bool mr_pg_has_state(const PGresult *result, const char *state);
/* Fails if the result, which may be NULL, is an error. */
mr_status mr_pg_check(const mr_sql *connection, const PGresult *result, mr_error *err);
/* The same, and frees the result. */
mr_status mr_pg_consume(const mr_sql *connection, PGresult *result, mr_error *err);

mr_status mr_pg_prepare(mr_sql_statement *statement, const char *sql, mr_error *err);
void mr_pg_finalize(mr_sql_statement *statement);
void mr_pg_send(mr_sql_statement *statement, const mr_str *values);
mr_status mr_pg_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err);
mr_status mr_pg_next(mr_sql_statement *statement, mr_str *row, mr_error *err);

Oid mr_pg_parameter_type(mr_sql_type type);
mr_status mr_pg_describe(mr_sql_statement *statement, const PGresult *description, mr_error *err);

/* Turns `?` into $1, $2... if `has_markers`, and `??` into `?`, and leaves out a final `;`. */
const char *mr_pg_number_markers(mr_arena *arena, const char *sql, bool has_markers, size_t *count);

#endif
