/* What the optional module `duckdb` offers: the rows of a Parquet file. */
#ifndef MR_CONNECTORS_PARQUET_MODULE_H
#define MR_CONNECTORS_PARQUET_MODULE_H

#include "millrace/value.h"

typedef struct mr_parquet_file mr_parquet_file;

/* A file belongs to one thread. Calls fail with MR_ERR_DOCUMENT. */
typedef struct {
    /* Starts after `skip` rows. The descriptor stays the caller's, and must outlast the file, which
       is to be closed even after an error. */
    mr_status (*open)(int descriptor, int64_t skip, mr_parquet_file **file, mr_error *err);
    mr_str_list (*columns)(const mr_parquet_file *file);
    /* Gives a value for each column, which lasts until the next call; or NULL at the end. */
    mr_status (*next)(mr_parquet_file *file, mr_arena *arena, const mr_value ***row, mr_error *err);
    void (*close)(mr_parquet_file *file);
} mr_parquet_module;

#endif
