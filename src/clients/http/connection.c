/* Pooled connections, each used by one caller at a time, and one exchange over them. */
#include <errno.h>
#include <isa-l/igzip_lib.h>

#include "base/clock.h"
#include "clients/http/address.h"
#include "clients/http/client.h"
#include "clients/http/libcurl.h"
#include "config/secrets.h"

enum {
    /* Large enough for few system calls, and small enough to stay in the processor's cache. */
    UPLOAD_BUFFER = 256 << 10,
    LARGEST_KEPT_BUFFER = 4 << 20,
    CANCEL_CHECK_MS = 50,
    LONGEST_RETRY_AFTER_S = 24 * 60 * 60,
};

struct mr_connection {
    mr_http *http;
    mr_connection *next_idle;
    CURLM *multi; /* Holds the open sockets, and lets a wait end early. */
    CURL *easy;
    mr_buf compressed;
    uint8_t *gzip_tables;
    mr_str_list body;
    size_t next_piece;
    mr_str unsent; /* Of the piece before that one. */
    mr_buf received;
    const mr_http_call *call;
    bool is_reply_too_large;
    bool met_link_local;
    bool lacks_descriptors; /* libcurl would blame the server. */
    mr_error refusal;       /* From the call's `receive`. */
    int64_t heard_at;
    int times_sent;
    char error[CURL_ERROR_SIZE];
};

#define SET(connection, option, value)                                                             \
    mr_curl.easy_setopt((connection)->easy, CURLOPT_##option, value)

static int reply_status(const mr_connection *connection)
{
    long status = 0;
    mr_curl.easy_getinfo(connection->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t pass_on(mr_connection *connection, mr_str bytes)
{
    const mr_http_call *call = connection->call;
    connection->refusal.status = call->receive(call->data, bytes, &connection->refusal);
    connection->heard_at = mr_now();
    return connection->refusal.status == MR_OK ? bytes.len : CURL_WRITEFUNC_ERROR;
}

static size_t receive(char *bytes, size_t unit, size_t count, void *data)
{
    mr_connection *connection = data;
    if (connection->call->receive && reply_status(connection) / 100 == 2)
        return pass_on(connection, (mr_str){bytes, count});
    connection->heard_at = mr_now();
    size_t room = (size_t)connection->http->settings.max_reply_size - connection->received.len;
    size_t kept = MIN(count, room);
    mr_buf_append(&connection->received, (mr_str){bytes, kept});
    connection->is_reply_too_large = kept < count;
    return kept;
}

/* The only copy that a body undergoes before the kernel's. */
static size_t supply(char *out, size_t unit, size_t room, void *data)
{
    mr_connection *connection = data;
    mr_str *unsent = &connection->unsent;
    size_t given = 0;
    while (given < room && (unsent->len || connection->next_piece < connection->body.count)) {
        if (!unsent->len) {
            *unsent = connection->body.items[connection->next_piece++];
            continue;
        }
        size_t size = MIN(unsent->len, room - given);
        memcpy(out + given, unsent->ptr, size);
        *unsent = (mr_str){unsent->ptr + size, unsent->len - size};
        given += size;
    }
    return given;
}

static int rewind_body(void *data, curl_off_t offset, int origin)
{
    mr_connection *connection = data;
    connection->next_piece = 0;
    connection->unsent = MR_STR_NONE;
    return offset == 0 && origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static int start_sending(void *data, char *peer, char *local, int peer_port, int local_port)
{
    mr_connection *connection = data;
    /* Through a proxy, the URL is all that can be checked. */
    const char *url = "";
    mr_curl.easy_getinfo(connection->easy, CURLINFO_EFFECTIVE_URL, &url);
    if (connection->http->settings.refuses_link_local && mr_url_is_link_local(url)) {
        connection->met_link_local = true;
        return CURL_PREREQFUNC_ABORT;
    }
    connection->times_sent++;
    connection->heard_at = mr_now();
    rewind_body(data, 0, SEEK_SET);
    return CURL_PREREQFUNC_OK;
}

/* Sees the address that is really used: after each redirect, and whatever a name resolves to. */
static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *to)
{
    mr_connection *connection = data;
    if (connection->http->settings.refuses_link_local && mr_address_is_link_local(&to->addr)) {
        connection->met_link_local = true;
        return CURL_SOCKET_BAD;
    }
    int descriptor = socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
    connection->lacks_descriptors = descriptor < 0 && errno == EMFILE;
    return descriptor;
}

static void configure_tls(mr_connection *connection)
{
    const mr_http_settings *settings = &connection->http->settings;
    SET(connection, SSL_VERIFYPEER, settings->accept_invalid_certificate ? 0L : 1L);
    SET(connection, SSL_VERIFYHOST, settings->accept_invalid_certificate ? 0L : 2L);
    if (settings->ca_certificate.ptr) {
        SET(connection, CAINFO, settings->ca_certificate.ptr);
        SET(connection, CAPATH, NULL);
    }
    SET(connection, SSLCERT, settings->client_certificate.ptr);
    SET(connection, SSLCERTTYPE, connection->http->certificate_is_pkcs12 ? "P12" : "PEM");
    SET(connection, SSLKEY, settings->client_key.ptr);
    /* Without one, OpenSSL would ask at the terminal. */
    SET(connection, KEYPASSWD,
        settings->client_key_password.ptr ? settings->client_key_password.ptr : "");
}

static void configure(mr_connection *connection)
{
    const mr_http_settings *settings = &connection->http->settings;
    SET(connection, PROTOCOLS_STR, "http,https");
    SET(connection, HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(connection, USERAGENT, "millrace/" MR_VERSION);
    SET(connection, PATH_AS_IS, 1L);
    SET(connection, NOSIGNAL, 1L);
    SET(connection, QUICK_EXIT, 1L); /* Giving up does not wait for a name lookup. */
    SET(connection, TCP_KEEPALIVE, 1L);
    SET(connection, UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER);
    SET(connection, CONNECTTIMEOUT_MS, (long)MIN(settings->connect_timeout, INT_MAX));
    SET(connection, ACCEPT_ENCODING, settings->use_compression ? "gzip" : NULL);
    SET(connection, FOLLOWLOCATION, settings->max_redirects ? 1L : 0L);
    SET(connection, MAXREDIRS, (long)settings->max_redirects);
    SET(connection, OPENSOCKETFUNCTION, open_socket);
    SET(connection, OPENSOCKETDATA, connection);
    SET(connection, ERRORBUFFER, connection->error);
    SET(connection, WRITEFUNCTION, receive);
    SET(connection, WRITEDATA, connection);
    SET(connection, READFUNCTION, supply);
    SET(connection, READDATA, connection);
    SET(connection, SEEKFUNCTION, rewind_body);
    SET(connection, SEEKDATA, connection);
    SET(connection, PREREQFUNCTION, start_sending);
    SET(connection, PREREQDATA, connection);
    configure_tls(connection);
}

static mr_connection *new_connection(mr_http *http)
{
    mr_connection *connection = g_new0(mr_connection, 1);
    connection->http = http;
    connection->multi = mr_curl.multi_init();
    connection->easy = mr_curl.easy_init();
    if (!connection->multi || !connection->easy)
        g_error("cannot allocate a connection");
    configure(connection);
    return connection;
}

mr_status mr_connection_take(mr_http *http, mr_connection **connection, mr_error *err)
{
    MR_TRY(mr_libcurl_load(err));
    pthread_mutex_lock(&http->lock);
    mr_connection *idle = http->idle;
    if (idle)
        http->idle = idle->next_idle;
    pthread_mutex_unlock(&http->lock);
    *connection = idle ? idle : new_connection(http);
    return MR_OK;
}

static void empty(mr_buf *buffer)
{
    if (buffer->capacity > LARGEST_KEPT_BUFFER)
        mr_buf_free(buffer);
    buffer->len = 0;
}

void mr_connection_give_back(mr_connection *connection)
{
    mr_http *http = connection->http;
    empty(&connection->compressed);
    empty(&connection->received);
    pthread_mutex_lock(&http->lock);
    connection->next_idle = http->idle;
    http->idle = connection;
    pthread_mutex_unlock(&http->lock);
}

void mr_connections_close(mr_http *http)
{
    while (http->idle) {
        mr_connection *connection = http->idle;
        http->idle = connection->next_idle;
        mr_curl.easy_cleanup(connection->easy);
        mr_curl.multi_cleanup(connection->multi);
        mr_buf_free(&connection->compressed);
        mr_buf_free(&connection->received);
        g_free(connection->gzip_tables);
        g_free(connection);
    }
}

static void deflate_piece(struct isal_zstream *stream, mr_str piece, mr_buf *out)
{
    enum {
        INPUT_STEP = 1 << 30,
        OUTPUT_STEP = 64 << 10,
    };
    while (piece.len || (stream->end_of_stream && stream->internal_state.state != ZSTATE_END)) {
        uint32_t offered = (uint32_t)MIN(piece.len, INPUT_STEP);
        stream->next_in = (uint8_t *)piece.ptr;
        stream->avail_in = offered;
        stream->next_out = (uint8_t *)mr_buf_reserve(out, OUTPUT_STEP);
        stream->avail_out = OUTPUT_STEP;
        isal_deflate(stream);
        out->len += OUTPUT_STEP - stream->avail_out;
        piece = mr_str_between(piece.ptr + (offered - stream->avail_in), piece.ptr + piece.len);
    }
}

void mr_connection_gzip(mr_connection *connection, mr_outgoing *request)
{
    if (!connection->gzip_tables)
        connection->gzip_tables = g_malloc0(ISAL_DEF_LVL1_DEFAULT);
    struct isal_zstream stream;
    isal_deflate_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.level = 1;
    stream.level_buf = connection->gzip_tables;
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    for (size_t i = 0; i < request->body.count; i++)
        deflate_piece(&stream, request->body.items[i], &connection->compressed);
    stream.end_of_stream = true;
    deflate_piece(&stream, MR_STR(""), &connection->compressed);

    mr_str *whole = mr_arena_alloc(request->arena, sizeof *whole);
    *whole = mr_buf_str(&connection->compressed);
    request->body = (mr_str_list){whole, 1};
    request->body_size = whole->len;
}

static void aim(mr_connection *connection, const mr_outgoing *request)
{
    const mr_http_call *call = request->call;
    int64_t timeout = MIN(connection->http->settings.request_timeout, INT_MAX);
    SET(connection, URL, request->url);
    SET(connection, PROXY, request->proxy);
    SET(connection, NOPROXY, request->proxy ? "" : NULL);
    SET(connection, HTTPHEADER, request->headers);
    SET(connection, TIMEOUT_MS, (long)(call->timeout ? MIN(call->timeout, timeout) : timeout));
    SET(connection, CUSTOMREQUEST, call->method);
    SET(connection, HTTPGET, 1L);
    /* These two methods state a length even when it is zero. */
    if (request->body_size || g_str_equal(call->method, "POST") ||
        g_str_equal(call->method, "PUT")) {
        SET(connection, POST, 1L);
        SET(connection, POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
    } else if (g_str_equal(call->method, "HEAD")) {
        SET(connection, NOBODY, 1L);
    }
    connection->body = request->body;
    connection->error[0] = '\0';
    connection->call = call;
    connection->is_reply_too_large = connection->met_link_local = false;
    connection->lacks_descriptors = false;
    connection->refusal.status = MR_OK;
    connection->times_sent = 0;
}

static bool has_gone_silent(const mr_connection *connection)
{
    int64_t limit = connection->http->settings.silence_timeout;
    return limit && connection->times_sent &&
           (mr_now() - connection->heard_at) / MR_MILLISECOND >= limit;
}

static CURLcode transfer(mr_connection *connection, const mr_cancel *cancel)
{
    int running = 1;
    CURLMcode code = mr_curl.multi_add_handle(connection->multi, connection->easy);
    bool is_silent = false;
    while (code == CURLM_OK && running && !is_silent && !mr_cancel_is_set(cancel)) {
        code = mr_curl.multi_perform(connection->multi, &running);
        is_silent = has_gone_silent(connection);
        if (code == CURLM_OK && running)
            code = mr_curl.multi_poll(connection->multi, NULL, 0, CANCEL_CHECK_MS, NULL);
    }
    int others;
    const CURLMsg *done = mr_curl.multi_info_read(connection->multi, &others);
    CURLcode given_up = is_silent ? CURLE_OPERATION_TIMEDOUT : CURLE_ABORTED_BY_CALLBACK;
    CURLcode unfinished = code == CURLM_OK ? given_up : CURLE_FAILED_INIT;
    CURLcode result = done ? done->data.result : unfinished;
    mr_curl.multi_remove_handle(connection->multi, connection->easy);
    return result;
}

/* NULL for a failure that may pass. */
static const char *lasting_cause(CURLcode result, const char *detail)
{
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return "its certificate is not trusted (caCertificate names a private authority)";
    case CURLE_SSL_CACERT_BADFILE:
        return "caCertificate is not a file of PEM certificates";
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_BAD_FUNCTION_ARGUMENT:
        return "clientCertificate, clientKey or clientKeyPassword is wrong";
    case CURLE_TOO_MANY_REDIRECTS:
        return "it redirects too many times";
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return "it is not an HTTP server's address";
    default:
        return strstr(detail, "alert") && (strstr(detail, "certificate") || strstr(detail, " ca"))
                   ? "it wants a client certificate that it trusts (clientCertificate)"
                   : NULL;
    }
}

static mr_status fail_transfer(mr_connection *connection, const mr_outgoing *request,
                               CURLcode result, mr_error *err)
{
    mr_http *http = connection->http;
    if (connection->refusal.status != MR_OK)
        return (*err = connection->refusal).status;
    if (connection->met_link_local)
        return mr_fail(err, MR_ERR_FATAL, "%s leads to a link-local or cloud metadata address",
                       request->server);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return mr_stopped(err);
    if (connection->is_reply_too_large)
        return mr_fail(err, MR_ERR_FATAL, "%s sent a reply of more than maxReplySize, %zu bytes",
                       http->service, connection->received.len);
    const char *text = connection->lacks_descriptors ? g_strerror(EMFILE)
                       : *connection->error          ? connection->error
                                                     : mr_curl.easy_strerror(result);
    /* libcurl may quote a proxy's URL. */
    const char *detail = mr_http_quote(http, request->arena,
                                       mr_without_credentials(request->arena, mr_str_from(text)));
    const char *cause = lasting_cause(result, text);
    if (cause)
        return mr_fail(err, MR_ERR_FATAL, "cannot use %s at %s: %s: %s", http->service,
                       request->server, cause, detail);
    return mr_fail_service(err, MR_NO_REPLY, "no reply from %s at %s: %s", http->service,
                           request->server, detail);
}

static mr_status fail_status(mr_connection *connection, const mr_outgoing *request,
                             const mr_http_reply *reply, mr_error *err)
{
    mr_http *http = connection->http;
    char *target = NULL;
    curl_off_t seconds = 0;
    mr_curl.easy_getinfo(connection->easy, CURLINFO_REDIRECT_URL, &target);
    mr_curl.easy_getinfo(connection->easy, CURLINFO_RETRY_AFTER, &seconds);
    mr_str text = target
                      ? mr_arena_printf(request->arena, "a redirect, not followed, to %s", target)
                      : reply->body;
    const char *detail = mr_http_quote(http, request->arena, text);
    mr_fail_service(err, reply->status, "%s returned HTTP %d%s%s", http->service, reply->status,
                    *detail ? ": " : "", detail);
    err->retry_after = CLAMP(seconds, 0, LONGEST_RETRY_AFTER_S) * 1000;
    return MR_ERR_SERVICE;
}

static bool has_reply(const mr_connection *connection, CURLcode result)
{
    const mr_http_settings *settings = &connection->http->settings;
    if (result == CURLE_OK || (connection->is_reply_too_large && settings->cuts_long_replies))
        return true;
    /* A refusal counts even if the server then hung up, as one does on a body that is too large. */
    return connection->times_sent &&
           reply_status(connection) >= (settings->max_redirects ? 400 : 300) &&
           result != CURLE_ABORTED_BY_CALLBACK;
}

static mr_str_map reply_headers(const mr_connection *connection, mr_arena *arena)
{
    enum {
        MOST_HEADERS = 128
    };
    mr_str *names = mr_arena_alloc(arena, MOST_HEADERS * sizeof *names);
    mr_str *values = mr_arena_alloc(arena, MOST_HEADERS * sizeof *values);
    size_t count = 0;
    for (struct curl_header *header = NULL;
         count < MOST_HEADERS &&
         (header = mr_curl.easy_nextheader(connection->easy, CURLH_HEADER, -1, header));
         count++) {
        names[count] = mr_arena_copy(arena, mr_str_from(header->name));
        values[count] = mr_arena_copy(arena, mr_str_from(header->value));
    }
    return (mr_str_map){names, values, count};
}

mr_status mr_connection_exchange(mr_connection *connection, const mr_outgoing *request,
                                 mr_http_reply *reply, mr_error *err)
{
    aim(connection, request);
    CURLcode result = transfer(connection, request->call->cancel);
    if (!has_reply(connection, result))
        return fail_transfer(connection, request, result, err);
    *reply = (mr_http_reply){
        .status = reply_status(connection),
        .body = mr_arena_copy(request->arena, mr_buf_str(&connection->received)),
        .was_resent = connection->times_sent > 1,
        .is_cut = connection->is_reply_too_large,
    };
    if (request->call->keeps_headers)
        reply->headers = reply_headers(connection, request->arena);
    return reply->status / 100 == 2 ? MR_OK : fail_status(connection, request, reply, err);
}
