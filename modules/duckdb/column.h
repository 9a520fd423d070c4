/* Reading DuckDB's vectors as values. */
#ifndef MR_MODULES_DUCKDB_COLUMN_H
#define MR_MODULES_DUCKDB_COLUMN_H

#include <duckdb.h>

#include "millrace/value.h"

/* One vector of a chunk, with what is asked of it for every row. */
typedef struct column {
    duckdb_type type;
    duckdb_type storage; /* That of a decimal's digits. */
    int scale;
    const void *data;
    const uint64_t *validity;
    struct column *children;
    mr_str *names; /* Of a struct's children. */
    size_t child_count;
} column;

/* Fails on a type that Parquet files do not give. */
mr_status column_bind(column *self, duckdb_vector vector, mr_arena *arena, mr_error *err);
/* It borrows from the chunk and the column. */
const mr_value *column_value(const column *self, idx_t row, mr_arena *arena);

#endif
