/* Files of our own that SQLite holds: opening one, and running statements on it. */
#ifndef MR_CLIENTS_SQLITE_H
#define MR_CLIENTS_SQLITE_H

#include <sqlite3.h>

#include "millrace/base.h"

typedef struct {
    const char *name; /* For messages: "index". */
    int application_id;
    int version;
    const char *layout; /* Pragmas that an empty file needs before its first table. */
    const char *schema;
} mr_sqlite_format;

/* Opening for writing creates the tables if the file is missing or empty, and turns on the
   write-ahead log. Either way it refuses a database that is something else, or of another version.
   One thread at a time may use the connection. */
mr_status mr_sqlite_open(const char *path, const mr_sqlite_format *format, bool for_writing,
                         sqlite3 **db, mr_error *err);

/* These fail with MR_ERR_FATAL. */
mr_status mr_sqlite_error(sqlite3 *db, mr_error *err);
mr_status mr_sqlite_execute(sqlite3 *db, const char *sql, mr_error *err);
mr_status mr_sqlite_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, mr_error *err);
/* Steps a statement that returns no rows, and resets it. */
mr_status mr_sqlite_run(sqlite3_stmt *statement, mr_error *err);
/* Resets a query whose rows have been read, and reports any error that ended them. */
mr_status mr_sqlite_finish(sqlite3_stmt *query, mr_error *err);
/* The same, for one that is not needed again. */
mr_status mr_sqlite_discard(sqlite3_stmt *query, mr_error *err);

/* What is bound must last until the statement has run. Absent text is bound as "". */
void mr_sqlite_bind(sqlite3_stmt *statement, int parameter, mr_str text);
void mr_sqlite_bind_bytes(sqlite3_stmt *statement, int parameter, mr_str bytes);
mr_str mr_sqlite_column(sqlite3_stmt *statement, int column);
mr_str mr_sqlite_column_bytes(sqlite3_stmt *statement, int column);

#endif
