/* Local paths as configs write them, and as documents name them. */
#ifndef MR_CONNECTORS_LOCAL_PATH_H
#define MR_CONNECTORS_LOCAL_PATH_H

#include "millrace/options.h"

/* The absolute path of a location, without dot segments. A plain path is taken as typed, unless
   only its percent-decoded form exists. NULL if it reported an error. */
const char *mr_setup_absolute_path(mr_setup *setup, const char *key, mr_str location);
/* Appends a path as Java puts it in a URI, then a NUL that is not counted. */
void mr_append_uri_path(mr_buf *out, mr_str path);
/* Replaces the contents of `out` with the `file:` URI of an absolute path, and returns them. */
const char *mr_file_uri(mr_buf *out, mr_str path);

#endif
