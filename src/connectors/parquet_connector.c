/* ParquetConnector: a document for each row of the Parquet files in a folder or a bucket. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "connectors/connectors.h"
#include "connectors/file_unit.h"
#include "connectors/parquet_module.h"
#include "connectors/store_path.h"
#include "millrace/json.h"
#include "millrace/sync.h"
#include "millrace/text.h"

typedef struct {
    mr_str location;
    mr_str file_system;
    mr_str id_field;
    mr_str s3_keys[2];
    int64_t limit;
    int64_t skip;

    const mr_parquet_module *module;
    mr_store_path root;
    mr_str prefix;
} parquet_connector;

static const mr_option options[] = {
    {.name = "pathToStorage",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "A file, or a folder to search for names that end in `parquet`: a path, or a URI of "
             "any store.",
     .offset = offsetof(parquet_connector, location)},
    {.name = "fsUri",
     .type = MR_OPT_STRING,
     .default_value = "\"file:///\"",
     .help = "Where a plain pathToStorage is, such as s3a://bucket.",
     .offset = offsetof(parquet_connector, file_system)},
    {.name = "idField",
     .type = MR_OPT_FIELD,
     .help = "The column, of text or whole numbers, that gives the id. By default `id` or, if "
             "there is none, the file's path and the row's number.",
     .offset = offsetof(parquet_connector, id_field)},
    {.name = "s3Key",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The same as s3.accessKeyId.",
     .offset = offsetof(parquet_connector, s3_keys[0])},
    {.name = "s3Secret",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The same as s3.secretAccessKey.",
     .offset = offsetof(parquet_connector, s3_keys[1])},
    {.name = "limit",
     .type = MR_OPT_INT,
     .default_value = "-1",
     .help = "The most rows to read from all files together; -1 for no limit.",
     .offset = offsetof(parquet_connector, limit)},
    {.name = "start",
     .type = MR_OPT_INT,
     .default_value = "0",
     .min = "0",
     .help = "How many rows to pass over in each file.",
     .offset = offsetof(parquet_connector, skip)},
    {0},
};

/* Hadoop's way to name a place, as a location. */
static mr_str location_of(const parquet_connector *connector, mr_arena *arena)
{
    mr_str location = connector->location;
    const char *system = connector->file_system.ptr;
    if (!g_uri_peek_scheme(location.ptr) && strstr(system, "://") &&
        !g_str_has_prefix(system, "file:")) {
        g_autofree char *key =
            g_uri_escape_string(location.ptr + strspn(location.ptr, "/"), "/", true);
        location =
            mr_arena_printf(arena, "%s%s%s", system, g_str_has_suffix(system, "/") ? "" : "/", key);
    }
    return g_str_has_prefix(location.ptr, "s3a://")
               ? mr_arena_printf(arena, "s3%s", location.ptr + strlen("s3a"))
               : location;
}

static void prepare(void *self, mr_setup *setup)
{
    parquet_connector *connector = self;
    connector->module = mr_setup_module(setup, "duckdb");
    mr_setup_lists_source(setup);
    connector->prefix = mr_setup_id_prefix(setup);
    mr_str location = location_of(connector, mr_setup_arena(setup));
    bool has_keys = connector->s3_keys[0].ptr && connector->s3_keys[1].ptr;
    if (!has_keys && (connector->s3_keys[0].ptr || connector->s3_keys[1].ptr))
        mr_setup_warn(setup, NULL, "s3Key and s3Secret are used only together");
    const mr_str names[] = {MR_STR("accessKeyId"), MR_STR("secretAccessKey")};
    if (g_str_has_prefix(location.ptr, "s3://"))
        mr_setup_store_defaults(setup, "s3",
                                (mr_str_map){names, connector->s3_keys, has_keys ? 2 : 0});
    connector->root = mr_setup_source_path(setup, "pathToStorage", location);
}

/* Rows */

typedef struct {
    const parquet_connector *connector;
    mr_publisher *publisher;
    mr_cancel *cancel;
    mr_store_path root;
    uint64_t rows_left;
    size_t file_count;
    bool has_warned;

    /* The rest is for one file. */
    mr_buf name;
    mr_file_unit version;
    const char *stem;
    mr_str_list columns;
    size_t id_column; /* `columns.count` if there is none. */
} reader;

static mr_status find_id_column(reader *self, mr_error *err)
{
    mr_str given = self->connector->id_field;
    self->id_column = self->columns.count;
    for (size_t i = 0; i < self->columns.count; i++) {
        mr_str name = self->columns.items[i];
        if (mr_str_equal(name, given.ptr ? given : MR_STR("id"))) {
            self->id_column = i;
        } else if (mr_field_is_reserved(name) && !self->has_warned) {
            self->has_warned = true;
            mr_log(MR_LOG_WARN, "ParquetConnector",
                   "%s: column '%s' has a reserved name, so it is left out", self->name.data,
                   name.ptr);
        }
    }
    if (given.ptr && self->id_column == self->columns.count)
        return mr_fail(err, MR_ERR_DOCUMENT, "it has no column '%s' (idField)", given.ptr);
    return MR_OK;
}

static mr_status fail_row(const reader *self, const mr_value **row, uint64_t number, mr_error *err)
{
    mr_builder members = {mr_publisher_arena(self->publisher)};
    for (size_t i = 0; i < self->columns.count; i++)
        mr_builder_add_member(&members, self->columns.items[i], row[i]);
    mr_buf json = {0};
    mr_json_write_value(&json, mr_builder_object(&members));
    const mr_value *id = row[self->id_column];
    mr_fail(err, MR_ERR_DOCUMENT, "the id column '%s' is %s, expected text or a whole number",
            self->columns.items[self->id_column].ptr,
            mr_value_kind(id) == MR_STRING ? "empty" : mr_value_type_name(id));
    mr_record record = {mr_buf_str(&json), number, number};
    mr_status status = mr_publish_failure(self->publisher, self->name.data, &record, err, err);
    mr_buf_free(&json);
    return status;
}

static mr_status publish_row(const reader *self, const mr_value **row, uint64_t number,
                             mr_error *err)
{
    mr_arena *arena = mr_publisher_arena(self->publisher);
    mr_str id = MR_STR_NONE;
    if (self->id_column == self->columns.count)
        id = mr_arena_printf(arena, "%s-%" PRIu64, self->stem, number);
    else if (mr_value_kind(row[self->id_column]) == MR_STRING ||
             mr_value_kind(row[self->id_column]) == MR_INT)
        id = mr_value_text(row[self->id_column], arena);
    if (!id.len)
        return fail_row(self, row, number, err);
    mr_doc *doc = mr_doc_new(arena, mr_arena_concat(arena, self->connector->prefix, id));
    for (size_t i = 0; i < self->columns.count; i++) {
        mr_str name = self->columns.items[i];
        if (i != self->id_column && mr_value_kind(row[i]) != MR_NULL && mr_value_count(row[i]) &&
            !mr_field_is_reserved(name))
            MR_TRY(mr_doc_set(doc, name, row[i], err));
    }
    return mr_publish(self->publisher, doc, err);
}

static mr_status read_rows(reader *self, mr_parquet_file *file, mr_error *err)
{
    const mr_parquet_module *module = self->connector->module;
    self->columns = module->columns(file);
    MR_TRY(find_id_column(self, err));
    for (uint64_t number = (uint64_t)self->connector->skip + 1; self->rows_left; number++) {
        const mr_value **row;
        if (module->next(file, mr_publisher_arena(self->publisher), &row, err) != MR_OK)
            return mr_error_prefix(err, "from row %" PRIu64, number);
        if (!row)
            break;
        self->rows_left--;
        MR_TRY(publish_row(self, row, number, err));
    }
    return MR_OK;
}

/* Files */

/* A Parquet file is read from its end, so an object is downloaded first. */
static mr_status open_seekable(const reader *self, mr_entry *entry, int *descriptor, mr_error *err)
{
    if (mr_store_is_local(entry->path.store)) {
        *descriptor = open(entry->path.key.ptr, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        return *descriptor < 0 ? mr_fail(err, MR_ERR_DOCUMENT, "%s", g_strerror(errno)) : MR_OK;
    }
    mr_stream stream;
    MR_TRY(mr_store_open(entry, self->cancel, &stream, err));
    mr_input *input = mr_input_from_stream(&(mr_origin){self->name.data}, &stream);
    mr_status status = mr_input_spool(input, descriptor, err);
    mr_input_close(input);
    return status;
}

static mr_status read_file(reader *self, mr_entry *entry, const char *stem, mr_error *err)
{
    const mr_parquet_module *module = self->connector->module;
    g_autofree char *valid_stem = g_utf8_make_valid(stem, -1);
    self->stem = valid_stem;
    mr_store_uri(&self->name, &entry->path);
    int descriptor = -1;
    mr_status status = open_seekable(self, entry, &descriptor, err);
    if (status == MR_OK) {
        mr_parquet_file *file;
        status = module->open(descriptor, self->connector->skip, &file, err);
        if (status == MR_OK)
            status = read_rows(self, file, err);
        module->close(file);
        close(descriptor);
    }
    return status == MR_ERR_DOCUMENT
               ? mr_publish_failure(self->publisher, self->name.data, NULL, err, err)
               : status;
}

static mr_status take_file(reader *self, mr_entry *entry, const char *stem, mr_error *err)
{
    self->file_count++;
    /* With a limit, what a file gives depends on those before it. */
    if (self->connector->limit < 0)
        mr_file_unit_describe(&self->version, entry, self->publisher);
    if (mr_publisher_skips_unit(self->publisher, &self->version.unit))
        return MR_OK;
    mr_publish_unit_start(self->publisher, &self->version.unit);
    MR_TRY(read_file(self, entry, stem, err));
    mr_publish_unit_end(self->publisher, &self->version.unit);
    return MR_OK;
}

static mr_status visit(void *context, mr_entry *entry, bool *skip, mr_error *err)
{
    reader *self = context;
    *skip = !self->rows_left;
    const char *key = entry->path.key.ptr;
    if (*skip || (entry->kind != MR_ENTRY_FILE && entry->kind != MR_ENTRY_LINK) ||
        !g_str_has_suffix(key, "parquet"))
        return MR_OK;
    const char *below = key + self->root.key.len;
    return take_file(self, entry, below + (*below == '/'), err);
}

static mr_status on_unreadable(void *context, const mr_entry *folder, mr_error *err)
{
    reader *self = context;
    const char *name = mr_store_uri(&self->name, &folder->path);
    if (self->file_count || !mr_store_paths_equal(&folder->path, &self->root))
        return mr_publish_failure(self->publisher, name, NULL, err, err);
    return err->status;
}

static bool never(void *context, const mr_store_path *folder)
{
    return false;
}

static mr_status read_root(reader *self, mr_arena *arena, mr_error *err)
{
    mr_store_path *root = &self->root;
    bool is_local = mr_store_is_local(root->store);
    bool is_prefix = !is_local && (!root->key.len || g_str_has_suffix(root->key.ptr, "/"));
    mr_entry entry = {*root};
    if (!is_prefix)
        MR_TRY(mr_store_examine(&(mr_store_call){self->cancel, arena}, root, &entry,
                                is_local ? NULL : &is_prefix, err));
    if (!is_prefix && !entry.info.folder) {
        g_autofree char *name = g_path_get_basename(root->key.ptr);
        return take_file(self, &entry, name, err);
    }
    /* As in Hadoop, `data` is a folder, and does not take in `data2`. */
    if (is_prefix && root->key.len && !g_str_has_suffix(root->key.ptr, "/"))
        root->key = mr_arena_concat(arena, root->key, MR_STR("/"));
    MR_TRY(
        mr_store_walk(root, &(mr_visitor){visit, on_unreadable, never}, self, self->cancel, err));
    if (!self->file_count && self->rows_left)
        return mr_fail(err, MR_ERR_DOCUMENT, "no file there has a name that ends in 'parquet'");
    return MR_OK;
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    const parquet_connector *connector = self;
    if ((connector->limit >= 0 || connector->skip) && mr_publisher_has_ledger(publisher))
        return mr_fail(err, MR_ERR_FATAL,
                       "sync would delete the rows that 'limit' or 'start' passes over; remove "
                       "that key, or the sync block");
    reader rows = {connector, publisher, mr_run_stop_signal(run), connector->root,
                   connector->limit < 0 ? UINT64_MAX : (uint64_t)connector->limit};
    mr_arena *arena = mr_arena_new();
    mr_status status = read_root(&rows, arena, err);
    if (status == MR_ERR_DOCUMENT) {
        err->status = MR_ERR_FATAL;
        status = mr_error_prefix(err, "%s", mr_store_uri(&rows.name, &connector->root));
    }
    mr_arena_free(arena);
    mr_buf_free(&rows.name);
    mr_file_unit_clear(&rows.version);
    return status;
}

const mr_connector_def mr_connector_parquet = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "ParquetConnector",
            .summary =
                "Publish a document for each row of some Parquet files. Needs `make parquet`.",
            .example = "pathToStorage: \"exports/products\", idField: sku, limit: 1000",
            .options = options,
            .size = sizeof(parquet_connector),
            .prepare = prepare,
        },
    .execute = execute,
};
