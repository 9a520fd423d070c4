/* The inside of an HTTP client. */
#ifndef MR_CLIENTS_HTTP_CLIENT_H
#define MR_CLIENTS_HTTP_CLIENT_H

#include <glib.h>
#include <pthread.h>

#include "millrace/http.h"

typedef struct mr_connection mr_connection;

/* A call on its way out. */
typedef struct {
    const mr_http_call *call;
    mr_arena *arena;
    const char *server; /* The base URL. */
    const char *url;
    const char *proxy;
    mr_str_list body; /* As it is sent: after any compression. */
    size_t body_size;
    struct curl_slist *headers;
} mr_outgoing;

struct mr_http {
    mr_arena *arena;
    const char *service;
    const char *url;
    mr_http_settings settings; /* With defaults filled in, and certificates as local paths. */
    const char *proxy;         /* NULL to follow the environment, and "" for none. */
    bool certificate_is_pkcs12;
    struct curl_slist *headers;
    bool has_authorization;
    mr_status (*sign)(void *signer, mr_outgoing *request, mr_error *err);
    void *signer;

    pthread_mutex_t lock; /* Guards what follows. */
    mr_connection *idle;
    GPtrArray *secrets;
};

/* client.c */

/* `url` has no credentials. The client borrows the settings' texts. */
mr_http *mr_http_new(const char *service, mr_str url, const mr_http_settings *settings);
void mr_http_free(void *http);
/* False, with nothing added, if the header would not be one well-formed line. */
bool mr_header_prepend(struct curl_slist **headers, mr_arena *arena, mr_str name, mr_str value);

/* setup.c */

/* Reports an error if the client already has a way to authenticate. */
void mr_http_claim_authorization(mr_http *http, mr_setup *setup);

/* connection.c */

/* An idle connection, or a new one. */
mr_status mr_connection_take(mr_http *http, mr_connection **connection, mr_error *err);
void mr_connection_give_back(mr_connection *connection);
void mr_connections_close(mr_http *http);
/* Replaces the body, with bytes that last until the connection is given back. */
void mr_connection_gzip(mr_connection *connection, mr_outgoing *request);
/* Fails as mr_http_send does. */
mr_status mr_connection_exchange(mr_connection *connection, const mr_outgoing *request,
                                 mr_http_reply *reply, mr_error *err);

#endif
