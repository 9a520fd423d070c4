/* FileConnector's `paths`, and the files below them that would have the same ids. */
#ifndef MR_CONNECTORS_FILE_ROOTS_H
#define MR_CONNECTORS_FILE_ROOTS_H

#include "connectors/file_filter.h"

typedef struct {
    mr_str location;
    mr_store_path path;
    mr_file_info info;     /* Of what a link points to. A prefix in an object store is a folder. */
    size_t stem_start;     /* Where the part below the root starts, in a file's key. */
    size_t uri_stem_start; /* The same in its URI. */
    size_t folders_before; /* How many earlier roots are folders. */
} mr_root;

typedef struct {
    mr_str_list locations;
    mr_root *items; /* One for each location. */
    GPtrArray *folders;
    GHashTable *files; /* A file name, to the first root that is a file of that name. */
    mr_cancel *cancel;
} mr_roots;

/* Fills in `info` and where stems start. A local root that is missing fails the connector. */
mr_status mr_root_examine(mr_root *root, mr_error *err);

void mr_roots_prepare(mr_roots *roots, mr_setup *setup);
/* Examines them all. */
mr_status mr_roots_start(mr_roots *roots, mr_run *run, mr_error *err);
/* Whether an earlier root has another file with the same path below it; if so, gives its URI. */
bool mr_roots_find_namesake(const mr_roots *roots, const mr_root *root, const mr_store_path *file,
                            const mr_file_filter *filter, mr_buf *uri);

#endif
