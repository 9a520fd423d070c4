/* The HTTP server, on libmicrohttpd, which is loaded on first use. */
#include "server/web.h"

#include <glib.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdarg.h>
#include <stdatomic.h>

#include "base/library.h"
#include "document/json_put.h"
#include "server/listener.h"

#define FUNCTIONS(X)                                                                               \
    X(MHD_start_daemon)                                                                            \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)                                                                        \
    X(MHD_get_reason_phrase_for)

static struct {
    FUNCTIONS(MR_LIBRARY_MEMBER)
} lib;

static mr_library library = {"libmicrohttpd.so.12",
                             "serving HTTP needs libmicrohttpd (the package libmicrohttpd12)",
                             FUNCTIONS(MR_LIBRARY_NAME), &lib};

enum {
    MOST_BODY_BYTES = MR_WEB_MOST_BODY_MIB << 20,
    /* A body of no stated length can only be refused at its end. Past this, it is cut off. */
    MOST_DISCARDED_BYTES = 16 * MOST_BODY_BYTES,
    MOST_CONNECTIONS = 256,
    IDLE_SECONDS = 30,
    STACK_BYTES = 4 << 20,
};

struct mr_web {
    mr_web_spec spec;
    struct MHD_Daemon *daemon;
    char *certificate;
    char *key;
    char *url;
    atomic_bool has_started;
    char *complaint; /* The library's first, before that. */
};

typedef struct {
    mr_web_request request;
    mr_buf body;
    size_t received;
} exchange;

const char *mr_web_header(const mr_web_request *request, const char *name)
{
    return lib.MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *mr_web_parameter(const mr_web_request *request, const char *name)
{
    return lib.MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool mr_web_refuse(mr_web_reply *reply, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    reply->status = status;
    reply->body.len = 0;
    mr_buf_put(&reply->body, '{');
    mr_json_put_count(&reply->body, "status", status);
    mr_json_put_string(&reply->body, "error", lib.MHD_get_reason_phrase_for(status));
    mr_json_put_string(&reply->body, "message", message);
    mr_buf_put(&reply->body, '}');
    return false;
}

static bool refuse_body(mr_web_reply *reply)
{
    return mr_web_refuse(reply, MHD_HTTP_CONTENT_TOO_LARGE,
                         "A request's body may be %d MiB at most.", MR_WEB_MOST_BODY_MIB);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, mr_web_reply *reply)
{
    struct MHD_Response *response = lib.MHD_create_response_from_buffer(
        reply->body.len, reply->body.data, MHD_RESPMEM_MUST_COPY);
    const char *const headers[][2] = {
        {reply->body.len ? "Content-Type" : NULL, reply->type ? reply->type : "application/json"},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'; "
                                    "require-trusted-types-for 'script'"},
        {reply->header_name, reply->header_value},
    };
    mr_buf_free(&reply->body);
    if (!response)
        return MHD_NO;
    for (size_t i = 0; i < MR_COUNT(headers); i++) {
        if (headers[i][0])
            lib.MHD_add_response_header(response, headers[i][0], headers[i][1]);
    }
    enum MHD_Result result =
        lib.MHD_queue_response(connection, reply->status ? reply->status : MHD_HTTP_OK, response);
    lib.MHD_destroy_response(response);
    return result;
}

static bool admit(const mr_web *web, const mr_web_request *request, mr_web_reply *reply)
{
    const char *length = mr_web_header(request, "Content-Length");
    if (web->spec.admit && !web->spec.admit(web->spec.data, request, reply))
        return false;
    return !length || g_ascii_strtoull(length, NULL, 10) <= MOST_BODY_BYTES || refuse_body(reply);
}

static enum MHD_Result take_body(exchange *current, const char *piece, size_t *length)
{
    current->received += *length;
    if (current->received <= MOST_BODY_BYTES)
        mr_buf_append(&current->body, (mr_str){piece, *length});
    *length = 0;
    return current->received <= MOST_DISCARDED_BYTES ? MHD_YES : MHD_NO;
}

/* Called with the headers, with each piece of the body, and at its end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *length, void **state)
{
    const mr_web *web = data;
    exchange *current = *state;
    mr_web_reply reply = {0};
    if (!current) {
        *state = current = g_new0(exchange, 1);
        current->request = (mr_web_request){g_str_equal(method, "HEAD") ? "GET" : method, path,
                                            .arena = mr_arena_new(), .connection = connection};
        return admit(web, &current->request, &reply) ? MHD_YES : send_reply(connection, &reply);
    }
    if (*length)
        return take_body(current, piece, length);
    current->request.body = mr_buf_str(&current->body);
    if (current->received > MOST_BODY_BYTES)
        refuse_body(&reply);
    else
        web->spec.handle(web->spec.data, &current->request, &reply);
    return send_reply(connection, &reply);
}

static void on_completion(void *data, struct MHD_Connection *connection, void **state,
                          enum MHD_RequestTerminationCode why)
{
    exchange *current = g_steal_pointer(state);
    if (!current)
        return;
    mr_arena_free(current->request.arena);
    mr_buf_free(&current->body);
    g_free(current);
}

static MR_PRINTF(2, 0) void on_complaint(void *data, const char *format, va_list arguments)
{
    mr_web *web = data;
    g_autofree char *text = g_strchomp(g_strdup_vprintf(format, arguments));
    if (web->has_started)
        mr_log(MR_LOG_DEBUG, "Server", "%s", text);
    else if (!web->complaint)
        web->complaint = g_steal_pointer(&text);
}

static mr_status read_pem(const char *path, char **text, mr_error *err)
{
    g_autoptr(GError) error = NULL;
    return !path || g_file_get_contents(path, text, NULL, &error)
               ? MR_OK
               : mr_fail(err, MR_ERR_FATAL, "%s", error->message);
}

static struct MHD_Daemon *start_daemon(mr_web *web, int socket)
{
    struct MHD_OptionItem secure[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, web->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, web->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
                     MHD_USE_ERROR_LOG | (web->key ? MHD_USE_TLS : 0);
    return lib.MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, web, MHD_OPTION_EXTERNAL_LOGGER, on_complaint, web,
        MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_NOTIFY_COMPLETED, on_completion, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_ARRAY,
        web->key ? secure : &secure[MR_COUNT(secure) - 1], MHD_OPTION_END);
}

static mr_status start(mr_web *web, mr_error *err)
{
    mr_web_spec *spec = &web->spec;
    int socket;
    MR_TRY(mr_library_load(&library, err));
    MR_TRY(read_pem(spec->certificate_path, &web->certificate, err));
    MR_TRY(read_pem(spec->key_path, &web->key, err));
    MR_TRY(mr_listen(spec->address, &spec->port, &socket, err));
    bool is_ipv6 = strchr(spec->address, ':');
    web->url = g_strdup_printf("http%s://%s%s%s:%" PRId64, web->key ? "s" : "", is_ipv6 ? "[" : "",
                               spec->address, is_ipv6 ? "]" : "", spec->port);
    web->daemon = start_daemon(web, socket);
    web->has_started = true;
    if (web->daemon)
        return MR_OK;
    mr_fail(err, MR_ERR_FATAL, "%s", web->complaint ? web->complaint : "the server did not start");
    return web->key ? mr_error_prefix(err, "cannot use the certificate %s with the key %s",
                                      spec->certificate_path, spec->key_path)
                    : err->status;
}

mr_status mr_web_start(const mr_web_spec *spec, mr_web **web, mr_error *err)
{
    *web = g_new0(mr_web, 1);
    (*web)->spec = *spec;
    mr_status status = start(*web, err);
    if (status != MR_OK)
        mr_web_stop(g_steal_pointer(web));
    return status;
}

void mr_web_stop(mr_web *web)
{
    if (!web)
        return;
    if (web->daemon)
        lib.MHD_stop_daemon(web->daemon);
    g_free(web->certificate);
    g_free(web->key);
    g_free(web->url);
    g_free(web->complaint);
    g_free(web);
}

const char *mr_web_url(const mr_web *web)
{
    return web->url;
}
