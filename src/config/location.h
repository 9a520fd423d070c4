/* Finding and reading local files. */
#ifndef MR_CONFIG_LOCATION_H
#define MR_CONFIG_LOCATION_H

#include "millrace/base.h"

/* The path that a plain path or a `file:` URI names; or NULL, with the reason in `err`. */
const char *mr_location_path(mr_arena *arena, mr_str location, mr_error *err);
/* The scheme of a location that is not local, in lower case; or NULL. */
const char *mr_location_remote_scheme(const char *location);
/* An absolute path without symbolic links, whether or not the file exists yet. */
const char *mr_location_real_path(mr_arena *arena, const char *path);
/* Reads a file or a pipe, and stops soon after `limit` bytes. Returns 0 or an errno. */
int mr_location_read(const char *path, size_t limit, mr_buf *out);
/* Whether a line added to the file would join its last, as after a full disk. */
bool mr_location_lacks_line_end(const char *path);
mr_str mr_without_byte_order_mark(mr_str text);

#endif
