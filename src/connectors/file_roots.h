/* FileConnector's `paths`, and the files below them that would have the same ids. */
#ifndef MR_CONNECTORS_FILE_ROOTS_H
#define MR_CONNECTORS_FILE_ROOTS_H

#include "connectors/file_filter.h"

typedef struct {
    mr_str location;
    const char *path;
    mr_file_info info;     /* Of what a link points to. */
    size_t stem_start;     /* Where the part below the root starts, in a file's path. */
    size_t folders_before; /* How many earlier roots are folders. */
} mr_root;

typedef struct {
    mr_str_list locations;
    mr_root *items; /* One for each location. */
    GPtrArray *folders;
    GHashTable *files; /* A file name, to the first root that is a file of that name. */
} mr_roots;

/* Fills in `info` and `stem_start`. A root that is missing fails the connector. */
mr_status mr_root_examine(mr_root *root, mr_error *err);

void mr_roots_prepare(mr_roots *roots, mr_setup *setup);
/* Examines them all. */
mr_status mr_roots_start(mr_roots *roots, mr_error *err);
/* Whether an earlier root has another file with the same path below it; if so, gives its URI. */
bool mr_roots_find_namesake(const mr_roots *roots, const mr_root *root, const char *path,
                            const mr_file_filter *filter, mr_buf *uri);

#endif
