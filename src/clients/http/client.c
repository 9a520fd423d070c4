/* Making a call: its URL, headers and body, and reading a reply as JSON. */
#include "clients/http/client.h"

#include <curl/curl.h>

#include "clients/http/address.h"
#include "millrace/json.h"

enum {
    DEFAULT_CONNECT_TIMEOUT_MS = 10 * 1000,
    DEFAULT_REQUEST_TIMEOUT_MS = 2 * 60 * 1000,
    DEFAULT_MAX_REPLY_SIZE = 64 << 20,
    MAX_REPLY_DEPTH = 256,
};

/* NULL to follow the environment, to whose proxy "localhost" would be another machine. */
static const char *proxy_for(const mr_http_settings *settings, const char *url)
{
    return !settings->proxy.ptr && mr_url_is_loopback(url) ? "" : settings->proxy.ptr;
}

mr_http *mr_http_new(const char *service, mr_str url, const mr_http_settings *settings)
{
    mr_arena *arena = mr_arena_new();
    while (url.len && url.ptr[url.len - 1] == '/')
        url.len--;
    mr_http *http = mr_arena_alloc(arena, sizeof *http);
    *http = (mr_http){
        .arena = arena,
        .service = mr_arena_copy(arena, mr_str_from(service)).ptr,
        .url = mr_arena_copy(arena, url).ptr,
        .settings = *settings,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .secrets = g_ptr_array_new_with_free_func(g_free),
    };
    if (!settings->connect_timeout)
        http->settings.connect_timeout = DEFAULT_CONNECT_TIMEOUT_MS;
    if (!settings->request_timeout)
        http->settings.request_timeout = DEFAULT_REQUEST_TIMEOUT_MS;
    if (!settings->max_reply_size)
        http->settings.max_reply_size = DEFAULT_MAX_REPLY_SIZE;
    http->proxy = proxy_for(settings, http->url);
    /* An empty value removes the header, and so the round trip that it asks for. */
    mr_header_prepend(&http->headers, arena, MR_STR("Expect"), MR_STR(""));
    return http;
}

void mr_http_free(void *client)
{
    mr_http *http = client;
    mr_connections_close(http);
    g_ptr_array_unref(http->secrets);
    mr_arena_free(http->arena);
}

const char *mr_http_url(const mr_http *http)
{
    return http->url;
}

static bool has_control_character(mr_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (g_ascii_iscntrl(text.ptr[i]))
            return true;
    return false;
}

bool mr_header_prepend(struct curl_slist **headers, mr_arena *arena, mr_str name, mr_str value)
{
    if (!name.len || has_control_character(name) || memchr(name.ptr, ':', name.len) ||
        has_control_character(value))
        return false;
    struct curl_slist *header = mr_arena_alloc(arena, sizeof *header);
    mr_str line = mr_arena_concat(arena, mr_arena_concat(arena, name, MR_STR(": ")), value);
    *header = (struct curl_slist){(char *)line.ptr, *headers};
    *headers = header;
    return true;
}

static mr_status add_header(mr_outgoing *request, mr_str name, mr_str value, mr_error *err)
{
    if (mr_header_prepend(&request->headers, request->arena, name, value))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "an HTTP header cannot hold a control character");
}

static mr_status complete(mr_http *http, mr_connection *connection, mr_outgoing *request,
                          mr_error *err)
{
    const mr_http_call *call = request->call;
    for (size_t i = 0; i < request->body.count; i++)
        request->body_size += request->body.items[i].len;
    const char *usual_type = request->body_size ? "application/json" : "";
    MR_TRY(add_header(request, MR_STR("Content-Type"),
                      mr_str_from(call->content_type ? call->content_type : usual_type), err));
    for (size_t i = 0; i < call->headers.count; i++)
        MR_TRY(add_header(request, call->headers.keys[i], call->headers.values[i], err));
    if (http->settings.use_compression && request->body_size) {
        mr_connection_gzip(connection, request);
        MR_TRY(add_header(request, MR_STR("Content-Encoding"), MR_STR("gzip"), err));
    }
    return http->sign ? http->sign(http->signer, request, err) : MR_OK;
}

mr_status mr_http_send(mr_http *http, const mr_http_call *call, mr_arena *arena,
                       mr_http_reply *reply, mr_error *err)
{
    *reply = (mr_http_reply){.status = MR_NO_REPLY, .body = MR_STR("")};
    const char *server = call->base ? call->base : http->url;
    mr_outgoing request = {
        .call = call,
        .arena = arena,
        .server = server,
        .proxy = call->base ? proxy_for(&http->settings, server) : http->proxy,
        .url = mr_arena_concat(arena, mr_str_from(server), mr_str_from(call->path)).ptr,
        .body = call->pieces.count ? call->pieces : (mr_str_list){&call->body, 1},
        .headers = http->headers,
    };
    mr_connection *connection;
    MR_TRY(mr_connection_take(http, &connection, err));
    mr_status status = complete(http, connection, &request, err);
    if (status == MR_OK)
        status = mr_connection_exchange(connection, &request, reply, err);
    mr_connection_give_back(connection);
    return status;
}

mr_str mr_http_header(const mr_http_reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->headers.count; i++) {
        if (mr_str_equal_nocase(reply->headers.keys[i], mr_str_from(name)))
            return reply->headers.values[i];
    }
    return MR_STR_NONE;
}

mr_status mr_http_read_json(mr_http *http, mr_status status, const mr_http_reply *reply,
                            mr_arena *arena, const mr_value **json, mr_error *err)
{
    mr_json_scan scan = {.max_depth = MAX_REPLY_DEPTH};
    mr_error ignored;
    if (mr_json_parse(arena, reply->body, &scan, json, &ignored) != MR_OK ||
        scan.offset != reply->body.len)
        *json = NULL;
    if (status != MR_OK || *json)
        return status;
    return mr_fail_service(err, MR_NO_REPLY, "%s sent a reply that is not JSON: '%s'",
                           http->service, mr_http_quote(http, arena, reply->body));
}

mr_status mr_http_send_json(mr_http *http, const mr_http_call *call, mr_arena *arena,
                            const mr_value **json, mr_error *err)
{
    mr_http_reply reply;
    mr_status status = mr_http_send(http, call, arena, &reply, err);
    return mr_http_read_json(http, status, &reply, arena, json, err);
}

const char *mr_url_escape(mr_arena *arena, mr_str text)
{
    /* As they are, these two would move along the path. */
    if (mr_str_equal(text, MR_STR(".")) || mr_str_equal(text, MR_STR("..")))
        return text.len == 1 ? "%2E" : "%2E%2E";
    g_autofree char *escaped =
        g_uri_escape_bytes((const guint8 *)(text.len ? text.ptr : ""), text.len, NULL);
    return mr_arena_copy(arena, mr_str_from(escaped)).ptr;
}
