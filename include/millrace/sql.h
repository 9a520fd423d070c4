/*
 * SQL databases, chosen by JDBC URL: SQLite, PostgreSQL, MariaDB and MySQL, and the rest by ODBC.
 *
 * A call fails with MR_ERR_DOCUMENT when a statement is at fault and the connection is still good,
 * MR_ERR_SERVICE when the connection is lost or refused, MR_ERR_STOPPED when it was cancelled, and
 * otherwise MR_ERR_FATAL. No message holds a credential.
 */
#ifndef MILLRACE_SQL_H
#define MILLRACE_SQL_H

#include "millrace/options.h"

/* What mr_sql_options binds. */
typedef struct {
    mr_str driver;
    mr_str url;
    mr_str user;
    mr_str password;
    int64_t retries;
    int64_t retry_pause;
    bool may_create; /* Has no option: a missing SQLite file is made, not refused. */
} mr_sql_settings;

/* For an MR_OPT_GROUP row. */
MR_API extern const mr_option mr_sql_options[];

typedef struct mr_sql_database mr_sql_database;

typedef enum {
    MR_SQL_SQLITE,
    MR_SQL_POSTGRESQL,
    MR_SQL_MYSQL,
    MR_SQL_ODBC,
} mr_sql_dialect;

/* From `prepare`: checks the URL, which is the value of `key`, and connects to nothing. The result
   lasts as long as the job, and threads may share it; it is NULL if an error was reported. */
MR_API const mr_sql_database *mr_setup_sql(mr_setup *setup, const char *key,
                                           const mr_sql_settings *settings);
/* For messages: "PostgreSQL at host:5432/shop". */
MR_API const char *mr_sql_name(const mr_sql_database *database);
/* The file of a SQLite database; otherwise NULL. */
MR_API const char *mr_sql_local_path(const mr_sql_database *database);
MR_API mr_sql_dialect mr_sql_dialect_of(const mr_sql_database *database);
/* Whether statements that are sent ahead share a round trip. */
MR_API bool mr_sql_pipelines(const mr_sql_database *database);

/* Connections. One thread at a time may use one, and its statements. */

typedef struct mr_sql mr_sql;

/* Retries as the settings say. `cancel` ends this call, and any later one on the connection. */
MR_API mr_status mr_sql_connect(const mr_sql_database *database, mr_cancel *cancel,
                                mr_sql **connection, mr_error *err);
/* Frees its statements, abandons unread rows and rolls back. Takes NULL too. */
MR_API void mr_sql_close(mr_sql *connection);
/* Runs statements that have no markers, and discards their rows. */
MR_API mr_status mr_sql_run(mr_sql *connection, const char *script, mr_error *err);
/* Outside a transaction, each statement commits by itself. */
MR_API mr_status mr_sql_begin(mr_sql *connection, mr_error *err);
MR_API mr_status mr_sql_commit(mr_sql *connection, mr_error *err);
MR_API mr_status mr_sql_rollback(mr_sql *connection, mr_error *err);
/* Any text as one identifier. */
MR_API const char *mr_sql_quote_name(const mr_sql *connection, mr_arena *arena, mr_str name);

/* Values travel as text, in both directions. */

typedef enum {
    MR_SQL_TEXT, /* And every type that is not listed. */
    MR_SQL_INT32,
    MR_SQL_INTEGER,
    MR_SQL_DECIMAL,
    MR_SQL_DOUBLE,
    MR_SQL_BOOLEAN,   /* Bound as "1" or "0". */
    MR_SQL_DATE,      /* 2021-02-03 */
    MR_SQL_TIMESTAMP, /* 2021-02-03 04:05:06.789, which may end with an offset. */
    MR_SQL_BYTES,
    /* These are for columns only. */
    MR_SQL_FLOAT,
    MR_SQL_JSON,
    MR_SQL_MONEY,
    MR_SQL_HEX_BYTES,
    MR_SQL_EPOCH_MILLISECONDS,
} mr_sql_type;

typedef struct {
    mr_str label;
    mr_sql_type type; /* Integers of any size are MR_SQL_INTEGER. */
    bool is_array;    /* Of `type`. */
    const void *zone; /* Private. */
} mr_sql_column;

typedef struct {
    const mr_sql_column *items;
    size_t count;
} mr_sql_columns;

typedef struct {
    mr_str text;      /* Absent for NULL. */
    mr_sql_type type; /* Its column's, except in SQLite, where each value has its own. */
} mr_sql_cell;

/* Statements */

typedef struct mr_sql_statement mr_sql_statement;

/* One statement, with a `?` for each of `types`. It lasts as long as the connection. */
MR_API mr_status mr_sql_prepare(mr_sql *connection, const char *sql, const mr_sql_type *types,
                                size_t count, mr_sql_statement **statement, mr_error *err);
/* Takes one text for each marker, absent for NULL; they must last until the rows are read. Rows
   left from its last execution are discarded. Except in SQLite, another statement's must be read
   first. */
MR_API mr_status mr_sql_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err);
/* The two halves of mr_sql_execute. Several may be sent before the first is received. Each succeeds
   or fails by itself, and all must be received before the connection does anything else. */
MR_API void mr_sql_send(mr_sql_statement *statement, const mr_str *values);
MR_API mr_status mr_sql_receive(mr_sql_statement *statement, mr_error *err);
/* Some databases tell them only once the statement is executed. */
MR_API mr_sql_columns mr_sql_columns_of(const mr_sql_statement *statement);
/* Rows stream. `*row` is one line of text that lasts until the next call; it is absent after the
   last. An error ends the rows. */
MR_API mr_status mr_sql_next(mr_sql_statement *statement, mr_str *row, mr_error *err);
/* The rows that the last execution of an INSERT, UPDATE or DELETE matched. */
MR_API uint64_t mr_sql_changes(const mr_sql_statement *statement);

/* Decoding, on any thread. Results borrow from the row. */

/* The first column with this label, in any letter case; `columns.count` when there is none. */
MR_API size_t mr_sql_find_column(mr_sql_columns columns, mr_str label);
/* One cell for each column. Give a smaller count to split only the first few. */
MR_API const mr_sql_cell *mr_sql_split(mr_sql_columns columns, mr_str row, mr_arena *arena);
/* `*value` is NULL for NULL. Fails, naming the column, on text that is not UTF-8. */
MR_API mr_status mr_sql_value(const mr_sql_column *column, mr_sql_cell cell, mr_arena *arena,
                              const mr_value **value, mr_error *err);

/* Pools: connections that threads take turns on, each with the same statement prepared. */

typedef struct mr_sql_pool mr_sql_pool;

/* From `prepare`. It opens connections as they are needed, up to `limit`. When a server refuses one
   more, it gives half of them back and makes do with the rest. */
MR_API mr_sql_pool *mr_setup_sql_pool(mr_setup *setup, const mr_sql_database *database,
                                      size_t limit, const char *sql, const mr_sql_type *types,
                                      size_t count);
/* Waits for a turn. Fails only when there is no connection and none can be made. */
MR_API mr_status mr_sql_pool_take(mr_sql_pool *pool, mr_cancel *cancel,
                                  mr_sql_statement **statement, mr_error *err);
/* A connection that was lost is closed. */
MR_API void mr_sql_pool_give(mr_sql_pool *pool, mr_sql_statement *statement);
MR_API void mr_sql_pool_close_idle(mr_sql_pool *pool);

#endif
