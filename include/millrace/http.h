/* The HTTP client: pooled connections, TLS, authentication, signing, compression and backoff. */
#ifndef MILLRACE_HTTP_H
#define MILLRACE_HTTP_H

#include "millrace/options.h"

/* What mr_http_options binds. A component may set or change members before mr_setup_http; a limit
   that is zero takes its default. */
typedef struct {
    mr_str user_name;
    mr_str password;
    mr_str bearer_token;
    mr_str ca_certificate;
    mr_str client_certificate;
    mr_str client_key;
    mr_str client_key_password;
    bool accept_invalid_certificate;
    bool use_compression;
    int64_t connect_timeout;
    int64_t request_timeout;
    int64_t max_reply_size;
    mr_str proxy; /* Absent: as the environment says. Empty: none. */
    /* These have no option. */
    int64_t silence_timeout; /* The longest pause in a reply. By default there is no such limit. */
    int max_redirects;       /* Another server is not sent the Authorization or Cookie header. */
    bool cuts_long_replies;  /* In place of failing on them. */
    bool refuses_link_local; /* And cloud metadata addresses: for URLs that come from data. */
} mr_http_settings;

/* For an MR_OPT_GROUP row. */
MR_API extern const mr_option mr_http_options[];

/* A client for one service. Any number of threads may send through it at once. */
typedef struct mr_http mr_http;

/*
 * From `prepare`: checks the settings and the URL, which is the value of `key`, and connects to
 * nothing. Credentials in the URL are taken out and used for basic authentication. `service` names
 * the server in messages. The client lasts as long as the job; it is NULL if an error was reported.
 * With an absent `url`, each call gives its own, as `base`.
 */
MR_API mr_http *mr_setup_http(mr_setup *setup, const char *key, const char *service, mr_str url,
                              const mr_http_settings *settings);
/* From `prepare`: a header for every request. A secret one's value never shows in a message. */
MR_API void mr_http_add_header(mr_http *http, mr_setup *setup, const char *name, mr_str value,
                               bool is_secret);
/* The URL without credentials or a final slash. */
MR_API const char *mr_http_url(const mr_http *http);
/* Keeps one more secret out of the client's messages. */
MR_API void mr_http_hide(mr_http *http, mr_str secret);
/* Text from a reply, fit for a message: one short line, without the client's secrets. Replies
   themselves are not changed, so whatever a component quotes from one goes through this. */
MR_API const char *mr_http_quote(mr_http *http, mr_arena *arena, mr_str text);

typedef struct {
    const char *method;
    const char *path; /* Follows the base URL: "" or "/...", with any query, already escaped. */
    const char *base; /* Optional: another server of the same service, in place of the client's. */
    const char *content_type; /* By default, application/json when there is a body. */
    mr_str body;
    mr_cancel *cancel;
    mr_str_list pieces; /* Optional: the body in pieces, which saves joining them. */
    mr_str_map headers; /* Optional: for this call alone. */
    int64_t timeout;    /* Optional: milliseconds, if fewer than the client's requestTimeout. */
    /* Optional: takes the body of a 2xx reply as it arrives, whatever its size, in place of
       `reply`. An error ends the call. */
    mr_status (*receive)(void *data, mr_str bytes, mr_error *err);
    void *data;
    bool keeps_headers; /* The reply's, for mr_http_header. */
} mr_http_call;

typedef struct {
    int status;
    mr_str body;
    bool was_resent; /* A reused connection closed without a reply, so it went out on a new one. */
    bool is_cut;     /* See cuts_long_replies. */
    mr_str_map headers;
} mr_http_reply;

/* The first header of that name in any letter case, followed by a NUL; or an absent text. */
MR_API mr_str mr_http_header(const mr_http_reply *reply, const char *name);

/*
 * Makes one attempt. The reply is put in `arena`. Anything but a 2xx reply is MR_ERR_SERVICE, with
 * the start of the body in its message and `reply` filled in. What no retry can cure, such as an
 * untrusted certificate, is MR_ERR_FATAL.
 */
MR_API mr_status mr_http_send(mr_http *http, const mr_http_call *call, mr_arena *arena,
                              mr_http_reply *reply, mr_error *err);
/* The same, for a reply of JSON; one that is not is MR_ERR_SERVICE with MR_NO_REPLY. `*json` is
   also set for an error reply that is JSON, and is otherwise NULL. */
MR_API mr_status mr_http_send_json(mr_http *http, const mr_http_call *call, mr_arena *arena,
                                   const mr_value **json, mr_error *err);
/* What mr_http_send_json does with the `status` and `reply` of mr_http_send. */
MR_API mr_status mr_http_read_json(mr_http *http, mr_status status, const mr_http_reply *reply,
                                   mr_arena *arena, const mr_value **json, mr_error *err);
/* Text as one segment of a path, or one name or value of a query. */
MR_API const char *mr_url_escape(mr_arena *arena, mr_str text);

/* Waiting between attempts. Times are milliseconds. */
typedef struct {
    int64_t first_wait;
    int64_t longest_wait;
    double jitter; /* Each wait is multiplied by a random factor within 1 ± this. */
} mr_backoff;

/* The wait before retry number `retry`, from 1: 1.5 times the last, and at least what `cause` asks.
 */
MR_API int64_t mr_backoff_wait(const mr_backoff *backoff, int64_t retry, const mr_error *cause);
/* No reply, 408, 429, 502, 503 or 504. */
MR_API bool mr_http_status_is_transient(int http_status);
/* For calls outside an indexer's `send`, which the engine retries: calls `attempt` until it gives
   anything but a transient MR_ERR_SERVICE, or `patience` milliseconds have passed. */
MR_API mr_status mr_retry(mr_status (*attempt)(void *data, mr_error *err), void *data,
                          int64_t patience, mr_cancel *cancel, mr_error *err);

#endif
