/* Translating the URL of PostgreSQL's JDBC driver for libpq. */
#include "clients/sql/url.h"

#include "clients/sql/postgres/postgres.h"

static const char harmless[] =
    "adaptiveFetch adaptiveFetchMaximum adaptiveFetchMinimum allowEncodingChanges "
    "assumeMinServerVersion autosave binaryTransfer binaryTransferDisable binaryTransferEnable "
    "cancelSignalTimeout charSet characterEncoding cleanupSavepoints databaseMetadataCacheFields "
    "defaultRowFetchSize disableColumnSanitiser escapeSyntaxCallMode hostRecheckSeconds "
    "loadBalanceHosts loggerFile loggerLevel loginTimeout logServerErrorDetail "
    "logUnclosedConnections maxResultBuffer preferQueryMode preparedStatementCacheQueries "
    "preparedStatementCacheSizeMiB protocolVersion readOnlyMode receiveBufferSize "
    "reWriteBatchedInserts sendBufferSize sslResponseTimeout tcpKeepAlive tcpNoDelay "
    "unknownLength useUnicode";

static void set(mr_pg_details *details, const char *keyword, const char *value)
{
    if (!value)
        return;
    details->keywords[details->count] = keyword;
    details->values[details->count++] = value;
}

static void set_hosts(mr_pg_details *details, const mr_sql_url *url)
{
    const char *hosts = "";
    const char *ports = "";
    for (size_t i = 0; i < url->host_count; i++) {
        hosts = mr_arena_printf(url->arena, "%s,%s", hosts, url->hosts[i].name).ptr;
        ports = mr_arena_printf(url->arena, "%s,%d", ports, url->hosts[i].port).ptr;
    }
    set(details, "host", hosts + 1);
    set(details, "port", ports + 1);
}

static void set_target(mr_pg_details *details, mr_sql_url *url)
{
    static const char *const theirs[] = {"any", "primary master", "secondary slave",
                                         "preferSecondary preferSlave", NULL};
    static const char *const ours[] = {"any", "read-write", "read-only", "prefer-standby"};
    set(details, "target_session_attrs",
        ours[mr_sql_url_take_choice(url, "targetServerType", theirs, 0)]);
}

static void set_tls(mr_pg_details *details, mr_sql_url *url, mr_sql_database *database)
{
    enum {
        DISABLE,
        ALLOW,
        PREFER,
        REQUIRE,
        VERIFY_CA,
        VERIFY_FULL
    };
    static const char *const modes[] = {"disable",   "allow",       "prefer", "require",
                                        "verify-ca", "verify-full", NULL};
    enum {
        USUAL,
        TRUSTING,
        SYSTEM
    };
    static const char *const factories[] = {"org.postgresql.ssl.LibPQFactory",
                                            "org.postgresql.ssl.NonValidatingFactory",
                                            "org.postgresql.ssl.DefaultJavaSSLFactory", NULL};
    int factory = mr_sql_url_take_choice(url, "sslfactory", factories, USUAL);
    int implied = factory == TRUSTING ? REQUIRE : VERIFY_FULL;
    int mode = mr_sql_url_take_choice(url, "sslmode", modes,
                                      mr_sql_url_take_flag(url, "ssl", false) ? implied : -1);
    const char *authorities = mr_sql_url_take(url, "sslrootcert");
    if (!authorities && factory == SYSTEM)
        authorities = "/etc/ssl/certs/ca-certificates.crt";
    database->key_password = mr_sql_url_take(url, "sslpassword");
    set(details, "sslmode", mode < 0 ? NULL : modes[mode]);
    set(details, "sslrootcert", authorities);
    set(details, "sslcert", mr_sql_url_take(url, "sslcert"));
    set(details, "sslkey", mr_sql_url_take(url, "sslkey"));
    set(details, "sslpassword", database->key_password);
    set(details, "channel_binding", mr_sql_url_take(url, "channelBinding"));
    set(details, "gssencmode", mr_sql_url_take(url, "gssEncMode"));
    set(details, "krbsrvname", mr_sql_url_take(url, "kerberosServerName"));
}

mr_status mr_sql_read_postgres_url(mr_sql_database *database, mr_setup *setup, const char *key,
                                   const char *rest, mr_error *err)
{
    mr_sql_url url = {mr_setup_arena(setup)};
    MR_TRY(mr_sql_url_read(&url, rest, 5432, err));
    const char *query = strchr(rest, '?');
    mr_sql_url_read_query(&url, query ? query + 1 : "", true);
    mr_sql_url_take_credentials(&url, database);
    mr_sql_url_take_timeouts(&url, database, 1000);

    mr_pg_details *details = mr_arena_zero(url.arena, sizeof *details);
    set_hosts(details, &url);
    set_target(details, &url);
    set_tls(details, &url, database);
    set(details, "dbname", url.path);
    set(details, "user", database->settings.user.ptr);
    set(details, "password", database->settings.password.ptr);
    set(details, "connect_timeout",
        mr_arena_printf(url.arena, "%" PRId64, database->connect_timeout / 1000).ptr);
    set(details, "client_encoding", "UTF8");
    set(details, "fallback_application_name", "millrace");
    set(details, "application_name", mr_sql_url_take(&url, "ApplicationName"));
    set(details, "options", mr_sql_url_take(&url, "options"));
    static const char *const string_types[] = {"varchar", "unspecified", NULL};
    details->leaves_text_untyped = mr_sql_url_take_choice(&url, "stringtype", string_types, 0);
    details->names_statements = mr_sql_url_take_number(&url, "prepareThreshold", 1) != 0;
    details->search_path = mr_sql_url_take(&url, "currentSchema");
    details->is_read_only = mr_sql_url_take_flag(&url, "readOnly", false);

    database->driver = &mr_sql_postgres;
    database->details = details;
    database->name = mr_arena_printf(url.arena, "PostgreSQL at %s", url.place).ptr;
    return mr_sql_url_finish(&url, harmless, err);
}
