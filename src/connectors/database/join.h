/* Finding each row's children among the rows of another query. */
#ifndef MR_CONNECTORS_DATABASE_JOIN_H
#define MR_CONNECTORS_DATABASE_JOIN_H

#include "connectors/database/rows.h"

typedef struct mr_join mr_join;

/* For `queries->others[number]`. A record stops growing once it passes `max_bytes`. */
mr_join *mr_join_new(const mr_queries *queries, size_t number, size_t max_bytes);
/* Takes `void *` to suit a list's destructor. */
void mr_join_free(void *join);
/* Adds the children of the next parent. Keys that cannot be joined fail with MR_ERR_FATAL. */
mr_status mr_join_add_children(mr_join *join, mr_sql_cell parent_key, mr_buf *record,
                               mr_error *err);
/* After the last parent: checks the rows that are left, and tells of those that had no parent. */
mr_status mr_join_finish(mr_join *join, mr_error *err);

#endif
