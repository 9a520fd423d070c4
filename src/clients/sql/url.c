#include "clients/sql/url.h"

#include "millrace/text.h"

static mr_str unescape(mr_arena *arena, mr_str text)
{
    g_autofree char *spaced = g_strdelimit(g_strndup(text.ptr, text.len), "+", ' ');
    g_autofree char *plain = g_uri_unescape_string(spaced, NULL);
    return mr_arena_copy(arena, plain ? mr_str_from(plain) : text);
}

void mr_sql_url_add(mr_sql_url *url, mr_str name, mr_str value)
{
    mr_sql_parameter *parameter = mr_arena_alloc(url->arena, sizeof *parameter);
    *parameter = (mr_sql_parameter){mr_arena_copy(url->arena, name).ptr,
                                    mr_arena_copy(url->arena, value).ptr, .earlier = url->last};
    url->last = parameter;
}

static void add_pair(mr_sql_url *url, mr_str name, mr_str value, bool is_escaped)
{
    mr_sql_url_add(url, name, is_escaped ? unescape(url->arena, value) : value);
}

void mr_sql_url_read_query(mr_sql_url *url, const char *query, bool is_escaped)
{
    for (const char *end; *query; query = end + (*end == '&')) {
        end = strchrnul(query, '&');
        mr_str name = {query, strcspn(query, "=&")};
        if (name.len)
            add_pair(url, name, mr_str_between(MIN(query + name.len + 1, end), end), is_escaped);
    }
}

static bool read_host(mr_arena *arena, const char *text, mr_sql_host *host)
{
    bool is_bracketed = *text == '[';
    text += is_bracketed;
    size_t length = strspn(text, is_bracketed ? G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ":.%"
                                              : G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._");
    host->name = length ? mr_arena_copy(arena, (mr_str){text, length}).ptr : "localhost";
    text += length;
    if (is_bracketed && *text++ != ']')
        return false;
    guint64 port = (guint64)host->port;
    bool is_valid =
        !*text || (*text == ':' && g_ascii_string_to_unsigned(text + 1, 10, 1, 65535, &port, NULL));
    host->port = (int)port;
    return is_valid;
}

static mr_status read_hosts(mr_sql_url *url, mr_str text, int default_port, mr_error *err)
{
    g_auto(GStrv) hosts =
        g_strsplit(text.len ? mr_arena_copy(url->arena, text).ptr : "localhost", ",", -1);
    url->host_count = g_strv_length(hosts);
    url->hosts = mr_arena_alloc(url->arena, url->host_count * sizeof *url->hosts);
    for (size_t i = 0; i < url->host_count; i++) {
        url->hosts[i].port = default_port;
        if (!read_host(url->arena, hosts[i], &url->hosts[i]))
            return mr_fail(err, MR_ERR_CONFIG, "expected //host:port/database in the URL");
    }
    return MR_OK;
}

mr_status mr_sql_url_read(mr_sql_url *url, const char *text, int default_port, mr_error *err)
{
    mr_str hosts = MR_STR("");
    if (g_str_has_prefix(text, "//")) {
        hosts = (mr_str){text + 2, strcspn(text + 2, "/?")};
        text = hosts.ptr + hosts.len;
        text += *text == '/';
    }
    const char *at = memrchr(hosts.ptr, '@', hosts.len);
    if (at) {
        const char *colon = memchr(hosts.ptr, ':', (size_t)(at - hosts.ptr));
        add_pair(url, MR_STR("user"), mr_str_between(hosts.ptr, colon ? colon : at), true);
        if (colon)
            add_pair(url, MR_STR("password"), mr_str_between(colon + 1, at), true);
        hosts = mr_str_between(at + 1, hosts.ptr + hosts.len);
    }
    MR_TRY(read_hosts(url, hosts, default_port, err));
    mr_str path = {text, strcspn(text, "?")};
    /* The path shows in messages, so it must not be a misplaced password. */
    if (strcspn(text, "@;=&") < path.len)
        return mr_fail(err, MR_ERR_CONFIG, "expected //host:port/database?name=value in the URL");
    url->path = unescape(url->arena, path).ptr;
    url->place =
        mr_arena_printf(url->arena, "%s:%d/%s", url->hosts->name, url->hosts->port, url->path).ptr;
    return MR_OK;
}

static bool is_one_of(const char *name, const char *names)
{
    for (const char *end; *names; names = end + (*end == ' ')) {
        end = strchrnul(names, ' ');
        if (mr_str_equal_nocase(mr_str_between(names, end), mr_str_from(name)))
            return true;
    }
    return false;
}

/* The last one given wins. */
static const mr_sql_parameter *take(mr_sql_url *url, const char *names)
{
    const mr_sql_parameter *found = NULL;
    for (mr_sql_parameter *parameter = url->last; parameter; parameter = parameter->earlier) {
        if (is_one_of(parameter->name, names)) {
            parameter->is_taken = true;
            found = found ? found : parameter;
        }
    }
    return found;
}

const char *mr_sql_url_take(mr_sql_url *url, const char *names)
{
    const mr_sql_parameter *parameter = take(url, names);
    return parameter ? parameter->value : NULL;
}

int mr_sql_url_take_choice(mr_sql_url *url, const char *names, const char *const *choices,
                           int otherwise)
{
    const mr_sql_parameter *parameter = take(url, names);
    if (!parameter)
        return otherwise;
    for (int i = 0; choices[i]; i++) {
        if (is_one_of(*parameter->value ? parameter->value : "true", choices[i]))
            return i;
    }
    url->invalid = parameter->name;
    return otherwise;
}

bool mr_sql_url_take_flag(mr_sql_url *url, const char *names, bool otherwise)
{
    static const char *const choices[] = {"false no off 0", "true yes on 1", NULL};
    return mr_sql_url_take_choice(url, names, choices, otherwise);
}

int64_t mr_sql_url_take_number(mr_sql_url *url, const char *names, int64_t otherwise)
{
    const mr_sql_parameter *parameter = take(url, names);
    gint64 number = otherwise;
    if (parameter && !g_ascii_string_to_signed(parameter->value, 10, -1, INT_MAX, &number, NULL))
        url->invalid = parameter->name;
    return number;
}

void mr_sql_url_take_credentials(mr_sql_url *url, mr_sql_database *database)
{
    const char *user = mr_sql_url_take(url, "user userName UID");
    const char *password = mr_sql_url_take(url, "password PWD");
    if (user)
        database->settings.user = mr_str_from(user);
    if (password)
        database->settings.password = mr_str_from(password);
}

void mr_sql_url_take_timeouts(mr_sql_url *url, mr_sql_database *database, int64_t unit)
{
    int64_t connect = mr_sql_url_take_number(url, "connectTimeout", -1);
    int64_t silence = mr_sql_url_take_number(url, "socketTimeout", 0);
    if (connect >= 0)
        database->connect_timeout = connect * unit;
    database->silence_timeout = MAX(silence, 0) * unit;
}

mr_status mr_sql_url_finish(mr_sql_url *url, const char *harmless, mr_error *err)
{
    if (url->invalid)
        return mr_fail(err, MR_ERR_CONFIG, "the value of the URL's parameter '%s' is not supported",
                       url->invalid);
    take(url, harmless);
    for (const mr_sql_parameter *parameter = url->last; parameter; parameter = parameter->earlier) {
        if (parameter->is_taken)
            continue;
        /* One without a value may be the rest of a password. */
        if (!*parameter->value)
            return mr_fail(err, MR_ERR_CONFIG, "the URL has an unknown parameter with no value");
        const char *name = parameter->name;
        bool is_tls = strcasestr(name, "store") || strcasestr(name, "ssl");
        return mr_fail(err, MR_ERR_CONFIG, "the URL's parameter '%s' is not supported%s",
                       mr_text_excerpt(mr_str_from(name)).text,
                       is_tls ? "; docs/databases.md lists those for TLS, which take PEM files"
                              : "");
    }
    return MR_OK;
}
