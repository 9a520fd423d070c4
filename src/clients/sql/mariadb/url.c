/* Translating the URLs of MariaDB's and MySQL's JDBC drivers. */
#include "clients/sql/mariadb/mariadb.h"

static const char harmless[] =
    "allowLoadLocalInfile allowLocalInfile allowMultiQueries allowPublicKeyRetrieval "
    "autoReconnect cacheCallableStmts cachePrepStmts cacheResultSetMetadata "
    "cacheServerConfiguration characterEncoding characterSetResults defaultFetchSize "
    "elideSetAutoCommits failOverReadOnly maintainTimeStats maxAllowedPacket maxReconnects "
    "netTimeoutForStreamingResults nullCatalogMeansCurrent permitMysqlScheme prepStmtCacheSize "
    "prepStmtCacheSqlLimit rewriteBatchedStatements tcpKeepAlive tcpNoDelay useBulkStmts "
    "useCursorFetch useJDBCCompliantTimezoneShift useLegacyDatetimeCode useLocalSessionState "
    "useServerPrepStmts useUnicode zeroDateTimeBehavior";

/* The switches that came before sslMode. MariaDB's driver verifies by default; MySQL's does not. */
static mr_maria_tls take_old_switches(mr_sql_url *url, bool is_mysql)
{
    bool is_wanted = mr_sql_url_take_flag(url, "useSSL", is_mysql);
    bool is_required = mr_sql_url_take_flag(url, "requireSSL", false);
    bool verifies = mr_sql_url_take_flag(url, "verifyServerCertificate", !is_mysql);
    bool trusts = mr_sql_url_take_flag(url, "trustServerCertificate", false);
    bool skips_host = mr_sql_url_take_flag(url, "disableSslHostnameVerification", is_mysql);
    if (!is_wanted && !is_required)
        return MR_MARIA_NO_TLS;
    if (verifies && !trusts)
        return skips_host ? MR_MARIA_VERIFY_AUTHORITY : MR_MARIA_VERIFY_HOST;
    bool was_asked_for = is_required || mr_sql_url_take(url, "useSSL");
    return was_asked_for ? MR_MARIA_REQUIRE_TLS : MR_MARIA_PREFER_TLS;
}

static void take_tls(mr_maria_details *details, mr_sql_database *database, bool is_mysql)
{
    static const char *const modes[] = {"disable disabled false",
                                        "preferred",
                                        "trust required",
                                        "verify-ca verify_ca",
                                        "verify-full verify_full verify_identity true",
                                        NULL};
    mr_sql_url *url = &details->url;
    details->tls = mr_sql_url_take_choice(url, "sslMode", modes, take_old_switches(url, is_mysql));
    details->authorities = mr_sql_url_take(url, "serverSslCert sslCa");
    if (details->authorities && g_str_has_prefix(details->authorities, "-----"))
        url->invalid = "serverSslCert";
    details->certificate = mr_sql_url_take(url, "sslCert");
    details->key = mr_sql_url_take(url, "sslKey");
    database->key_password = mr_sql_url_take(url, "keyPassword");
    details->protocols =
        mr_sql_url_take(url, "enabledSslProtocols enabledTLSProtocols tlsVersions");
}

static mr_status take_zone(mr_maria_details *details, mr_sql_database *database, mr_error *err)
{
    MR_TRY(mr_zones_load(database->zones, err));
    const char *name = mr_sql_url_take(&details->url, "serverTimezone connectionTimeZone");
    details->zone = database->zone;
    details->has_zone = name && strcmp(name, "LOCAL") != 0;
    if (details->has_zone && !mr_sql_find_zone(database->zones, name, &details->zone))
        return mr_fail(err, MR_ERR_CONFIG,
                       "the URL's time zone must be UTC, an offset such as +02:00, or a region "
                       "such as Europe/Berlin");
    return MR_OK;
}

static mr_status read_url(mr_sql_database *database, mr_arena *arena, const char *rest,
                          bool is_mysql, mr_error *err)
{
    /* Whatever the mode, such as "failover:", the hosts are tried in order. */
    size_t mode_length = strspn(rest, G_CSET_a_2_z "-");
    if (g_str_has_prefix(rest + mode_length, "://"))
        rest += mode_length + 1;
    mr_maria_details *details = mr_arena_zero(arena, sizeof *details);
    mr_sql_url *url = &details->url;
    url->arena = arena;
    MR_TRY(mr_sql_url_read(url, rest, 3306, err));
    const char *query = strchr(rest, '?');
    mr_sql_url_read_query(url, query ? query + 1 : "", is_mysql);
    mr_sql_url_take_credentials(url, database);
    mr_sql_url_take_timeouts(url, database, 1);
    take_tls(details, database, is_mysql);
    MR_TRY(take_zone(details, database, err));
    details->socket_path = mr_sql_url_take(url, "localSocket");
    details->compresses = mr_sql_url_take_flag(url, "useCompression", false);
    details->session_variables = mr_sql_url_take(url, "sessionVariables");
    details->first_statement = mr_sql_url_take(url, "initSql");
    details->tiny_is_boolean = mr_sql_url_take_flag(url, "tinyInt1isBit", true);
    details->year_is_date = mr_sql_url_take_flag(url, "yearIsDateType", true);

    database->driver = &mr_sql_mariadb;
    database->details = details;
    database->name =
        mr_arena_printf(arena, "%s at %s", is_mysql ? "MySQL" : "MariaDB", url->place).ptr;
    return mr_sql_url_finish(url, harmless, err);
}

mr_status mr_sql_read_mariadb_url(mr_sql_database *database, mr_setup *setup, const char *key,
                                  const char *rest, mr_error *err)
{
    return read_url(database, mr_setup_arena(setup), rest, false, err);
}

mr_status mr_sql_read_mysql_url(mr_sql_database *database, mr_setup *setup, const char *key,
                                const char *rest, mr_error *err)
{
    return read_url(database, mr_setup_arena(setup), rest, true, err);
}
