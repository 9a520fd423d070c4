/* What the SQL layer shares with its drivers. */
#ifndef MR_CLIENTS_SQL_DRIVER_H
#define MR_CLIENTS_SQL_DRIVER_H

#include <glib.h>
#include <inttypes.h>

#include "base/time_zone.h"
#include "millrace/sql.h"

typedef enum {
    MR_SQL_BEGIN,
    MR_SQL_COMMIT,
    MR_SQL_ROLLBACK,
} mr_sql_transaction_step;

extern const char *const mr_sql_transaction_statements[];

/* Calls may block: another thread ends them, by `cancel` and by shutting the socket down. */
typedef struct {
    mr_sql_dialect dialect;
    /* `close` follows whether or not `open` succeeded, and `finalize` likewise follows `prepare`.
     */
    mr_status (*open)(mr_sql *connection, mr_error *err);
    void (*close)(mr_sql *connection);
    void (*cancel)(mr_sql *connection);
    mr_status (*run)(mr_sql *connection, const char *script, mr_error *err);
    /* Optional, where the standard statements will not do. */
    mr_status (*transact)(mr_sql *connection, mr_sql_transaction_step step, mr_error *err);
    mr_status (*prepare)(mr_sql_statement *statement, const char *sql, mr_error *err);
    void (*finalize)(mr_sql_statement *statement);
    /* Optional: goes ahead of `execute`, which is given the same values and reports any error. */
    void (*send)(mr_sql_statement *statement, const mr_str *values);
    mr_status (*execute)(mr_sql_statement *statement, const mr_str *values, mr_error *err);
    /* Only for a statement with columns. It leaves `*row` absent after the last. */
    mr_status (*next)(mr_sql_statement *statement, mr_str *row, mr_error *err);
} mr_sql_driver;

extern const mr_sql_driver mr_sql_mariadb, mr_sql_odbc, mr_sql_postgres, mr_sql_sqlite;

struct mr_sql_database {
    const mr_sql_driver *driver;
    const void *details; /* The driver's. */
    const char *name;
    mr_sql_settings settings; /* With any user and password from the URL. */
    const char *key_password;
    int64_t connect_timeout; /* Milliseconds. */
    int64_t silence_timeout; /* Milliseconds, or 0. */
    mr_zones *zones;
    mr_zone zone; /* Of dates and times that name none. */
};

/* Each reads what follows "jdbc:<kind>:" and fills in the database, or fails with MR_ERR_CONFIG. */
typedef mr_status mr_sql_url_reader(mr_sql_database *database, mr_setup *setup, const char *key,
                                    const char *rest, mr_error *err);
mr_sql_url_reader mr_sql_read_mariadb_url, mr_sql_read_mysql_url, mr_sql_read_odbc_url,
    mr_sql_read_oracle_url, mr_sql_read_postgres_url, mr_sql_read_sql_server_url,
    mr_sql_read_sqlite_url;

typedef struct mr_sql_watch mr_sql_watch;

struct mr_sql {
    const mr_sql_database *database;
    mr_cancel *cancel;
    void *handle; /* The driver's. */
    int socket;   /* Our own descriptor of it, or -1. */
    char quote;
    GPtrArray *statements;
    bool is_lost;
    mr_sql_watch *watch;
    _Atomic size_t unfinished; /* Executions that were sent and not read to their end. */
    _Atomic uint64_t calls;    /* Odd while a call is in the driver. */
    _Atomic bool is_timed_out;
};

struct mr_sql_statement {
    mr_sql *connection;
    void *handle; /* The driver's. */
    mr_arena *arena;
    const mr_sql_type *types;
    size_t type_count;
    mr_sql_column *columns;
    size_t column_count;
    uint64_t changes;
    mr_buf row;
    GPtrArray *sent; /* The values of executions, of which `received` are past. */
    size_t received;
    bool has_rows;
};

/* One attempt. */
mr_status mr_sql_open(const mr_sql_database *database, mr_cancel *cancel, mr_sql **connection,
                      mr_error *err);
/* From `open`: lets other threads end the connection, and the kernel notice a dead peer. */
void mr_sql_adopt_socket(mr_sql *connection, int socket);
/* These go around every call of a driver. The second gives the status to report. */
mr_status mr_sql_enter(mr_sql *connection, mr_error *err);
mr_status mr_sql_leave(mr_sql *connection, mr_status status, mr_error *err);
mr_status mr_sql_check_free(const mr_sql *connection, mr_error *err);
void mr_sql_statement_free(void *statement);

/* Starts a thread that interrupts the connection when it is cancelled or falls silent. */
mr_status mr_sql_watch_start(mr_sql *connection, mr_error *err);
void mr_sql_watch_stop(mr_sql *connection);
void mr_sql_interrupt(mr_sql *connection);

/* Fails with a server's words, on one line. */
mr_status mr_sql_fail(mr_error *err, mr_status status, const char *words);
mr_status mr_sql_check_markers(const mr_sql_statement *statement, size_t markers, mr_error *err);
/* From `prepare` or `execute`: makes room for columns, and then fills one in. */
void mr_sql_set_column_count(mr_sql_statement *statement, size_t count);
void mr_sql_set_column(mr_sql_statement *statement, size_t index, mr_str label, mr_sql_type type);

/* Building the statement's row: the cells in order, from 0, and then the row itself. */
void mr_sql_put_cell(mr_sql_statement *statement, size_t index, mr_sql_cell cell);
mr_str mr_sql_built_row(const mr_sql_statement *statement);

/* "UTC", "+02:00" or a region. */
bool mr_sql_find_zone(mr_zones *zones, const char *name, mr_zone *zone);
/* Reads a date, with or without a time and an offset, as milliseconds since 1970. */
bool mr_sql_read_instant(mr_str text, mr_zone zone, int64_t *milliseconds);

#endif
