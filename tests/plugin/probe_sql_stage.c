/* SqlProbe: writes each document's id and text to a table, in a transaction that it may abandon. */
#include "millrace/sql.h"
#include "probes.h"

typedef struct {
    mr_sql_settings settings;
    mr_str table;
    const mr_sql_database *database;
    mr_sql *connection;
    mr_sql_statement *insert;
} sql_probe;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = mr_sql_options, .offset = offsetof(sql_probe, settings)},
    PROBE_OPTION("table", STRING, sql_probe, table),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    sql_probe *probe = self;
    probe->settings.may_create = true;
    probe->database = mr_setup_sql(setup, "connectionString", &probe->settings);
}

static mr_status create_table(sql_probe *probe, mr_arena *arena, mr_error *err)
{
    static const mr_sql_type types[] = {MR_SQL_INTEGER, MR_SQL_TEXT};
    const char *table = mr_sql_quote_name(probe->connection, arena, probe->table);
    mr_str create = mr_arena_printf(arena, "CREATE TABLE %s (n int PRIMARY KEY, t text)", table);
    MR_TRY(mr_sql_run(probe->connection, create.ptr, err));
    mr_str insert = mr_arena_printf(arena, "INSERT INTO %s VALUES (?, ?)", table);
    return mr_sql_prepare(probe->connection, insert.ptr, types, 2, &probe->insert, err);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    sql_probe *probe = self;
    if (!probe->insert)
        MR_TRY(create_table(probe, mr_doc_arena(doc), err));
    mr_str values[] = {mr_doc_text(doc, MR_STR("n")), mr_doc_text(doc, MR_STR("t"))};
    MR_TRY(mr_sql_begin(probe->connection, err));
    mr_status status = mr_sql_execute(probe->insert, values, err);
    PROBE_EVENT("changed %d", (int)mr_sql_changes(probe->insert));
    bool keeps = status == MR_OK && !mr_doc_has(doc, MR_STR("abandon"));
    MR_TRY((keeps ? mr_sql_commit : mr_sql_rollback)(probe->connection, err));
    return status;
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    sql_probe *probe = self;
    return mr_sql_connect(probe->database, mr_run_cancel(run), &probe->connection, err);
}

static mr_status stop(void *self, mr_error *err)
{
    mr_sql_close(((sql_probe *)self)->connection);
    return MR_OK;
}

const mr_stage_def probe_sql_stage = {
    .component = {MR_STAGE_ABI, .name = "SqlProbe", .options = options, .size = sizeof(sql_probe),
                  .prepare = prepare},
    .start = start,
    .stop = stop,
    .process = process,
    .prefers_one_worker = true,
};
