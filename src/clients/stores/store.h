/* The inside of a store, and of a component's set of them. */
#ifndef MR_CLIENTS_STORES_STORE_H
#define MR_CLIENTS_STORES_STORE_H

#include <glib.h>

#include "millrace/store.h"

enum {
    MR_STORE_MISSING = 404,
    MR_STORE_CHANGED = 412,
};

struct mr_store {
    const mr_store_def *def;
    void *self; /* NULL when the component has no block for it. */
    const char *block_path;
    int64_t page_size;
    int64_t concurrency;
    int64_t retry_timeout;
    _Atomic bool is_down; /* The last call to end had used up its retries. */
};

struct mr_stores {
    const mr_locator *locator;
    size_t count;
    mr_store items[];
};

/* Bound to a mr_store. */
extern const mr_option mr_common_store_options[];
extern const mr_component *const mr_builtin_stores[];

/* Calls `attempt` until it succeeds or fails for good. MR_ERR_SERVICE becomes MR_ERR_DOCUMENT, and
   keeps its `http_status`. */
mr_status mr_store_retry(mr_store *store, mr_status (*attempt)(void *data, mr_error *err),
                         void *data, mr_cancel *cancel, mr_error *err);
/* A stream of one object. */
mr_status mr_download_one(const mr_entry *file, mr_cancel *cancel, mr_stream *stream,
                          mr_error *err);

#endif
