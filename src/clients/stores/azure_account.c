/* An Azure storage account: where it is, and how its requests are authorised. */
#include "clients/stores/azure_account.h"

#include "millrace/text.h"

#define API_VERSION "2021-08-06"

const mr_option mr_azure_options[] = {
    {.name = "connectionString",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "With an AccountKey or a SharedAccessSignature. It wins over the next three.",
     .offset = offsetof(mr_azure_account, connection_string)},
    {.name = "accountName",
     .type = MR_OPT_STRING,
     .help = "The storage account.",
     .offset = offsetof(mr_azure_account, name)},
    {.name = "accountKey",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "One of its keys.",
     .offset = offsetof(mr_azure_account, key_text)},
    {.name = "sasToken",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "A shared access signature, in place of a key. With neither, access is anonymous.",
     .offset = offsetof(mr_azure_account, sas_token)},
    {.name = "endpoint",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "The account's URL, for an emulator or a domain of your own.",
     .offset = offsetof(mr_azure_account, endpoint)},
    {.type = MR_OPT_GROUP,
     .options = mr_store_http_options,
     .offset = offsetof(mr_azure_account, settings)},
    {0},
};

static mr_str setting(mr_arena *arena, char **settings, const char *name, mr_str otherwise)
{
    for (size_t length = strlen(name); *settings; settings++) {
        const char *text = g_strstrip(*settings);
        if (g_ascii_strncasecmp(text, name, length) == 0 && text[length] == '=')
            return mr_arena_copy(arena, mr_str_from(text + length + 1));
    }
    return otherwise;
}

static void read_connection_string(mr_azure_account *account, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    g_auto(GStrv) settings = g_strsplit(account->connection_string.ptr, ";", 0);
    account->name = setting(arena, settings, "AccountName", MR_STR_NONE);
    account->key_text = setting(arena, settings, "AccountKey", MR_STR_NONE);
    account->sas_token = setting(arena, settings, "SharedAccessSignature", MR_STR_NONE);
    if (!account->endpoint.ptr)
        account->endpoint = setting(arena, settings, "BlobEndpoint", MR_STR_NONE);
    if (!account->endpoint.ptr && account->name.ptr)
        account->endpoint = mr_arena_printf(
            arena, "%s://%s.blob.%s",
            setting(arena, settings, "DefaultEndpointsProtocol", MR_STR("https")).ptr,
            account->name.ptr,
            setting(arena, settings, "EndpointSuffix", MR_STR("core.windows.net")).ptr);
    if (!account->endpoint.ptr)
        mr_setup_error(setup, "connectionString", "it has neither AccountName nor BlobEndpoint");
}

static void prepare_token(mr_azure_account *account, mr_setup *setup)
{
    mr_str token = mr_text_trim(account->sas_token);
    size_t mark = token.len && token.ptr[0] == '?';
    account->sas_token =
        mr_arena_copy(mr_setup_arena(setup), (mr_str){token.ptr + mark, token.len - mark});
    g_autoptr(GHashTable) fields =
        g_uri_parse_params(account->sas_token.ptr, -1, "&", G_URI_PARAMS_NONE, NULL);
    const char *signature = fields ? g_hash_table_lookup(fields, "sig") : NULL;
    if (!signature)
        mr_setup_error(setup, NULL, "the shared access signature is not a query with a 'sig'");
    mr_http_hide(account->http, account->sas_token);
    mr_http_hide(account->http, mr_str_from(signature));
}

void mr_azure_prepare(void *self, mr_setup *setup)
{
    mr_azure_account *account = self;
    if (account->connection_string.len)
        read_connection_string(account, setup);
    account->http = mr_store_setup_http(setup, "Azure", account->endpoint, &account->settings);
    if (!account->http)
        return;
    if (account->endpoint.ptr)
        account->endpoint = mr_str_from(mr_http_url(account->http));
    if (account->key_text.ptr) {
        account->sas_token = MR_STR_NONE;
        if (!account->name.len)
            mr_setup_error(setup, NULL, "an account's key needs its name too");
        if (!mr_base64_decode(mr_setup_arena(setup), mr_text_trim(account->key_text),
                              &account->key))
            mr_setup_error(setup, NULL, "the account's key is not base64");
    } else if (account->sas_token.ptr) {
        prepare_token(account, setup);
    }
}

/* The account that one of Azure's own hosts stands for; absent for any other URL. */
static mr_str account_in(const char *url)
{
    static const char *const domains[] = {".blob.core.windows.net", ".blob.core.chinacloudapi.cn",
                                          ".blob.core.usgovcloudapi.net", NULL};
    if (!g_str_has_prefix(url, "https://"))
        return MR_STR_NONE;
    const char *host = url + strlen("https://");
    mr_str name = {host, strcspn(host, "./")};
    g_autofree char *domain = g_strndup(host + name.len, strcspn(host + name.len, "/"));
    return g_strv_contains(domains, domain) ? name : MR_STR_NONE;
}

/* A location may come from a document, so it cannot send the credentials to a host of its choice.
 */
mr_status mr_azure_locate(void *self, mr_str location, size_t *key_start, mr_error *err)
{
    const mr_azure_account *account = self;
    mr_str endpoint = account->endpoint;
    mr_str named = account_in(location.ptr);
    mr_str own = endpoint.ptr && !account->name.ptr ? account_in(endpoint.ptr) : account->name;
    if (endpoint.ptr && mr_str_starts_with(location, endpoint) && location.ptr[endpoint.len] == '/')
        *key_start = endpoint.len + 1;
    else if (!named.ptr)
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "it is neither at https://ACCOUNT.blob.core.windows.net nor at azure.endpoint");
    else if (own.ptr && !mr_str_equal_nocase(named, own))
        return mr_fail(err, MR_ERR_DOCUMENT, "it is not in the azure block's account, '%.*s'",
                       MR_STR_ARG(own));
    if (strstr(location.ptr, "?sig=") || strstr(location.ptr, "&sig="))
        return mr_fail(err, MR_ERR_DOCUMENT, "give the shared access signature as azure.sasToken");
    const char *container = location.ptr + *key_start;
    const char *end = container + strspn(container, G_CSET_a_2_z G_CSET_DIGITS "-$");
    if (end == container || (*end && *end != '/'))
        return mr_fail(err, MR_ERR_DOCUMENT, "a container's name must follow the account's URL");
    *key_start = (size_t)(end - location.ptr) + (*end == '/');
    return MR_OK;
}

static const char *server_of(const mr_azure_account *account, mr_arena *arena,
                             const mr_store_path *path)
{
    if (account->endpoint.ptr)
        return account->endpoint.ptr;
    const char *end = strchr(path->base + strlen("https://"), '/');
    return mr_arena_copy(arena, mr_str_between(path->base, end)).ptr;
}

static const char *resource_of(mr_arena *arena, const mr_store_path *path)
{
    return mr_arena_printf(arena, "/%s%s%s", mr_store_bucket(arena, path), path->key.len ? "/" : "",
                           mr_store_escape_key(arena, path->key))
        .ptr;
}

static const char *with_query(const mr_azure_account *account, mr_arena *arena, const char *start,
                              const char *query)
{
    const char *separator = !account->sas_token.ptr ? "" : *query ? "&" : "?";
    return mr_arena_printf(arena, "%s%s%s%.*s", start, query, separator,
                           MR_STR_ARG(account->sas_token))
        .ptr;
}

const char *mr_azure_url(const mr_azure_account *account, mr_arena *arena,
                         const mr_store_path *path)
{
    mr_str url =
        mr_arena_printf(arena, "%s%s", server_of(account, arena, path), resource_of(arena, path));
    return with_query(account, arena, url.ptr, "");
}

/* Shared Key authorisation. `headers` are the x-ms- ones. */
static const char *sign(const mr_azure_account *account, mr_arena *arena,
                        const mr_azure_request *request, const mr_params *headers,
                        const char *server)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n\n\n\n\n\n\n\n%s\n%s\n\n\n", request->method,
                    request->if_match ? request->if_match : "",
                    request->if_none_match ? request->if_none_match : "");
    for (size_t i = 0; i < headers->count; i++)
        g_string_append_printf(text, "%s:%s\n", headers->names[i].ptr, headers->values[i].ptr);
    g_string_append_printf(text, "/%s%s%s", account->name.ptr,
                           strchrnul(strstr(server, "://") + strlen("://"), '/'),
                           resource_of(arena, &request->path));
    const mr_params *query = &request->query;
    for (size_t i = 0; i < query->count; i++)
        g_string_append_printf(text, "\n%s:%s", query->names[i].ptr, query->values[i].ptr);

    g_autoptr(GHmac) hmac =
        g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)account->key.ptr, account->key.len);
    g_hmac_update(hmac, (const guchar *)text->str, (gssize)text->len);
    guint8 digest[32];
    g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});
    g_autofree char *signature = g_base64_encode(digest, sizeof digest);
    return mr_arena_printf(arena, "SharedKey %s:%s", account->name.ptr, signature).ptr;
}

mr_status mr_azure_send(const mr_azure_account *account, const mr_store_call *call,
                        const mr_azure_request *request, mr_http_reply *reply, mr_error *err)
{
    mr_arena *arena = call->arena;
    const mr_store_range *range = request->range;
    char now[sizeof "Sat, 01 Jan 2000 00:00:00 GMT"];
    (void)strftime(now, sizeof now, "%a, %d %b %Y %H:%M:%S GMT",
                   gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    mr_params headers = {0};
    mr_params_add(&headers, "x-ms-copy-source", request->copy_source);
    mr_params_add(&headers, "x-ms-date", now);
    mr_params_add(&headers, "x-ms-range", range ? mr_range_text(range, arena) : NULL);
    mr_params_add(&headers, "x-ms-source-if-match", request->source_if_match);
    mr_params_add(&headers, "x-ms-version", API_VERSION);
    const char *server = server_of(account, arena, &request->path);
    if (account->key.ptr)
        mr_params_add(&headers, "Authorization", sign(account, arena, request, &headers, server));
    mr_params_add(&headers, "If-Match", request->if_match);
    mr_params_add(&headers, "If-None-Match", request->if_none_match);
    mr_http_call sent = {
        request->method,
        with_query(account, arena, resource_of(arena, &request->path),
                   mr_params_query(&request->query, arena)),
        server,
        .cancel = call->cancel,
        .headers = mr_params_map(&headers),
        .receive = range ? range->receive : NULL,
        .data = range ? range->data : NULL,
        .keeps_headers = !range,
    };
    return mr_http_send(account->http, &sent, arena, reply, err);
}
