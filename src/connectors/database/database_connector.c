/* DatabaseConnector: a document for each row of a query. */
#include <glib.h>
#include <inttypes.h>

#include "connectors/connectors.h"
#include "connectors/database/join.h"
#include "connectors/database/watermark.h"
#include "millrace/sync.h"

typedef struct {
    mr_sql_settings settings;
    mr_str sql;
    mr_str id_field;
    mr_str pre_sql;
    mr_str post_sql;
    mr_str_list other_sqls;
    mr_str_list join_fields;
    mr_str_list ignored;
    int64_t fetch_size;
    mr_tracking tracking;

    const mr_sql_database *database;
    size_t max_bytes;
    mr_queries queries; /* Workers use them until the connector is closed. */
    mr_arena *arena;
    bool was_cut_short;
} database_connector;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_sql_options,
     .offset = offsetof(database_connector, settings)},
    {.name = "sql",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "The query. Each column becomes a field, named by its label in lower case.",
     .offset = offsetof(database_connector, sql)},
    {.name = "idField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "The column that gives the id, in any letter case. A row where it is NULL fails.",
     .offset = offsetof(database_connector, id_field)},
    {.name = "ignoreColumns",
     .type = MR_OPT_STRING_LIST,
     .help = "Columns of `sql` to leave out, in any letter case.",
     .offset = offsetof(database_connector, ignored)},
    {.name = "preSQL",
     .type = MR_OPT_STRING,
     .help = "Statements to run before the query, on its connection.",
     .offset = offsetof(database_connector, pre_sql)},
    {.name = "postSQL",
     .type = MR_OPT_STRING,
     .help = "Statements to run on that connection once every row is indexed or dead-lettered.",
     .offset = offsetof(database_connector, post_sql)},
    {.name = "otherSQLs",
     .type = MR_OPT_STRING_LIST,
     .help = "Queries whose rows are attached as children. They and `sql` must be sorted by key.",
     .offset = offsetof(database_connector, other_sqls)},
    {.name = "otherJoinFields",
     .type = MR_OPT_STRING_LIST,
     .help = "For each of those queries, the column that holds the parent's `idField` value.",
     .offset = offsetof(database_connector, join_fields)},
    {.type = MR_OPT_GROUP,
     .options = mr_tracking_options,
     .offset = offsetof(database_connector, tracking)},
    {.name = "fetchSize",
     .type = MR_OPT_INT,
     .tuning = true,
     .help = "Not used: rows always stream.",
     .offset = offsetof(database_connector, fetch_size)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    database_connector *connector = self;
    size_t count = connector->other_sqls.count;
    if (count && connector->join_fields.count != count)
        mr_setup_error(setup, "otherSQLs", "has %zu entries, and otherJoinFields has %zu", count,
                       connector->join_fields.count);
    if (count && connector->tracking.column.ptr)
        mr_setup_error(setup, "trackingColumn", "it would miss changes to the rows of otherSQLs");
    if (connector->tracking.id_sql.ptr && !connector->tracking.column.ptr)
        mr_setup_error(setup, "idSql", "it needs 'trackingColumn'");
    mr_setup_lists_source(setup);
    connector->database = mr_setup_sql(setup, "connectionString", &connector->settings);
    connector->max_bytes = (size_t)mr_setup_limits(setup)->max_record_bytes;
    mr_arena *arena = mr_setup_arena(setup);
    connector->queries = (mr_queries){
        {"sql"}, mr_arena_zero(arena, count * sizeof(mr_query)), count, mr_setup_id_prefix(setup)};
    for (size_t i = 0; i < count; i++)
        connector->queries.others[i].name = mr_arena_printf(arena, "otherSQLs[%zu]", i).ptr;
}

/* Queries */

static mr_status connect_for(const database_connector *connector, mr_query *query, mr_run *run,
                             mr_error *err)
{
    if (query->connection)
        return MR_OK;
    return mr_sql_connect(connector->database, mr_run_stop_signal(run), &query->connection, err);
}

/* Says where a call failed, if it did. */
static mr_status place(const database_connector *connector, const char *key, mr_status status,
                       mr_error *err)
{
    if (status == MR_OK || status == MR_ERR_STOPPED)
        return status;
    err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "%s: %s", mr_sql_name(connector->database), key);
}

static mr_status run_script(database_connector *connector, const char *key, mr_str script,
                            mr_run *run, mr_error *err)
{
    if (!script.len)
        return MR_OK;
    mr_query *query = &connector->queries.main;
    MR_TRY(connect_for(connector, query, run, err));
    return place(connector, key, mr_sql_run(query->connection, script.ptr, err), err);
}

static mr_status start_query(const database_connector *connector, mr_query *query, mr_str sql,
                             mr_run *run, mr_error *err)
{
    MR_TRY(connect_for(connector, query, run, err));
    mr_status status = mr_sql_prepare(query->connection, sql.ptr, NULL, 0, &query->statement, err);
    if (status == MR_OK)
        status = mr_sql_execute(query->statement, NULL, err);
    return place(connector, query->name, status, err);
}

static mr_status start_queries(database_connector *connector, mr_str sql, mr_run *run,
                               mr_error *err)
{
    mr_arena *arena = connector->arena;
    mr_query *query = &connector->queries.main;
    MR_TRY(start_query(connector, query, sql, run, err));
    MR_TRY(place(connector, query->name,
                 mr_query_describe_main(query, connector->id_field, connector->ignored, arena, err),
                 err));
    for (size_t i = 0; i < connector->queries.other_count; i++) {
        query = &connector->queries.others[i];
        MR_TRY(start_query(connector, query, connector->other_sqls.items[i], run, err));
        MR_TRY(place(connector, query->name,
                     mr_query_describe_other(query, connector->join_fields.items[i], arena, err),
                     err));
    }
    return MR_OK;
}

/* Rows */

typedef struct {
    const database_connector *connector;
    mr_publisher *publisher;
    mr_source *source;
    GPtrArray *joins;
    mr_buf joined;
    uint64_t count;
} reader;

static mr_status add_children(reader *r, mr_str *row, mr_error *err)
{
    mr_sql_cell key =
        mr_query_key(&r->connector->queries.main, *row, mr_publisher_arena(r->publisher));
    r->joined.len = 0;
    mr_buf_append(&r->joined, *row);
    /* A row without an id fails when it is decoded. */
    for (size_t i = 0; i < r->joins->len && key.text.ptr; i++)
        MR_TRY(mr_join_add_children(r->joins->pdata[i], key, &r->joined, err));
    *row = mr_buf_str(&r->joined);
    return MR_OK;
}

static mr_status publish_row(reader *r, mr_str row, mr_error *err)
{
    enum {
        SHOWN_BYTES = 200
    };
    if (r->joins->len)
        MR_TRY(add_children(r, &row, err));
    r->count++;
    mr_record record = {row, r->count, r->count};
    if (MR_LIKELY(row.len <= r->connector->max_bytes))
        return mr_publish_record(r->publisher, r->source, &record, err);
    record.bytes.len = MIN(row.len, SHOWN_BYTES);
    mr_fail(err, MR_ERR_DOCUMENT, "the row, with any children, passes limits.maxRecordBytes (%zu)",
            r->connector->max_bytes);
    return mr_publish_failure(r->publisher, mr_sql_name(r->connector->database), &record, err, err);
}

static mr_status read_rows(reader *r, mr_error *err)
{
    const mr_query *query = &r->connector->queries.main;
    for (mr_str row;;) {
        if (mr_sql_next(query->statement, &row, err) != MR_OK)
            return mr_error_prefix(err, "%s", query->name);
        if (!row.ptr)
            break;
        MR_TRY(publish_row(r, row, err));
    }
    for (size_t i = 0; i < r->joins->len; i++)
        MR_TRY(mr_join_finish(r->joins->pdata[i], err));
    return MR_OK;
}

static mr_status publish_rows(database_connector *connector, mr_str sql, mr_run *run,
                              mr_publisher *publisher, mr_error *err)
{
    MR_TRY(start_queries(connector, sql, run, err));
    const char *name = mr_sql_name(connector->database);
    reader r = {connector, publisher,
                mr_source_open(publisher, name, &mr_row_decoder, &connector->queries),
                g_ptr_array_new_with_free_func(mr_join_free)};
    for (size_t i = 0; i < connector->queries.other_count; i++)
        g_ptr_array_add(r.joins, mr_join_new(&connector->queries, i, connector->max_bytes));
    mr_status status = read_rows(&r, err);
    mr_source_close(r.source);
    g_ptr_array_unref(r.joins);
    mr_buf_free(&r.joined);
    if (status == MR_OK || status == MR_ERR_STOPPED)
        return status;
    if (status == MR_ERR_FATAL || !r.count) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "%s", name);
    }
    /* The rows that came are good, so they go on to be indexed. */
    connector->was_cut_short = true;
    mr_error_prefix(err, "the result broke off after row %" PRIu64, r.count);
    return mr_publish_failure(publisher, name, NULL, err, err);
}

/* Watermarks */

static mr_status list_ids(const database_connector *connector, mr_publisher *publisher,
                          mr_error *err)
{
    mr_sql_statement *ids;
    MR_TRY(mr_sql_prepare(connector->queries.main.connection, connector->tracking.id_sql.ptr, NULL,
                          0, &ids, err));
    MR_TRY(mr_sql_execute(ids, NULL, err));
    mr_sql_columns first = {mr_sql_columns_of(ids).items, 1};
    if (!mr_sql_columns_of(ids).count)
        return mr_fail(err, MR_ERR_FATAL, "it has no column");
    mr_arena *arena = mr_publisher_arena(publisher);
    for (mr_str row, id;; mr_arena_reset(arena)) {
        MR_TRY(mr_sql_next(ids, &row, err));
        if (!row.ptr)
            break;
        /* A row without a good id has no document. */
        if (mr_queries_id(&connector->queries, *mr_sql_split(first, row, arena), arena, &id, err) ==
            MR_OK)
            MR_TRY(mr_publisher_id_exists(publisher, id, err));
    }
    mr_publisher_ids_ended(publisher);
    return MR_OK;
}

static mr_status publish_changes(database_connector *connector, mr_run *run,
                                 mr_publisher *publisher, mr_error *err)
{
    mr_query *query = &connector->queries.main;
    mr_str bookmark = mr_publisher_resume(publisher);
    mr_watermark watermark;
    MR_TRY(connect_for(connector, query, run, err));
    MR_TRY(place(connector, "trackingColumn",
                 mr_watermark_take(&connector->tracking, query->connection,
                                   mr_sql_dialect_of(connector->database), connector->sql, bookmark,
                                   connector->arena, &watermark, err),
                 err));
    MR_TRY(publish_rows(connector, watermark.sql, run, publisher, err));
    if (connector->was_cut_short)
        return MR_OK;
    if (bookmark.ptr && connector->tracking.id_sql.ptr)
        MR_TRY(place(connector, "idSql", list_ids(connector, publisher, err), err));
    mr_publish_bookmark(publisher, watermark.next);
    return MR_OK;
}

/* Phases */

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    database_connector *connector = self;
    connector->arena = mr_arena_new();
    if (connector->tracking.column.ptr && mr_publisher_has_ledger(publisher))
        return publish_changes(connector, run, publisher, err);
    return publish_rows(connector, connector->sql, run, publisher, err);
}

static mr_status pre_execute(void *self, mr_run *run, mr_error *err)
{
    database_connector *connector = self;
    return run_script(connector, "preSQL", connector->pre_sql, run, err);
}

static mr_status post_execute(void *self, mr_run *run, mr_error *err)
{
    database_connector *connector = self;
    if (!connector->was_cut_short)
        return run_script(connector, "postSQL", connector->post_sql, run, err);
    if (connector->post_sql.len)
        mr_log(MR_LOG_WARN, "DatabaseConnector", "postSQL is not run: not all rows were read.");
    return MR_OK;
}

static mr_status close_connector(void *self, mr_error *err)
{
    database_connector *connector = self;
    mr_sql_close(g_steal_pointer(&connector->queries.main.connection));
    for (size_t i = 0; i < connector->queries.other_count; i++)
        mr_sql_close(g_steal_pointer(&connector->queries.others[i].connection));
    g_clear_pointer(&connector->arena, mr_arena_free);
    connector->was_cut_short = false;
    return MR_OK;
}

const mr_connector_def mr_connector_database = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "DatabaseConnector",
            .summary = "Publish a document for each row of a SQL query, with the rows of other "
                       "queries as its children.",
            .example = "connectionString: \"jdbc:postgresql://localhost/shop\", jdbcUser: reader,\n"
                       "sql: \"SELECT sku, title, price FROM products\", idField: sku",
            .options = options,
            .size = sizeof(database_connector),
            .prepare = prepare,
        },
    .pre_execute = pre_execute,
    .execute = execute,
    .post_execute = post_execute,
    .close = close_connector,
};
