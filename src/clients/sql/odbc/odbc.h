/* What the files of the ODBC driver share. */
#ifndef MR_CLIENTS_SQL_ODBC_H
#define MR_CLIENTS_SQL_ODBC_H

#include <pthread.h>
#include <sqlext.h>

#include "base/library.h"
#include "clients/sql/driver.h"

#define MR_ODBC_FUNCTIONS(X)                                                                       \
    X(SQLAllocHandle)                                                                              \
    X(SQLFreeHandle)                                                                               \
    X(SQLSetEnvAttr)                                                                               \
    X(SQLDrivers)                                                                                  \
    X(SQLSetConnectAttr)                                                                           \
    X(SQLGetConnectAttr)                                                                           \
    X(SQLDriverConnect)                                                                            \
    X(SQLDisconnect)                                                                               \
    X(SQLGetInfo)                                                                                  \
    X(SQLGetTypeInfo)                                                                              \
    X(SQLGetDiagRec)                                                                               \
    X(SQLEndTran)                                                                                  \
    X(SQLCancel)                                                                                   \
    X(SQLPrepare)                                                                                  \
    X(SQLPrepareW)                                                                                 \
    X(SQLExecDirect)                                                                               \
    X(SQLExecDirectW)                                                                              \
    X(SQLNumParams)                                                                                \
    X(SQLBindParameter)                                                                            \
    X(SQLExecute)                                                                                  \
    X(SQLNumResultCols)                                                                            \
    X(SQLDescribeCol)                                                                              \
    X(SQLDescribeColW)                                                                             \
    X(SQLRowCount)                                                                                 \
    X(SQLFetch)                                                                                    \
    X(SQLGetData)                                                                                  \
    X(SQLMoreResults)                                                                              \
    X(SQLFreeStmt)

typedef struct {
    MR_ODBC_FUNCTIONS(MR_LIBRARY_MEMBER)
} mr_libodbc;

/* Usable once a connection is open. */
extern mr_libodbc mr_odbc;

typedef struct {
    const char *attributes;  /* A connection string. */
    const char *driver_name; /* If that names no driver: part of the name of one to use. */
} mr_odbc_details;

typedef struct {
    SQLHENV environment;
    SQLHDBC server;
    bool is_connected;
    bool is_wide; /* The driver speaks UTF-16. */
    pthread_mutex_t lock;
    SQLHSTMT active; /* Under the lock: what to cancel. */
} mr_odbc_connection;

void mr_odbc_set_active(mr_odbc_connection *connection, SQLHSTMT statement);
/* Fails unless `code` is a success, or SQL_NO_DATA. `statement` is NULL for the connection. */
mr_status mr_odbc_check(const mr_odbc_connection *connection, SQLHSTMT statement, SQLRETURN code,
                        mr_error *err);
/* Prepares the SQL, or runs it. */
mr_status mr_odbc_submit(const mr_odbc_connection *connection, SQLHSTMT statement, const char *sql,
                         bool runs, mr_error *err);
/* Passes over any results that are left, in which errors can hide. */
mr_status mr_odbc_finish(const mr_odbc_connection *connection, SQLHSTMT statement, mr_error *err);

mr_status mr_odbc_prepare(mr_sql_statement *statement, const char *sql, mr_error *err);
void mr_odbc_finalize(mr_sql_statement *statement);
mr_status mr_odbc_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err);
mr_status mr_odbc_next(mr_sql_statement *statement, mr_str *row, mr_error *err);

#endif
