/* The optional module `duckdb`: streams the rows of a Parquet file. */
#include <glib.h>
#include <inttypes.h>

#include "column.h"
#include "connectors/parquet_module.h"

struct mr_parquet_file {
    char path[32];
    duckdb_database database;
    duckdb_connection connection;
    duckdb_prepared_statement statement;
    duckdb_result result;
    mr_str *names;
    size_t width;

    duckdb_data_chunk chunk;
    mr_arena *arena; /* For one chunk. */
    column *columns;
    idx_t row;
    idx_t row_count;
};

static mr_status fail(const mr_parquet_file *file, const char *reason, mr_error *err)
{
    g_autofree char *valid = g_utf8_make_valid(reason ? reason : "unknown error", -1);
    g_autoptr(GString) text = g_string_new_len(valid, (gssize)strcspn(valid, "\n"));
    g_string_replace(text, file->path, "...", 0);
    return mr_fail(err, MR_ERR_DOCUMENT, "it cannot be read as Parquet: %s", text->str);
}

static mr_status open_database(mr_parquet_file *file, mr_error *err)
{
    /* It downloads nothing, writes nothing, and reads no further ahead than it is asked to. */
    static const char *const settings[][2] = {
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"temp_directory", ""},
        {"threads", "1"},
    };
    duckdb_config config;
    bool is_set = duckdb_create_config(&config) == DuckDBSuccess;
    for (size_t i = 0; is_set && i < MR_COUNT(settings); i++)
        is_set = duckdb_set_config(config, settings[i][0], settings[i][1]) == DuckDBSuccess;
    bool is_open = is_set &&
                   duckdb_open_ext(NULL, &file->database, config, NULL) == DuckDBSuccess &&
                   duckdb_connect(file->database, &file->connection) == DuckDBSuccess;
    duckdb_destroy_config(&config);
    return is_open ? MR_OK : mr_fail(err, MR_ERR_FATAL, "cannot start DuckDB");
}

/* A file's own name could be taken for a pattern or a URL. Descriptors are used again, so each file
   has a database, and so a cache, of its own. */
static mr_status open_file(int descriptor, int64_t skip, mr_parquet_file **opened, mr_error *err)
{
    mr_parquet_file *file = *opened = g_new0(mr_parquet_file, 1);
    file->arena = mr_arena_new();
    (void)g_snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
    MR_TRY(open_database(file, err));
    g_autofree char *query =
        g_strdup_printf("SELECT * FROM read_parquet('%s') OFFSET %" PRId64, file->path, skip);
    if (duckdb_prepare(file->connection, query, &file->statement) != DuckDBSuccess)
        return fail(file, duckdb_prepare_error(file->statement), err);
    if (duckdb_execute_prepared_streaming(file->statement, &file->result) != DuckDBSuccess)
        return fail(file, duckdb_result_error(&file->result), err);
    file->width = duckdb_column_count(&file->result);
    file->names = g_new(mr_str, file->width);
    for (size_t i = 0; i < file->width; i++)
        file->names[i] = mr_str_from(duckdb_column_name(&file->result, i));
    return MR_OK;
}

static mr_str_list columns(const mr_parquet_file *file)
{
    return (mr_str_list){file->names, file->width};
}

static mr_status next_chunk(mr_parquet_file *file, mr_error *err)
{
    duckdb_destroy_data_chunk(&file->chunk);
    mr_arena_reset(file->arena);
    file->chunk = duckdb_stream_fetch_chunk(file->result);
    file->row = 0;
    file->row_count = file->chunk ? duckdb_data_chunk_get_size(file->chunk) : 0;
    const char *reason = duckdb_result_error(&file->result);
    if (!file->row_count)
        return reason ? fail(file, reason, err) : MR_OK;
    file->columns = mr_arena_alloc(file->arena, file->width * sizeof *file->columns);
    for (size_t i = 0; i < file->width; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(file->chunk, i);
        if (column_bind(&file->columns[i], vector, file->arena, err) != MR_OK)
            return mr_error_prefix(err, "column '%s'", file->names[i].ptr);
    }
    return MR_OK;
}

static mr_status next(mr_parquet_file *file, mr_arena *arena, const mr_value ***row, mr_error *err)
{
    *row = NULL;
    if (file->row == file->row_count)
        MR_TRY(next_chunk(file, err));
    if (!file->row_count)
        return MR_OK;
    *row = (const mr_value **)mr_arena_alloc(arena, file->width * sizeof(void *));
    for (size_t i = 0; i < file->width; i++)
        (*row)[i] = column_value(&file->columns[i], file->row, arena);
    file->row++;
    return MR_OK;
}

static void close_file(mr_parquet_file *file)
{
    duckdb_destroy_data_chunk(&file->chunk);
    duckdb_destroy_result(&file->result);
    duckdb_destroy_prepare(&file->statement);
    duckdb_disconnect(&file->connection);
    duckdb_close(&file->database);
    mr_arena_free(file->arena);
    g_free(file->names);
    g_free(file);
}

MR_API const mr_parquet_module mr_module_interface = {open_file, columns, next, close_file};
