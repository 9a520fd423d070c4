#include "engine/sync/settings.h"

#include "engine/job/job.h"
#include "millrace/text.h"

#define LEDGER_FOLDER "state"

static const mr_option database_options[] = {
    {.name = "connectionString",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "The JDBC URL of the database that keeps the ledger, in place of a local file.",
     .offset = offsetof(mr_sql_settings, url)},
    {.name = "jdbcUser",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "The user, unless the URL names one.",
     .offset = offsetof(mr_sql_settings, user)},
    {.name = "jdbcPassword",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The password, unless the URL has one.",
     .offset = offsetof(mr_sql_settings, password)},
    {0},
};

const mr_option mr_sync_options[] = {
    {.name = "enabled",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "False makes this a plain run, which the ledger does not learn of.",
     .offset = offsetof(mr_sync_settings, enabled)},
    {.name = "path",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "The ledger, a SQLite file; for job.conf, by default " LEDGER_FOLDER "/job.sync.db.",
     .offset = offsetof(mr_sync_settings, path)},
    {.type = MR_OPT_GROUP,
     .options = database_options,
     .offset = offsetof(mr_sync_settings, database)},
    {.name = "tableName",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "The ledger's table. By default it is `ledger` in a file, and JOB_ledger, after the "
             "config's name, with connectionString.",
     .offset = offsetof(mr_sync_settings, table)},
    {.name = "maxDeleteFraction",
     .type = MR_OPT_NUMBER,
     .default_value = "0.25",
     .min = "0",
     .max = "1",
     .help = "A run that would remove more than this share of the source's documents, and more "
             "than 10, removes none and fails, unless it is given --allow-deletes.",
     .offset = offsetof(mr_sync_settings, max_delete_fraction)},
    {.name = "interval",
     .type = MR_OPT_DURATION,
     .default_value = "\"5 m\"",
     .min = "1",
     .help = "With --watch, the longest wait after one run before the next.",
     .offset = offsetof(mr_sync_settings, interval)},
    {0},
};

const mr_option mr_state_options[] = {
    {.name = "enabled",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "False keeps no state: every file is new.",
     .offset = offsetof(mr_state, enabled)},
    {.type = MR_OPT_GROUP, .options = database_options, .offset = offsetof(mr_state, database)},
    {.name = "driver",
     .type = MR_OPT_STRING,
     .help = "Not used: the URL chooses the driver.",
     .offset = offsetof(mr_state, database.driver)},
    {.name = "tableName",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "By default, the connector's name. The table is this in upper case, and `_LEDGER`.",
     .offset = offsetof(mr_state, table)},
    {.name = "performDeletions",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Forget a file once it has expired. Otherwise its tombstones are sent on every run.",
     .offset = offsetof(mr_state, forgets_expired)},
    {.name = "runsBeforeExpiration",
     .type = MR_OPT_INT,
     .default_value = "1",
     .min = "1",
     .help = "A file expires when this many complete listings in a row have lacked it.",
     .offset = offsetof(mr_state, runs_before_expiration)},
    {.name = "pathLength",
     .type = MR_OPT_INT,
     .help = "Not used: a path can have any length.",
     .offset = offsetof(mr_state, path_length)},
    {0},
};

/* Places */

static mr_str url_of_file(mr_arena *arena, const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", true);
    return mr_arena_printf(arena, "jdbc:sqlite:file:%s", escaped);
}

static mr_str default_url(mr_arena *arena, const char *name, const char *suffix)
{
    g_autofree char *escaped = g_uri_escape_string(name, " ", true);
    return url_of_file(arena, mr_arena_printf(arena, LEDGER_FOLDER "/%s%s", escaped, suffix).ptr);
}

static const mr_sql_database *plan_database(mr_setup *setup, const char *key,
                                            mr_sql_settings settings, mr_str url)
{
    settings.url = url;
    settings.may_create = true;
    return mr_setup_sql(setup, key, &settings);
}

/* Lucille's embedded databases are Java's alone, so a SQLite file of that name stands in. */
static mr_str replace_java_url(mr_setup *setup, const char *key, mr_str url)
{
    if (!g_str_has_prefix(url.ptr, "jdbc:h2:") && !g_str_has_prefix(url.ptr, "jdbc:derby:"))
        return url;
    const char *rest = strchr(url.ptr + strlen("jdbc:"), ':') + 1;
    if (g_str_has_prefix(rest, "mem:") || g_str_has_prefix(rest, "memory:"))
        return MR_STR("jdbc:sqlite::memory:");
    if (g_str_has_prefix(rest, "file:") || g_str_has_prefix(rest, "directory:"))
        rest = strchr(rest, ':') + 1;
    int length = (int)strcspn(rest, ";");
    if (!length || memchr(rest, ':', (size_t)length) || g_str_has_prefix(rest, "//"))
        return url; /* A server, which is refused. */
    bool is_at_home = g_str_has_prefix(rest, "~/");
    mr_str path =
        mr_arena_printf(mr_setup_arena(setup), "%s%.*s.db", is_at_home ? g_get_home_dir() : "",
                        length - is_at_home, rest + is_at_home);
    mr_setup_warn(setup, key,
                  "that database runs only in Java, so the state is kept in the SQLite file %s; "
                  "what Lucille recorded is not read",
                  path.ptr);
    return url_of_file(mr_setup_arena(setup), path.ptr);
}

void mr_setup_state(mr_setup *setup, const char *key, const mr_state *state)
{
    const mr_setup_scope *scope = setup->engine;
    mr_connector_plan *connector = scope->connector;
    mr_arena *arena = mr_setup_arena(setup);
    if (!state->enabled)
        return;
    if (scope->job->settings.sync.enabled && connector->lists_source) {
        mr_setup_warn(setup, key, "this block is not used: 'sync' keeps the state, and deletes");
        return;
    }
    mr_str name = connector->name;
    const char *url_key = mr_arena_printf(arena, "%s.connectionString", key).ptr;
    mr_str url = state->database.url.len ? replace_java_url(setup, url_key, state->database.url)
                                         : default_url(arena, name.ptr, ".db");
    mr_str table = mr_text_upper(arena, state->table.ptr ? state->table : name);
    connector->state = state;
    connector->state_place = (mr_ledger_place){plan_database(setup, url_key, state->database, url),
                                               mr_arena_concat(arena, table, MR_STR("_LEDGER"))};
}

static const char *config_stem(const mr_job *job)
{
    const char *file = mr_config_place(job->root).file;
    g_autofree char *name = g_path_get_basename(file ? file : "job");
    char *dot = strrchr(name, '.');
    return mr_arena_copy(job->workspace.arena, dot ? mr_str_between(name, dot) : mr_str_from(name))
        .ptr;
}

void mr_job_place_ledger(mr_job *job)
{
    mr_sync_settings *sync = &job->settings.sync;
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    mr_arena *arena = job->workspace.arena;
    if (!(sync->enabled &= mr_setup_has(&setup, "sync")))
        return;
    mr_str url = sync->database.url;
    mr_str table =
        url.ptr ? mr_arena_printf(arena, "%s_ledger", config_stem(job)) : MR_STR("ledger");
    const char *key = url.ptr ? "sync.connectionString" : "sync.path";
    if (url.ptr && sync->path.ptr)
        mr_setup_error(&setup, "sync.path", "give either this or 'sync.connectionString'");
    const char *path = sync->path.ptr ? mr_setup_local_path(&setup, key, sync->path) : NULL;
    if (!url.ptr)
        url = path ? url_of_file(arena, path) : default_url(arena, config_stem(job), ".sync.db");
    sync->place = (mr_ledger_place){plan_database(&setup, key, sync->database, url),
                                    sync->table.ptr ? sync->table : table};
}

/* Connectors */

void mr_setup_lists_source(mr_setup *setup)
{
    ((const mr_setup_scope *)setup->engine)->connector->lists_source = true;
}

void mr_setup_watch(mr_setup *setup, const char *path)
{
    mr_job *job = ((const mr_setup_scope *)setup->engine)->job;
    GSList *link = mr_arena_alloc(job->workspace.arena, sizeof *link);
    *link = (GSList){(char *)mr_arena_copy(job->workspace.arena, mr_str_from(path)).ptr,
                     job->watched_paths};
    job->watched_paths = link;
}

static void check_state(const mr_job *job, mr_setup *setup, const mr_connector_plan *connector)
{
    if (connector->state && connector->state->tombstone && job->indexer.def &&
        job->indexer.def->abilities & MR_CAN_DELETE && !job->indexer.deletion_marker_field.ptr)
        mr_setup_warn(setup, "connectors",
                      "the tombstones of '%s' will be indexed as documents; to have them delete, "
                      "set indexer.deletionMarkerField: file_expired and "
                      "indexer.deletionMarkerFieldValue: \"true\"",
                      connector->name.ptr);
}

void mr_job_check_sync(mr_job *job)
{
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    bool is_on = job->settings.sync.enabled;
    const mr_indexer_def *indexer = job->indexer.def;
    if (is_on && indexer && !(indexer->abilities & MR_CAN_DELETE))
        mr_setup_error(&setup, "sync", "the %s indexer cannot delete, so it cannot be kept in sync",
                       indexer->component.name);
    for (size_t i = 0; i < job->connector_count; i++) {
        const mr_connector_plan *connector = &job->connectors[i];
        check_state(job, &setup, connector);
        if (is_on && connector->def && connector->pipeline && !connector->lists_source)
            mr_setup_warn(&setup, "sync",
                          "connector '%s' does not list all of its source, so its documents are "
                          "always sent and never deleted",
                          connector->name.ptr);
    }
}
