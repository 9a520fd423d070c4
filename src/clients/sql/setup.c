/* The options of a database, and choosing its driver. */
#include "clients/sql/driver.h"

enum {
    DEFAULT_RETRIES = 1,
    DEFAULT_RETRY_PAUSE = 10000,
    DEFAULT_CONNECT_TIMEOUT = 10000,
};

const mr_option mr_sql_options[] = {
    {.name = "connectionString",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "A JDBC URL: `jdbc:sqlite:`, `jdbc:postgresql:`, `jdbc:mariadb:`, `jdbc:mysql:`, "
             "`jdbc:sqlserver:`, `jdbc:oracle:` or `jdbc:odbc:`.",
     .offset = offsetof(mr_sql_settings, url)},
    {.name = "driver",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "Not used: the URL chooses the driver.",
     .offset = offsetof(mr_sql_settings, driver)},
    {.name = "jdbcUser",
     .type = MR_OPT_STRING,
     .help = "The user, unless the URL names one.",
     .offset = offsetof(mr_sql_settings, user)},
    {.name = "jdbcPassword",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The password, unless the URL has one.",
     .offset = offsetof(mr_sql_settings, password)},
    {.name = "connectionRetries",
     .type = MR_OPT_INT,
     .default_value = "1",
     .tuning = true,
     .help = "How often to try again to connect. Zero or less means the default.",
     .offset = offsetof(mr_sql_settings, retries)},
    {.name = "connectionRetryPause",
     .type = MR_OPT_INT,
     .default_value = "10000",
     .tuning = true,
     .help = "Milliseconds between those attempts. Zero or less means the default.",
     .offset = offsetof(mr_sql_settings, retry_pause)},
    {0},
};

static const struct {
    const char *prefix;
    mr_sql_url_reader *read;
    const char *java_only;
} kinds[] = {
    {"jdbc:sqlite:", mr_sql_read_sqlite_url},
    {"jdbc:postgresql:", mr_sql_read_postgres_url},
    {"jdbc:mariadb:", mr_sql_read_mariadb_url},
    {"jdbc:mysql:", mr_sql_read_mysql_url},
    {"jdbc:sqlserver:", mr_sql_read_sql_server_url},
    {"jdbc:oracle:", mr_sql_read_oracle_url},
    {"jdbc:odbc:", mr_sql_read_odbc_url},
    {"jdbc:h2:", .java_only = "H2"},
    {"jdbc:derby:", .java_only = "Derby"},
    {"jdbc:hsqldb:", .java_only = "HSQLDB"},
};

static mr_status read_url(mr_sql_database *database, mr_setup *setup, const char *key,
                          mr_error *err)
{
    const char *url = database->settings.url.ptr;
    for (size_t i = 0; i < MR_COUNT(kinds); i++) {
        size_t length = strlen(kinds[i].prefix);
        if (g_ascii_strncasecmp(url, kinds[i].prefix, length) != 0)
            continue;
        if (kinds[i].read)
            return kinds[i].read(database, setup, key, url + length, err);
        return mr_fail(err, MR_ERR_CONFIG,
                       "%s runs only in Java; use SQLite instead (jdbc:sqlite:FILE), or a server "
                       "such as PostgreSQL",
                       kinds[i].java_only);
    }
    if (!g_str_has_prefix(url, "jdbc:"))
        return mr_fail(err, MR_ERR_CONFIG,
                       "expected a JDBC URL, such as jdbc:postgresql://host/database");
    const char *kind = url + strlen("jdbc:");
    return mr_fail(err, MR_ERR_CONFIG,
                   "there is no driver for 'jdbc:%.*s'; install that database's ODBC driver and "
                   "write jdbc:odbc:DSN, or jdbc:odbc:Driver={NAME};KEY=VALUE",
                   (int)strspn(kind, G_CSET_a_2_z G_CSET_DIGITS "-"), kind);
}

const mr_sql_database *mr_setup_sql(mr_setup *setup, const char *key,
                                    const mr_sql_settings *settings)
{
    mr_sql_database *database = mr_arena_alloc(mr_setup_arena(setup), sizeof *database);
    *database = (mr_sql_database){
        .settings = *settings, .connect_timeout = DEFAULT_CONNECT_TIMEOUT, .zones = mr_zones_new()};
    mr_setup_defer(setup, mr_zones_free, database->zones);
    database->zone.region = mr_zones_system(database->zones);
    /* As in Java, a local time that occurs twice is the later. */
    database->zone.is_standard = true;
    if (settings->retries <= 0)
        database->settings.retries = DEFAULT_RETRIES;
    if (settings->retry_pause <= 0)
        database->settings.retry_pause = DEFAULT_RETRY_PAUSE;

    mr_error err;
    if (read_url(database, setup, key, &err) == MR_OK)
        return database;
    mr_setup_error(setup, key, "%s", err.message);
    return NULL;
}

const char *mr_sql_name(const mr_sql_database *database)
{
    return database->name;
}

mr_sql_dialect mr_sql_dialect_of(const mr_sql_database *database)
{
    return database->driver->dialect;
}

bool mr_sql_pipelines(const mr_sql_database *database)
{
    return database->driver->send != NULL;
}
