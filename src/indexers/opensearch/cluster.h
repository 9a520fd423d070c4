/* An OpenSearch or Elasticsearch cluster, as the parts of its indexer see it. */
#ifndef MR_INDEXERS_OPENSEARCH_CLUSTER_H
#define MR_INDEXERS_OPENSEARCH_CLUSTER_H

#include <glib.h>
#include <pthread.h>

#include "millrace/http.h"
#include "millrace/indexer.h"

typedef struct {
    const char *product;
    mr_http *http;
    const char *base; /* The server's address, and any path prefix. */
    mr_str index;
    bool updates;
    bool is_serverless;
    const mr_value *definition; /* For indexes that are absent, or NULL. */

    mr_cancel *cancel;
    pthread_mutex_t creation_lock;
    GHashTable *present_indexes;
} mr_cluster;

/* cluster.c */

typedef struct {
    mr_http_reply http;
    const mr_value *json;  /* NULL if the body is not JSON. */
    const mr_value *error; /* Its `error`, or NULL. */
} mr_cluster_reply;

/* As mr_http_send_json, with errors as mr_cluster_refusal gives them. */
mr_status mr_cluster_call(mr_cluster *cluster, mr_http_call call, mr_arena *arena,
                          mr_cluster_reply *reply, mr_error *err);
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

/* indexes.c. An absent `index` is the default one. */

/* NULL for the name of exactly one index; otherwise what is wrong with it. */
const char *mr_index_name_fault(mr_str name);
const char *mr_cluster_index_path(const mr_cluster *cluster, mr_str index, const char *rest,
                                  mr_arena *arena);
/* Creates the index from the cluster's definition, if there is one and the index is absent. */
mr_status mr_cluster_ensure_index(mr_cluster *cluster, mr_str index, mr_arena *arena,
                                  mr_error *err);
mr_status mr_cluster_refresh(mr_cluster *cluster, mr_str index, mr_arena *arena, bool *exists,
                             mr_error *err);

/* bulk.c */

void mr_bulk_encode(const mr_cluster *cluster, mr_operation *operation, const mr_doc *doc,
                    mr_buf *out);
mr_status mr_bulk_send(mr_cluster *cluster, mr_request *request, mr_error *err);

/* delete_by_query.c */

mr_status mr_delete_by_query(mr_cluster *cluster, mr_request *request, mr_error *err);

#endif
