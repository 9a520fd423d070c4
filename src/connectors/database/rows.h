/*
 * Turning rows into documents, on the workers. A record is a row, and then a line for each of its
 * children: the number of the child's query, a tab, and the child's row.
 */
#ifndef MR_CONNECTORS_DATABASE_ROWS_H
#define MR_CONNECTORS_DATABASE_ROWS_H

#include "millrace/publisher.h"
#include "millrace/sql.h"

/* A query that has been executed. */
typedef struct {
    const char *name; /* Its place in the config. */
    mr_sql *connection;
    mr_sql_statement *statement;
    mr_sql_columns columns;
    size_t key;           /* The column of the id, or of the parent's. */
    const mr_str *fields; /* For each column; absent for one that is left out. */
} mr_query;

/* The state of mr_row_decoder. */
typedef struct {
    mr_query main;
    mr_query *others;
    size_t other_count;
    mr_str prefix;
} mr_queries;

extern const mr_decoder mr_row_decoder;

/* Both find the key and name the fields, or fail with MR_ERR_FATAL. */
mr_status mr_query_describe_main(mr_query *query, mr_str id_field, mr_str_list ignored,
                                 mr_arena *arena, mr_error *err);
mr_status mr_query_describe_other(mr_query *query, mr_str join_field, mr_arena *arena,
                                  mr_error *err);
mr_sql_cell mr_query_key(const mr_query *query, mr_str row, mr_arena *arena);
/* The document's id, from its row's key. */
mr_status mr_queries_id(const mr_queries *queries, mr_sql_cell cell, mr_arena *arena, mr_str *id,
                        mr_error *err);
void mr_record_add_child(mr_buf *record, size_t query_number, mr_str row);

#endif
