/* An Azure storage account: where it is, and how its requests are authorised. */
#ifndef MR_CLIENTS_STORES_AZURE_ACCOUNT_H
#define MR_CLIENTS_STORES_AZURE_ACCOUNT_H

#include "clients/stores/service.h"

typedef struct {
    mr_str connection_string;
    mr_str name;
    mr_str key_text;
    mr_str sas_token;
    mr_str endpoint; /* Absent: the host of each location. */
    mr_http_settings settings;
    mr_str key;
    mr_http *http;
} mr_azure_account;

extern const mr_option mr_azure_options[];

void mr_azure_prepare(void *self, mr_setup *setup);
mr_status mr_azure_locate(void *self, mr_str location, size_t *key_start, mr_error *err);

typedef struct {
    const char *method;
    mr_store_path path; /* With an empty key, its container. */
    mr_params query;    /* In the order of their names, for the signature. */
    const char *source_if_match;
    const char *copy_source;
    const char *if_match;
    const char *if_none_match;
    const mr_store_range *range;
} mr_azure_request;

/* A blob's URL, with any token. */
const char *mr_azure_url(const mr_azure_account *account, mr_arena *arena,
                         const mr_store_path *path);
mr_status mr_azure_send(const mr_azure_account *account, const mr_store_call *call,
                        const mr_azure_request *request, mr_http_reply *reply, mr_error *err);

#endif
