/* The options of an HTTP client, and making one from them without connecting. */
#include <errno.h>
#include <stdio.h>

#include "clients/http/client.h"
#include "millrace/text.h"

const mr_option mr_http_options[] = {
    {.name = "userName",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "The user, for basic authentication.",
     .offset = offsetof(mr_http_settings, user_name)},
    {.name = "password",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The password, for basic authentication.",
     .offset = offsetof(mr_http_settings, password)},
    {.name = "bearerToken",
     .type = MR_OPT_STRING,
     .secret = true,
     .non_empty = true,
     .help = "A token to send as 'Authorization: Bearer'.",
     .offset = offsetof(mr_http_settings, bearer_token)},
    {.name = "caCertificate",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "A PEM file of the certificate authorities to trust, in place of the system's.",
     .offset = offsetof(mr_http_settings, ca_certificate)},
    {.name = "clientCertificate",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "A PEM or PKCS#12 file with the certificate to present to the server.",
     .offset = offsetof(mr_http_settings, client_certificate)},
    {.name = "clientKey",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "A PEM file with the private key, unless clientCertificate holds it.",
     .offset = offsetof(mr_http_settings, client_key)},
    {.name = "clientKeyPassword",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The password of the private key or the PKCS#12 file.",
     .offset = offsetof(mr_http_settings, client_key_password)},
    {.name = "acceptInvalidCert",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .tuning = true,
     .help = "Check neither the server's certificate nor its name. Prefer caCertificate.",
     .offset = offsetof(mr_http_settings, accept_invalid_certificate)},
    {.name = "useCompression",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .tuning = true,
     .help = "Send request bodies gzipped, and accept gzipped replies.",
     .offset = offsetof(mr_http_settings, use_compression)},
    {.name = "connectTimeout",
     .type = MR_OPT_DURATION,
     .min = "1",
     .tuning = true,
     .help = "The longest wait for a connection. By default 10 seconds.",
     .offset = offsetof(mr_http_settings, connect_timeout)},
    {.name = "requestTimeout",
     .type = MR_OPT_DURATION,
     .min = "1",
     .tuning = true,
     .help = "The longest that one request and its reply may take. By default 2 minutes.",
     .offset = offsetof(mr_http_settings, request_timeout)},
    {.name = "maxReplySize",
     .type = MR_OPT_SIZE,
     .min = "1",
     .tuning = true,
     .help = "The largest reply to accept, after decompression. By default 64 MiB.",
     .offset = offsetof(mr_http_settings, max_reply_size)},
    {.name = "proxy",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "The URL of a proxy, or \"\" for none. By default, as http_proxy, https_proxy and "
             "no_proxy say.",
     .offset = offsetof(mr_http_settings, proxy)},
    {0},
};

void mr_http_claim_authorization(mr_http *http, mr_setup *setup)
{
    if (http->has_authorization)
        mr_setup_error(setup, NULL, "more than one way to authenticate with %s is set; keep one",
                       http->service);
    http->has_authorization = true;
}

void mr_http_add_header(mr_http *http, mr_setup *setup, const char *name, mr_str value,
                        bool is_secret)
{
    if (!http)
        return;
    /* A secret that came from a file often ends in a line break. */
    value = mr_text_trim(value);
    if (!mr_header_prepend(&http->headers, http->arena, mr_str_from(name), value))
        mr_setup_error(
            setup, NULL,
            "the value for the %s header holds a line break or another control character", name);
    if (g_ascii_strcasecmp(name, "Authorization") == 0)
        mr_http_claim_authorization(http, setup);
    if (is_secret && value.len) {
        const char *scheme_end = memchr(value.ptr, ' ', value.len);
        mr_http_hide(http, value);
        if (scheme_end)
            mr_http_hide(http, mr_str_between(scheme_end + 1, value.ptr + value.len));
    }
}

static void add_authorization(mr_http *http, mr_setup *setup, mr_str scheme, mr_str token)
{
    mr_http_add_header(http, setup, "Authorization",
                       mr_arena_concat(http->arena, scheme, mr_text_trim(token)), true);
}

static void add_basic(mr_http *http, mr_setup *setup, mr_str user, mr_str password)
{
    mr_str pair = mr_arena_printf(http->arena, "%.*s:%.*s", MR_STR_ARG(user), MR_STR_ARG(password));
    g_autofree char *token = g_base64_encode((const guchar *)pair.ptr, pair.len);
    add_authorization(http, setup, MR_STR("Basic "), mr_str_from(token));
    mr_http_hide(http, password.len ? password : user);
}

static void authenticate(mr_http *http, mr_setup *setup, const char *user_info)
{
    const mr_http_settings *settings = &http->settings;
    if (user_info) {
        g_auto(GStrv) parts = g_strsplit(user_info, ":", 2);
        add_basic(http, setup, mr_str_from(parts[0]), mr_str_from(parts[0] ? parts[1] : NULL));
    }
    if (settings->user_name.ptr && settings->password.ptr)
        add_basic(http, setup, settings->user_name, settings->password);
    else if (settings->user_name.ptr || settings->password.ptr)
        mr_setup_error(setup, settings->password.ptr ? "password" : "userName",
                       "'userName' and 'password' must be given together");
    if (settings->bearer_token.ptr)
        add_authorization(http, setup, MR_STR("Bearer "), settings->bearer_token);
}

/* Turns a location into the path of a readable file. Returns its first byte, or EOF. */
static int find_file(mr_setup *setup, const char *key, mr_str *location)
{
    const char *path = location->ptr ? mr_setup_local_path(setup, key, *location) : NULL;
    if (!path)
        return EOF;
    *location = mr_str_from(path);
    mr_setup_reads(setup, key, path);
    FILE *file = fopen(path, "rbe");
    int first = file ? getc(file) : EOF;
    if (first == EOF)
        mr_setup_error(setup, key, "cannot read '%s': %s", path,
                       file && feof(file) ? "it is empty" : g_strerror(errno));
    if (file)
        (void)fclose(file);
    return first;
}

static void find_certificates(mr_http *http, mr_setup *setup)
{
    enum {
        DER_SEQUENCE = 0x30
    };
    mr_http_settings *settings = &http->settings;
    find_file(setup, "caCertificate", &settings->ca_certificate);
    find_file(setup, "clientKey", &settings->client_key);
    http->certificate_is_pkcs12 =
        find_file(setup, "clientCertificate", &settings->client_certificate) == DER_SEQUENCE;
    if (settings->client_key.ptr && !settings->client_certificate.ptr)
        mr_setup_error(setup, "clientKey", "'clientKey' needs 'clientCertificate'");
}

/* The messages do not quote the URL: in a malformed one, a password cannot be told apart. */
static const char *fault_of(GUri *uri)
{
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || strpbrk(host, " @") || strchr(g_uri_get_path(uri), '@') ||
        !(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")))
        return "must be a URL such as http://host:port or https://host, with any special "
               "characters of a password percent-encoded";
    if (g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return "must not have a '?' or '#' part; in a password, write %3F or %23";
    return NULL;
}

static mr_http *set_up(mr_setup *setup, const char *service, const char *url, const char *user_info,
                       const mr_http_settings *settings)
{
    mr_http *http = mr_http_new(service, mr_str_from(url), settings);
    mr_setup_defer(setup, mr_http_free, http);
    authenticate(http, setup, user_info);
    find_certificates(http, setup);
    return http;
}

mr_http *mr_setup_http(mr_setup *setup, const char *key, const char *service, mr_str url,
                       const mr_http_settings *settings)
{
    if (!url.ptr)
        return set_up(setup, service, "", NULL, settings);
    const char *text = mr_arena_copy(mr_setup_arena(setup), mr_text_trim(url)).ptr;
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_ENCODED_PATH, NULL);
    const char *fault = fault_of(uri);
    if (fault) {
        mr_setup_error(setup, key, "%s", fault);
        return NULL;
    }
    g_autofree char *bare = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    return set_up(setup, service, bare, g_uri_get_userinfo(uri), settings);
}
