/* The embedded index's file: its format, and opening it. */
#ifndef MR_INDEXERS_SQLITE_DATABASE_H
#define MR_INDEXERS_SQLITE_DATABASE_H

#include <sqlite3.h>

#include "millrace/base.h"

/* Opening for writing creates the index if the file is missing or empty. Either way it refuses a
   database that is something else, or is of a later format. */
mr_status mr_index_open(const char *path, bool for_writing, sqlite3 **db, mr_error *err);
void mr_index_close(sqlite3 *db);

/* These fail with MR_ERR_FATAL. */
mr_status mr_index_error(sqlite3 *db, mr_error *err);
mr_status mr_index_execute(sqlite3 *db, const char *sql, mr_error *err);
mr_status mr_index_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, mr_error *err);
/* Steps a statement that returns no rows, and resets it. */
mr_status mr_index_run(sqlite3_stmt *statement, mr_error *err);
/* The text must last until the statement has run. Absent text is bound as "". */
void mr_index_bind(sqlite3_stmt *statement, int parameter, mr_str text);
mr_str mr_index_column(sqlite3_stmt *statement, int column);

#endif
