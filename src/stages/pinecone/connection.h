/* Reaching Pinecone: what its indexer and EmitDocsToDeleteByPrefix share. */
#ifndef MR_STAGES_PINECONE_CONNECTION_H
#define MR_STAGES_PINECONE_CONNECTION_H

#include "millrace/http.h"

/* Lucille's, which is not Pinecone's own `__default__`. */
#define MR_PINECONE_NAMESPACE "default"

typedef struct {
    mr_str api_key;
    mr_str index;
    mr_str endpoint;
    mr_http_settings http;
} mr_pinecone_settings;

/* For an MR_OPT_GROUP row. */
extern const mr_option mr_pinecone_options[];

/* Any number of threads may use one. It and its indexes last as long as the job. */
typedef struct mr_pinecone mr_pinecone;

typedef struct {
    const char *name;
    const char *url;
    size_t dimension; /* 0 for a sparse index. */
    const mr_value *description;
} mr_pinecone_index;

/* Connects to nothing. Indexes that are absent will be created from `definition`, if it is given.
 */
mr_pinecone *mr_setup_pinecone(mr_setup *setup, const mr_pinecone_settings *settings,
                               const mr_value *definition);
/* Finds the configured index, or gives an error that stops the run. */
mr_status mr_pinecone_open(mr_pinecone *pinecone, mr_cancel *cancel,
                           const mr_pinecone_index **index, mr_error *err);
/* One attempt, whose success is remembered. An absent or unusable index is MR_ERR_DOCUMENT. */
mr_status mr_pinecone_find(mr_pinecone *pinecone, mr_str name, mr_cancel *cancel,
                           const mr_pinecone_index **index, mr_error *err);
/* Looks afresh, and creates nothing. `*url`, in `arena`, is NULL if there is no such index. */
mr_status mr_pinecone_locate(const mr_pinecone *pinecone, mr_str name, mr_cancel *cancel,
                             mr_arena *arena, const char **url, mr_error *err);
/* As mr_http_send_json, but a spent quota is MR_ERR_FATAL, and a namespace that nothing was ever
   written to is taken as empty. */
mr_status mr_pinecone_call(const mr_pinecone *pinecone, const mr_http_call *call, mr_arena *arena,
                           const mr_value **json, mr_error *err);

/* These fail with MR_ERR_DOCUMENT for what Pinecone would refuse. */
mr_status mr_pinecone_check_index_name(mr_str name, mr_error *err);
mr_status mr_pinecone_check_id(mr_str id, mr_error *err);

#endif
