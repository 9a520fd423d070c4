/* Access tokens for a Google service account, renewed before they expire. */
#ifndef MR_CLIENTS_STORES_GOOGLE_TOKEN_H
#define MR_CLIENTS_STORES_GOOGLE_TOKEN_H

#include "millrace/http.h"
#include "millrace/store.h"

typedef struct mr_google_tokens mr_google_tokens;

/* The key is read at first use. Tokens are kept out of the messages of `user`. */
mr_google_tokens *mr_google_tokens_new(mr_setup *setup, const char *key_path, mr_http *user,
                                       const mr_http_settings *settings);
/* From any thread: the value of an Authorization header. A failure that may pass is MR_ERR_SERVICE,
   and any other MR_ERR_FATAL. */
mr_status mr_google_authorization(mr_google_tokens *tokens, const mr_store_call *call,
                                  const char **value, mr_error *err);

#endif
