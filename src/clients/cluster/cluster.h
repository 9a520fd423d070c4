/* An OpenSearch or Elasticsearch cluster, as indexers, lookups and connectors call it. */
#ifndef MR_CLIENTS_CLUSTER_CLUSTER_H
#define MR_CLIENTS_CLUSTER_CLUSTER_H

#include "millrace/aws.h"

typedef struct {
    /* What mr_cluster_options binds. */
    mr_str url;
    mr_str index;
    mr_str path_prefix;
    mr_str api_key;
    mr_aws_settings aws;
    mr_http_settings settings;

    const char *product;
    mr_http *http;
    const char *base; /* The server's address, and any path prefix. */
    bool is_serverless;
    mr_cancel *cancel; /* The owner sets it when a run starts. */
} mr_cluster;

/* setup.c */

extern const mr_option mr_cluster_options[];

/* From `prepare`. `block` is the key that holds the options, or NULL for the component's own. */
void mr_cluster_prepare(mr_cluster *cluster, const char *product, mr_setup *setup,
                        const char *block);
/* NULL for the name of exactly one index; otherwise what is wrong with it. */
const char *mr_index_name_fault(mr_str name);
/* An absent `index` is the default one. */
const char *mr_cluster_index_path(const mr_cluster *cluster, mr_str index, const char *rest,
                                  mr_arena *arena);

/* calls.c */

typedef struct {
    mr_http_reply http;
    const mr_value *json;  /* NULL if the body is not JSON. */
    const mr_value *error; /* Its `error`, or NULL. */
} mr_cluster_reply;

/* As mr_http_send_json, with errors as mr_cluster_refusal gives them. */
mr_status mr_cluster_call(mr_cluster *cluster, mr_http_call call, mr_arena *arena,
                          mr_cluster_reply *reply, mr_error *err);
/* The same, but a 2xx reply is left unread, in `reply->http`. */
mr_status mr_cluster_call_raw(mr_cluster *cluster, mr_http_call call, mr_arena *arena,
                              mr_cluster_reply *reply, mr_error *err);
/* As mr_cluster_call, tried again for `patience` milliseconds while the failure may pass. */
mr_status mr_cluster_call_patiently(mr_cluster *cluster, mr_http_call call, int64_t patience,
                                    mr_arena *arena, mr_cluster_reply *reply, mr_error *err);
/* Sets `err` from an error object of the server's, as "<product> <what>: <reason>". A state that
   will pass gets a retryable HTTP status, whichever the server gave it. */
mr_status mr_cluster_refusal(mr_cluster *cluster, const char *what, int http_status,
                             const mr_value *error, mr_arena *arena, mr_error *err);
/* For a 2xx reply that is not what the call gives. */
mr_status mr_cluster_odd_reply(mr_cluster *cluster, const mr_cluster_reply *reply, mr_arena *arena,
                               mr_error *err);
/* Whether no write to the index can succeed until somebody mends it. */
bool mr_cluster_error_is_index_wide(const mr_value *error, mr_arena *arena);
bool mr_cluster_error_is(const mr_value *error, const char *type, mr_arena *arena);

/* A member of an object in a reply: NULL, absent or `otherwise` if there is no such thing. */
const mr_value *mr_reply_member(const mr_value *object, const char *name);
mr_str mr_reply_text(const mr_value *object, const char *name, mr_arena *arena);
int64_t mr_reply_int(const mr_value *object, const char *name, int64_t otherwise);

#endif
