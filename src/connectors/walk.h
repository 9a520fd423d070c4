/* Walking a local folder: depth first, in the order of names, without following links. */
#ifndef MR_CONNECTORS_WALK_H
#define MR_CONNECTORS_WALK_H

#include "millrace/base.h"

typedef enum {
    MR_ENTRY_FILE,
    MR_ENTRY_FOLDER,
    MR_ENTRY_LINK,
    MR_ENTRY_SPECIAL, /* A pipe, socket or device. */
} mr_entry_kind;

/* It lasts for one call of the visitor. Paths are absolute and need not be UTF-8. */
typedef struct {
    mr_entry_kind kind;
    mr_str path;           /* Followed by a NUL. */
    const char *name;      /* The last segment of the path. */
    const char *real_path; /* With the links in the root resolved. */
} mr_entry;

/* An error from either ends the walk. */
typedef struct {
    /* A folder, the root included, is entered unless this sets `*skip`. */
    mr_status (*visit)(void *context, const mr_entry *entry, bool *skip, mr_error *err);
    /* A folder could not be listed, or not to its end; `err` says why. */
    mr_status (*unreadable)(void *context, const mr_entry *folder, mr_error *err);
} mr_visitor;

/* `root` is a folder, or a link to one. */
mr_status mr_walk(const char *root, const mr_visitor *visitor, void *context, mr_error *err);

#endif
