/* ODBC connection strings: given outright, or made from the URLs of SQL Server and Oracle. */
#include "clients/sql/url.h"

#include "clients/sql/odbc/odbc.h"

/* Reads "name=value;name={va;lue}". */
static mr_status read_attributes(mr_sql_url *url, const char *text, mr_error *err)
{
    while (*(text += strspn(text, "; "))) {
        mr_str name = {text, strcspn(text, "=;")};
        text += name.len + (text[name.len] == '=');
        g_autoptr(GString) value = g_string_new(NULL);
        bool is_braced = *text == '{';
        for (text += is_braced; *text && (is_braced || *text != ';'); text++) {
            if (is_braced && *text == '}' && *++text != '}') {
                is_braced = false;
                break;
            }
            g_string_append_c(value, *text);
        }
        if (is_braced)
            return mr_fail(err, MR_ERR_CONFIG, "a '{' in the URL is not closed");
        mr_sql_url_add(url, name, mr_str_from(value->str));
    }
    return MR_OK;
}

static void add(GString *attributes, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    /* Not every driver understands braces, so they are used only where they must be. */
    if (!strpbrk(value, ";{} ")) {
        g_string_append_printf(attributes, "%s=%s;", name, value);
        return;
    }
    g_autoptr(GString) braced = g_string_new(value);
    g_string_replace(braced, "}", "}}", 0);
    g_string_append_printf(attributes, "%s={%s};", name, braced->str);
}

static void add_credentials(GString *attributes, const mr_sql_database *database)
{
    add(attributes, "UID", database->settings.user.ptr);
    add(attributes, "PWD", database->settings.password.ptr);
}

static void use(mr_sql_database *database, mr_arena *arena, const GString *attributes,
                const char *driver_name)
{
    mr_odbc_details *details = mr_arena_alloc(arena, sizeof *details);
    *details =
        (mr_odbc_details){mr_arena_copy(arena, mr_str_from(attributes->str)).ptr, driver_name};
    database->driver = &mr_sql_odbc;
    database->details = details;
}

mr_status mr_sql_read_odbc_url(mr_sql_database *database, mr_setup *setup, const char *key,
                               const char *rest, mr_error *err)
{
    mr_sql_url url = {mr_setup_arena(setup)};
    bool starts_with_source = rest[strcspn(rest, "=;")] != '=';
    g_autoptr(GString) attributes = g_string_new(starts_with_source ? "DSN=" : "");
    g_string_append_printf(attributes, "%s%s", rest, g_str_has_suffix(rest, ";") ? "" : ";");
    MR_TRY(read_attributes(&url, attributes->str, err));
    const char *source = mr_sql_url_take(&url, "DSN Driver");
    if (!source || !*source)
        return mr_fail(err, MR_ERR_CONFIG,
                       "expected jdbc:odbc:DSN, or jdbc:odbc:Driver={NAME};KEY=VALUE");
    if (!mr_sql_url_take(&url, "user userName UID"))
        add(attributes, "UID", database->settings.user.ptr);
    if (!mr_sql_url_take(&url, "password PWD"))
        add(attributes, "PWD", database->settings.password.ptr);
    mr_sql_url_take_credentials(&url, database);
    use(database, url.arena, attributes, NULL);
    database->name = mr_arena_printf(url.arena, "ODBC source '%s'", source).ptr;
    return MR_OK;
}

static void add_sql_server_options(GString *attributes, mr_sql_url *url)
{
    static const char *const theirs[] = {"false no", "true yes", "strict", NULL};
    static const char *const ours[] = {"no", "yes", "strict"};
    add(attributes, "Encrypt", ours[mr_sql_url_take_choice(url, "encrypt", theirs, 1)]);
    add(attributes, "TrustServerCertificate",
        ours[mr_sql_url_take_flag(url, "trustServerCertificate", false)]);
    add(attributes, "Trusted_Connection",
        ours[mr_sql_url_take_flag(url, "integratedSecurity", false)]);
    add(attributes, "MultiSubnetFailover",
        ours[mr_sql_url_take_flag(url, "multiSubnetFailover", false)]);
    add(attributes, "HostnameInCertificate", mr_sql_url_take(url, "hostNameInCertificate"));
    add(attributes, "ApplicationIntent", mr_sql_url_take(url, "applicationIntent"));
    add(attributes, "APP", mr_sql_url_take(url, "applicationName"));
}

mr_status mr_sql_read_sql_server_url(mr_sql_database *database, mr_setup *setup, const char *key,
                                     const char *rest, mr_error *err)
{
    mr_sql_url url = {mr_setup_arena(setup)};
    size_t length = strspn(rest, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/\\:-._");
    if (!g_str_has_prefix(rest, "//") || length == 2 || (rest[length] && rest[length] != ';'))
        return mr_fail(err, MR_ERR_CONFIG, "expected //host:port;name=value in the URL");
    g_autofree char *server = g_strdelimit(g_strndup(rest + 2, length - 2), ":", ',');
    MR_TRY(read_attributes(&url, rest + length, err));
    mr_sql_url_take_credentials(&url, database);
    database->connect_timeout =
        1000 * mr_sql_url_take_number(&url, "loginTimeout", database->connect_timeout / 1000);
    database->silence_timeout = MAX(mr_sql_url_take_number(&url, "socketTimeout", 0), 0);

    g_autoptr(GString) attributes = g_string_new(NULL);
    add(attributes, "Server", server);
    add(attributes, "Database", mr_sql_url_take(&url, "databaseName database"));
    add_sql_server_options(attributes, &url);
    add_credentials(attributes, database);
    use(database, url.arena, attributes, "for SQL Server");
    database->name = mr_arena_printf(url.arena, "SQL Server at %s", server).ptr;
    return mr_sql_url_finish(
        &url, "packetSize responseBuffering selectMethod sendStringParametersAsUnicode", err);
}

/* thin:user/password@//host:port/service, or an alias, a descriptor or host:port:SID after the @ */
mr_status mr_sql_read_oracle_url(mr_sql_database *database, mr_setup *setup, const char *key,
                                 const char *rest, mr_error *err)
{
    mr_arena *arena = mr_setup_arena(setup);
    const char *colon = strchr(rest, ':');
    const char *at = strrchr(rest, '@');
    if (!colon || !at || at < colon || strpbrk(at, "?;"))
        return mr_fail(err, MR_ERR_CONFIG,
                       "expected jdbc:oracle:thin:@//host:port/service, with no parameters; for "
                       "those, write jdbc:odbc:Driver={NAME};DBQ=ADDRESS");
    const char *slash = memchr(colon, '/', (size_t)(at - colon));
    if (slash) {
        database->settings.user = mr_arena_copy(arena, mr_str_between(colon + 1, slash));
        database->settings.password = mr_arena_copy(arena, mr_str_between(slash + 1, at));
    }
    const char *address = at + 1;
    g_auto(GStrv) parts = g_strsplit(address, ":", -1);
    if (g_strv_length(parts) == 3 && !strpbrk(address, "/("))
        address = mr_arena_printf(arena,
                                  "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=%s)(PORT=%s))"
                                  "(CONNECT_DATA=(SID=%s)))",
                                  parts[0], parts[1], parts[2])
                      .ptr;
    g_autoptr(GString) attributes = g_string_new(NULL);
    g_string_printf(attributes, "DBQ=%s;", address);
    add_credentials(attributes, database);
    use(database, arena, attributes, "Oracle");
    database->name = mr_arena_printf(arena, "Oracle at %s", at + 1).ptr;
    return MR_OK;
}
