/* The places that a connector's options name. */
#ifndef MR_CONNECTORS_STORE_PATH_H
#define MR_CONNECTORS_STORE_PATH_H

#include "millrace/store.h"

/* A local path is made absolute, without dot segments; a plain one is taken as typed, unless only
   its percent-decoded form exists. If it reports an error, the result has no store. */
mr_store_path mr_setup_store_path(mr_setup *setup, const char *key, mr_str location);
/* The same for a place that the run reads. */
mr_store_path mr_setup_source_path(mr_setup *setup, const char *key, mr_str location);
/* Whether `inner` is in the folder or deeper. Either may end in a slash. */
bool mr_store_path_is_below(const mr_store_path *inner, const mr_store_path *folder);
bool mr_store_paths_equal(const mr_store_path *a, const mr_store_path *b);

#endif
