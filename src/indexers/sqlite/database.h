/* The embedded index's file: its format, and opening it. */
#ifndef MR_INDEXERS_SQLITE_DATABASE_H
#define MR_INDEXERS_SQLITE_DATABASE_H

#include "clients/sqlite.h"
#include "millrace/document.h"

/* As mr_sqlite_open. */
mr_status mr_index_open(const char *path, bool for_writing, sqlite3 **db, mr_error *err);
void mr_index_close(sqlite3 *db);
/* A stored document. Fails with MR_ERR_FATAL. */
mr_status mr_index_parse(mr_arena *arena, mr_str json, mr_doc **doc, mr_error *err);

#endif
