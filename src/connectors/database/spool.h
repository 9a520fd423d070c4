/* Rows in a temporary file, to be found by their keys. Calls fail with MR_ERR_FATAL. */
#ifndef MR_CONNECTORS_DATABASE_SPOOL_H
#define MR_CONNECTORS_DATABASE_SPOOL_H

#include "clients/sqlite.h"

typedef struct {
    sqlite3 *db;
    sqlite3_stmt *insert;
    sqlite3_stmt *select;
    int64_t count;
} mr_spool;

/* Start from a zeroed one, which may be closed in any state. */
mr_status mr_spool_open(mr_spool *spool, mr_error *err);
void mr_spool_close(mr_spool *spool);
mr_status mr_spool_add(mr_spool *spool, mr_str key, mr_str row, mr_error *err);
/* The key must last until mr_spool_next has given its rows, in order, and then an absent one.
   `*position` counts all rows from 1. */
void mr_spool_find(mr_spool *spool, mr_str key);
mr_status mr_spool_next(mr_spool *spool, mr_str *row, int64_t *position, mr_error *err);

#endif
