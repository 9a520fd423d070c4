/*
 * Stores: the local file system and object stores behind one interface, chosen by URI scheme.
 *
 * Calls may come from any thread. They retry what may pass, and then fail with MR_ERR_DOCUMENT;
 * MR_ERR_FATAL is for what affects every file, such as an untrusted certificate. Messages leave
 * the file's name to the caller.
 */
#ifndef MILLRACE_STORE_H
#define MILLRACE_STORE_H

#include "millrace/input.h"

typedef struct mr_store mr_store;

/* A place in a store. Its URI is `base` and then the key, escaped. */
typedef struct {
    mr_store *store;
    const char *base; /* "file://" or "s3://bucket/". */
    mr_str key;       /* A local path or an object's name, followed by a NUL. */
} mr_store_path;

typedef enum {
    MR_ENTRY_FILE,
    MR_ENTRY_FOLDER,
    MR_ENTRY_LINK,
    MR_ENTRY_SPECIAL, /* A pipe, socket or device. */
} mr_entry_kind;

/* One version of a file, or a folder. */
typedef struct {
    mr_store_path path;
    mr_entry_kind kind;
    bool is_described; /* Whether what follows is filled in: see mr_store_describe. */
    mr_file_info info;
    const char *tag; /* Changes with the content: an ETag or generation. NULL if there is none. */
} mr_entry;

/* Gives a copy of an entry its own key and tag, and frees those. */
MR_API void mr_entry_keep(mr_entry *entry);
MR_API void mr_entry_release(mr_entry *entry);

typedef struct {
    mr_cancel *cancel; /* May be NULL. */
    mr_arena *arena;   /* For results. */
} mr_store_call;

/* Finding */

typedef struct mr_stores mr_stores;

/* From `prepare`: the local store, and those that the component's `s3`, `gcp`, `azure` and `stores`
   blocks configure. They last as long as the job. */
MR_API const mr_stores *mr_setup_stores(mr_setup *setup);
/* From `prepare`, for a component with keys of its own for a built-in store: configures it as if
   its block were there, and had these settings unless it gives others. */
MR_API void mr_setup_store_defaults(mr_setup *setup, const char *block, mr_str_map settings);
/* A plain path, `classpath:name` or a URI. It does not connect. */
MR_API mr_status mr_stores_locate(const mr_stores *stores, mr_arena *arena, mr_str location,
                                  mr_store_path *path, mr_error *err);
MR_API bool mr_store_is_local(const mr_store *store);
/* How many requests its block allows at once. */
MR_API size_t mr_store_concurrency(const mr_store *store);
/* Replaces the contents of `out` with the URI and a NUL that is not counted, and returns them. */
MR_API const char *mr_store_uri(mr_buf *out, const mr_store_path *path);
/* Follows a link. Where `is_missing` is given, a file that does not exist sets it. */
MR_API mr_status mr_store_examine(const mr_store_call *call, const mr_store_path *path,
                                  mr_entry *entry, bool *is_missing, mr_error *err);

/* Listing */

/* An entry lasts for one call. An error from `visit` or `unreadable` ends the walk. */
typedef struct {
    /* A folder is entered unless this sets `*skip`. */
    mr_status (*visit)(void *context, mr_entry *entry, bool *skip, mr_error *err);
    /* A folder could not be listed, or not to its end; `err` says why. */
    mr_status (*unreadable)(void *context, const mr_entry *folder, mr_error *err);
    /* An object store lists all that is below a folder at once, and visits no folders there,
       unless this says that one of them may be skipped. */
    bool (*may_skip_below)(void *context, const mr_store_path *folder);
} mr_visitor;

/* Depth first, without following links. In an object store, the root's key is any prefix. */
MR_API mr_status mr_store_walk(const mr_store_path *root, const mr_visitor *visitor, void *context,
                               mr_cancel *cancel, mr_error *err);
/* Fills in a listed entry's version. That is free in an object store, and one system call for a
   local file. A link's version is its own. */
MR_API mr_status mr_store_describe(mr_entry *entry, mr_error *err);

/* Reading */

/* Reads the version that `file` describes, and fails if that is replaced. A local file is opened as
   it now is, and `file->info` becomes that of what was opened. */
MR_API mr_status mr_store_open(mr_entry *file, mr_cancel *cancel, mr_stream *stream, mr_error *err);
/* The same for a location, which must be a regular file, since another may never end. */
MR_API mr_status mr_stores_open(const mr_stores *stores, const mr_store_call *call, mr_str location,
                                mr_stream *stream, uint64_t *size, mr_error *err);

/* A queue of objects that are downloaded ahead of their turn, several at once and in bounded
   memory. It belongs to one thread. */
typedef struct mr_downloads mr_downloads;

MR_API mr_status mr_downloads_new(mr_store *store, mr_cancel *cancel, mr_downloads **downloads,
                                  mr_error *err);
MR_API void mr_downloads_free(mr_downloads *downloads);
/* Copies the entry. One whose content is not wanted only keeps its place. */
MR_API void mr_downloads_add(mr_downloads *downloads, const mr_entry *file, bool wants_content);
/* True when the first should be taken before another is added. */
MR_API bool mr_downloads_are_full(const mr_downloads *downloads);
/* NULL when the queue is empty. The entry and the stream last until mr_downloads_drop_first. */
MR_API const mr_entry *mr_downloads_first(mr_downloads *downloads, mr_stream *content);
MR_API void mr_downloads_drop_first(mr_downloads *downloads);

/* Moving */

/* To another key of the same store. If a file is there, sets `*is_taken` and does nothing. */
MR_API mr_status mr_store_move(const mr_entry *file, const mr_store_path *target, mr_cancel *cancel,
                               bool *is_taken, mr_error *err);

/* Adding a scheme */

typedef struct {
    mr_store_path folder; /* Its key is the prefix to list. */
    bool by_folder;       /* Give a folder, whose key ends in a slash, for all that is below it. */
    int64_t size;
    const char *token; /* NULL for the first page. */
    /* Its error is to be returned. */
    mr_status (*found)(void *data, mr_entry *entry, mr_error *err);
    void *data;
} mr_store_page;

typedef struct {
    uint64_t offset;
    uint64_t length; /* Never 0. */
    /* Takes the bytes as they arrive. Its error is to be returned. */
    mr_status (*receive)(void *data, mr_str bytes, mr_error *err);
    void *data;
} mr_store_range;

/*
 * The component's options are those of its block. Each function makes one attempt, on any thread;
 * a transient MR_ERR_SERVICE has it called again. Status 404 means that there is no such file, and
 * 412 that its version has changed.
 */
typedef struct {
    mr_component component;
    const char *const *schemes; /* Ends with NULL. */
    const char *block;          /* A plugin's stands in `stores { }`. */
    /* Gives described entries in the order of their keys, and only once the whole page is known to
       be sound. Sets `*next` if there is another page. */
    mr_status (*list)(void *self, const mr_store_call *call, const mr_store_page *page,
                      const char **next, mr_error *err);
    /* Fills in the `info` and `tag` of `file->path`. */
    mr_status (*examine)(void *self, const mr_store_call *call, mr_entry *file, mr_error *err);
    mr_status (*fetch)(void *self, const mr_store_call *call, const mr_entry *file,
                       const mr_store_range *range, mr_error *err);
    /* The rest are optional. Without these two, files cannot be moved. */
    mr_status (*copy)(void *self, const mr_store_call *call, const mr_entry *file,
                      const mr_store_path *target, mr_error *err);
    mr_status (*remove)(void *self, const mr_store_call *call, const mr_entry *file, mr_error *err);
    /* Checks a location. `*key_start` is at first just after "scheme://bucket/". */
    mr_status (*locate)(void *self, mr_str location, size_t *key_start, mr_error *err);
    const char *unescaped; /* More characters that stay as they are in a URI. */
} mr_store_def;

#define MR_STORE_ABI MR_COMPONENT_ABI(mr_store_def, MR_STORE)

#endif
