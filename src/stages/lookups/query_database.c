/* QueryDatabase: add the columns of a query's rows to each document. */
#include <glib.h>
#include <time.h>

#include "millrace/sql.h"
#include "millrace/stage.h"
#include "millrace/text.h"

enum {
    PIPELINE_DEPTH = 64, /* Queries that share a round trip. */
    PLAIN_DEPTH = 4,
    MOST_ATTEMPTS = 3, /* At a query whose connection is lost. */
};

typedef struct {
    mr_sql_settings settings;
    mr_str sql;
    mr_str_list key_fields;
    mr_str_list input_types;
    mr_str_map mapping;
    int64_t max_connections;

    const mr_sql_database *database;
    mr_sql_type *types;
    mr_sql_pool *pool;
    size_t max_bytes;
    mr_cancel *cancel;
    mr_sql_statement *own; /* On SQLite, each worker keeps a connection. */
} query_database;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = mr_sql_options, .offset = offsetof(query_database, settings)},
    {.name = "sql",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "The query, with a `?` for each key field.",
     .offset = offsetof(query_database, sql)},
    {.name = "keyFields",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "Fields whose first values are bound, in order. A document that lacks one fails.",
     .offset = offsetof(query_database, key_fields)},
    {.name = "inputTypes",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "For each key field: `String`, `Integer`, `Long`, `Double`, `Boolean` or `Date`.",
     .offset = offsetof(query_database, input_types)},
    {.name = "fieldMapping",
     .type = MR_OPT_STRING_MAP,
     .required = true,
     .help = "Column label, in any letter case, to the field that each row's value is added to.",
     .offset = offsetof(query_database, mapping)},
    {.name = "maxConnections",
     .type = MR_OPT_INT,
     .default_value = "8",
     .min = "1",
     .max = "256",
     .tuning = true,
     .help = "The most connections to a server. With SQLite, each worker has one.",
     .offset = offsetof(query_database, max_connections)},
    {0},
};

static void read_input_types(query_database *stage, mr_setup *setup)
{
    static const struct {
        const char *name;
        mr_sql_type type;
    } known[] = {
        {"String", MR_SQL_TEXT},   {"Integer", MR_SQL_INT32},   {"Long", MR_SQL_INTEGER},
        {"Double", MR_SQL_DOUBLE}, {"Boolean", MR_SQL_BOOLEAN}, {"Date", MR_SQL_DATE},
    };
    mr_str_list names = stage->input_types;
    if (names.count != stage->key_fields.count)
        mr_setup_error(setup, "inputTypes", "has %zu entries, and keyFields has %zu", names.count,
                       stage->key_fields.count);
    stage->types = mr_arena_zero(mr_setup_arena(setup), names.count * sizeof *stage->types);
    for (size_t i = 0; i < names.count; i++) {
        size_t k = 0;
        while (k < MR_COUNT(known) && strcmp(known[k].name, names.items[i].ptr) != 0)
            k++;
        if (k < MR_COUNT(known))
            stage->types[i] = known[k].type;
        else
            mr_setup_error(setup, "inputTypes",
                           "'%s' is not one of String, Integer, Long, Double, Boolean and Date",
                           names.items[i].ptr);
    }
}

static bool is_embedded(const query_database *stage)
{
    return mr_sql_dialect_of(stage->database) == MR_SQL_SQLITE;
}

static void prepare(void *self, mr_setup *setup)
{
    query_database *stage = self;
    read_input_types(stage, setup);
    for (size_t i = 0; i < stage->mapping.count; i++) {
        mr_str field = stage->mapping.values[i];
        if (!field.len || mr_field_is_reserved(field))
            mr_setup_error(setup, "fieldMapping", "the field '%s' cannot be written", field.ptr);
    }
    stage->max_bytes = (size_t)mr_setup_limits(setup)->max_record_bytes;
    stage->database = mr_setup_sql(setup, "connectionString", &stage->settings);
    if (!stage->database)
        return;
    size_t limit = is_embedded(stage) ? SIZE_MAX : (size_t)stage->max_connections;
    stage->pool = mr_setup_sql_pool(setup, stage->database, limit, stage->sql.ptr, stage->types,
                                    stage->input_types.count);
    if (is_embedded(stage))
        return;
    mr_setup_overlap(setup, limit);
    mr_setup_batching(setup, mr_sql_pipelines(stage->database) ? PIPELINE_DEPTH : PLAIN_DEPTH,
                      limit);
}

/* Keys */

static mr_status read_date(const mr_value *key, mr_str field, mr_arena *arena, mr_str *date,
                           mr_error *err)
{
    mr_str text = mr_arena_copy(arena, mr_value_text(key, arena));
    g_autoptr(GDateTime) instant = g_date_time_new_from_iso8601(text.ptr, NULL);
    if (!instant)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "field '%s' holds '%s', expected an instant such as 2021-02-03T04:05:06Z",
                       field.ptr, mr_text_excerpt(text).text);
    struct tm local;
    localtime_r(&(time_t){g_date_time_to_unix(instant)}, &local);
    *date = mr_arena_printf(arena, "%04d-%02d-%02d", local.tm_year + 1900, local.tm_mon + 1,
                            local.tm_mday);
    return MR_OK;
}

static mr_status read_key(mr_doc *doc, mr_str field, mr_sql_type type, mr_str *text, mr_error *err)
{
    if (!mr_doc_has(doc, field))
        return mr_fail(err, MR_ERR_DOCUMENT, "the key field '%s' is missing", field.ptr);
    mr_arena *arena = mr_doc_arena(doc);
    const mr_value *key = mr_doc_first(doc, field);
    *text = MR_STR_NONE;
    if (!key)
        return MR_OK;
    if (type == MR_SQL_DATE)
        return read_date(key, field, arena, text, err);
    if (type == MR_SQL_BOOLEAN)
        key = mr_value_int(arena, mr_value_as_bool(key));
    else if (type == MR_SQL_DOUBLE)
        key = mr_value_double(arena, mr_value_as_double(key));
    else if (type != MR_SQL_TEXT)
        key = mr_value_int(arena, mr_value_as_int(key));
    *text = mr_value_text(key, arena);
    /* Cut to 32 bits, it would find some other row. */
    if (type == MR_SQL_INT32 && mr_value_as_int(key) != (int32_t)mr_value_as_int(key))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "field '%s' holds %.*s, too large for the type Integer; use Long", field.ptr,
                       MR_STR_ARG(*text));
    return MR_OK;
}

static mr_status read_keys(const query_database *stage, mr_doc *doc, const mr_str **keys,
                           mr_error *err)
{
    mr_str *texts = mr_arena_alloc(mr_doc_arena(doc), stage->key_fields.count * sizeof *texts);
    *keys = texts;
    for (size_t i = 0; i < stage->key_fields.count; i++)
        MR_TRY(read_key(doc, stage->key_fields.items[i], stage->types[i], &texts[i], err));
    return MR_OK;
}

/* Rows */

static mr_status find_columns(const query_database *stage, mr_sql_columns columns, size_t *places,
                              mr_error *err)
{
    for (size_t i = 0; i < stage->mapping.count; i++) {
        places[i] = mr_sql_find_column(columns, stage->mapping.keys[i]);
        if (places[i] == columns.count)
            return mr_fail(err, MR_ERR_FATAL,
                           "fieldMapping names '%s', and the query has no such column",
                           stage->mapping.keys[i].ptr);
    }
    return MR_OK;
}

static mr_status add_row(const query_database *stage, mr_sql_columns columns, const size_t *places,
                         mr_str row, mr_doc *doc, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    const mr_sql_cell *cells = mr_sql_split(columns, row, arena);
    for (size_t i = 0; i < stage->mapping.count; i++) {
        const mr_value *value;
        MR_TRY(mr_sql_value(&columns.items[places[i]], cells[places[i]], arena, &value, err));
        if (value)
            MR_TRY(mr_doc_set_or_add(doc, stage->mapping.values[i], value, err));
    }
    return MR_OK;
}

/* Gathers the rows first, so that a query that is sent again does not add any twice. */
static mr_status receive(const query_database *stage, mr_sql_statement *statement, mr_doc *doc,
                         mr_error *err)
{
    MR_TRY(mr_sql_receive(statement, err));
    mr_arena *arena = mr_doc_arena(doc);
    mr_builder gathered = {arena};
    size_t bytes = 0;
    for (mr_str row;;) {
        MR_TRY(mr_sql_next(statement, &row, err));
        if (!row.ptr)
            break;
        if ((bytes += row.len + 1) > stage->max_bytes)
            return mr_fail(err, MR_ERR_DOCUMENT, "the rows pass limits.maxRecordBytes (%zu)",
                           stage->max_bytes);
        mr_builder_add(&gathered, mr_value_bytes(arena, mr_arena_copy(arena, row)));
    }
    const mr_value *rows = mr_builder_array(&gathered);
    if (!mr_value_count(rows))
        return MR_OK;
    mr_sql_columns columns = mr_sql_columns_of(statement);
    size_t *places = mr_arena_alloc(arena, stage->mapping.count * sizeof *places);
    MR_TRY(find_columns(stage, columns, places, err));
    for (size_t i = 0; i < mr_value_count(rows); i++)
        MR_TRY(add_row(stage, columns, places, mr_value_as_bytes(mr_value_at(rows, i), arena), doc,
                       err));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const query_database *stage = self;
    const mr_str *keys;
    MR_TRY(read_keys(stage, doc, &keys, err));
    mr_sql_send(stage->own, keys);
    return receive(stage, stage->own, doc, err);
}

/* On a server, a batch's queries are all sent before any answer is read. */

typedef struct {
    size_t index;
    const mr_str *keys;
    int attempts;
} lookup;

/* Counts the lookups that are done with, which are all of them unless it fails. */
static mr_status exchange(const query_database *stage, mr_sql_statement *statement, mr_batch *batch,
                          const lookup *lookups, size_t count, size_t *done, mr_error *err)
{
    for (size_t i = *done; i < count; i++)
        mr_sql_send(statement, lookups[i].keys);
    for (; *done < count; ++*done) {
        size_t index = lookups[*done].index;
        mr_status status = receive(stage, statement, mr_batch_doc(batch, index), err);
        if (status == MR_ERR_DOCUMENT)
            mr_batch_fail(batch, index, err);
        else if (status != MR_OK)
            return status;
    }
    return MR_OK;
}

static mr_status look_up(const query_database *stage, mr_batch *batch, lookup *lookups,
                         size_t count, mr_error *err)
{
    for (size_t done = 0; done < count;) {
        mr_sql_statement *statement;
        MR_TRY(mr_sql_pool_take(stage->pool, stage->cancel, &statement, err));
        mr_status status = exchange(stage, statement, batch, lookups, count, &done, err);
        mr_sql_pool_give(stage->pool, statement);
        if (status != MR_ERR_SERVICE)
            return status;
        mr_error_prefix(err, "%s", mr_sql_name(stage->database));
        /* The query itself may be what ends its connections. */
        if (++lookups[done].attempts == MOST_ATTEMPTS)
            mr_batch_fail(batch, lookups[done++].index, err);
        else
            mr_log(MR_LOG_WARN, "QueryDatabase", "Connecting again to %s", err->message);
    }
    return MR_OK;
}

static void submit(void *self, mr_batch *batch)
{
    const query_database *stage = self;
    lookup *lookups = g_new0(lookup, mr_batch_count(batch));
    size_t count = 0;
    mr_error err;
    for (size_t i = 0; i < mr_batch_count(batch); i++) {
        if (read_keys(stage, mr_batch_doc(batch, i), &lookups[count].keys, &err) == MR_OK)
            lookups[count++].index = i;
        else
            mr_batch_fail(batch, i, &err);
    }
    mr_status status = look_up(stage, batch, lookups, count, &err);
    g_free(lookups);
    mr_batch_complete(batch, status == MR_OK ? NULL : &err);
}

/* Connects at once, so that a wrong address or query ends the run before any document flows. */
static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    query_database *stage = self;
    stage->cancel = mr_run_cancel(run);
    mr_sql_statement *statement;
    MR_TRY(mr_sql_pool_take(stage->pool, stage->cancel, &statement, err));
    mr_sql_columns columns = mr_sql_columns_of(statement);
    size_t *places = g_new(size_t, stage->mapping.count);
    mr_status status = columns.count ? find_columns(stage, columns, places, err) : MR_OK;
    g_free(places);
    if (status == MR_OK && is_embedded(stage))
        stage->own = statement;
    else
        mr_sql_pool_give(stage->pool, statement);
    return status;
}

static mr_status stop(void *self, mr_error *err)
{
    query_database *stage = self;
    if (stage->own)
        mr_sql_pool_give(stage->pool, g_steal_pointer(&stage->own));
    mr_sql_pool_close_idle(stage->pool);
    return MR_OK;
}

const mr_stage_def mr_stage_query_database = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "QueryDatabase",
            .summary = "Run a SQL query with values from the document, and add the columns of its "
                       "rows as fields.",
            .example = "connectionString: \"jdbc:postgresql://localhost/shop\", jdbcUser: reader,\n"
                       "sql: \"SELECT name FROM brands WHERE id = ?\",\n"
                       "keyFields: [brand_id], inputTypes: [Long], fieldMapping { name: brand }",
            .options = options,
            .size = sizeof(query_database),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
    .submit = submit,
};
