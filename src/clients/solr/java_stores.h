/* Lucille's javax.net.ssl keys, which name Java key stores. */
#ifndef MR_CLIENTS_SOLR_JAVA_STORES_H
#define MR_CLIENTS_SOLR_JAVA_STORES_H

#include "millrace/http.h"

typedef struct {
    mr_str keys;
    mr_str keys_password;
    mr_str trusted;
    mr_str trusted_password;
} mr_java_stores;

/* For an MR_OPT_OBJECT row named "javax". */
extern const mr_option mr_java_store_options[];

/* Fills the certificates that `settings` lacks from `stores`, or else from the same keys at the top
   level of the config, which is where Lucille reads them. */
void mr_java_stores_apply(const mr_java_stores *stores, mr_setup *setup,
                          mr_http_settings *settings);

#endif
