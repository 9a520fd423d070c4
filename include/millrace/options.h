/*
 * Declaring a component's options. One table drives validation, binding, `describe` and the
 * reference pages: each row names a key and the struct member that receives its value.
 */
#ifndef MILLRACE_OPTIONS_H
#define MILLRACE_OPTIONS_H

#include "millrace/document.h"

/* A value of the resolved config, which knows the file and line it came from. */
typedef struct mr_config mr_config;

/* With each type, the C type of its member. Without a value or a default, a member stays zero.
   Bound strings are followed by a NUL. */
typedef enum {
    MR_OPT_STRING = 1,  /* mr_str */
    MR_OPT_FIELD,       /* mr_str: a field name, never empty */
    MR_OPT_BOOL,        /* bool */
    MR_OPT_INT,         /* int64_t */
    MR_OPT_NUMBER,      /* double */
    MR_OPT_DURATION,    /* int64_t milliseconds: `500`, `"3 h"` */
    MR_OPT_SIZE,        /* int64_t bytes: `1024`, `"64 MiB"` */
    MR_OPT_CHOICE,      /* int: the index in `choices`, matched in any letter case */
    MR_OPT_STRING_LIST, /* mr_str_list; `items` is not NULL when an empty list was given */
    MR_OPT_STRING_MAP,  /* mr_str_map, in written order */
    MR_OPT_LIST,        /* const mr_value *: an array of any values */
    MR_OPT_MAP,         /* const mr_value *: an object of any values, in written order */
    MR_OPT_OBJECT,      /* a struct, bound by `options`; defaults apply when the key is absent */
    MR_OPT_OBJECT_LIST, /* mr_object_list of `item_size` structs, each bound by `options` */
    MR_OPT_CONFIG,      /* const mr_config *: an object or list that the component interprets */
    MR_OPT_GROUP, /* a struct: the keys of `options` stand at this level; the row has no name */
} mr_option_type;

typedef struct {
    const mr_str *keys;
    const mr_str *values;
    size_t count;
} mr_str_map;

typedef struct {
    void *items;
    size_t count;
} mr_object_list;

/* A table ends with `{0}`. Keys also match with underscores removed and in any letter case. */
typedef struct mr_option {
    const char *name;
    mr_option_type type;
    size_t offset;
    const char *help;
    bool required;
    bool non_empty; /* An empty string, list or map is refused. */
    bool secret;    /* Masked wherever the config is shown, and left out of the fingerprint. */
    bool tuning;    /* Cannot change a result, so it is left out of the fingerprint. */
    bool lenient;   /* With a warning: an unknown choice is the default, a string a list of one. */
    bool is_data;   /* In a list or map, 5.0 stays as written, and is not the integer 5. */
    /* HOCON text, parsed like user input. A default of "${key}" is the value of an earlier row. */
    const char *default_value;
    const char *min;
    const char *max;
    const char *alias;          /* Another spelling, accepted with a warning. */
    const char *const *choices; /* Ends with NULL. */
    const struct mr_option *options;
    size_t item_size;
    const void *reserved[4];
} mr_option;

/* The `updateMode` row, for a member of type mr_update_mode. */
MR_API extern const char *const mr_update_mode_names[];
#define MR_UPDATE_MODE_OPTION(member_offset)                                                       \
    {                                                                                              \
        .name = "updateMode", .type = MR_OPT_CHOICE, .choices = mr_update_mode_names,              \
        .default_value = "overwrite", .lenient = true,                                             \
        .help = "What to do when the field to write already exists.", .offset = (member_offset)    \
    }

/*
 * A setup is what a component's `prepare` works with. It runs during validation, so it may read
 * files but must not write or connect. A `key` is a path below the component's block
 * ("filterOptions.includes"), or NULL for the block itself; it gives a message its file and line.
 */
typedef struct mr_setup mr_setup;

typedef struct {
    int64_t max_record_bytes; /* limits.maxRecordBytes */
    int64_t max_depth;        /* limits.maxDepth */
} mr_limits;

/* Report as many as there are; any error keeps the run from starting. */
MR_API void mr_setup_error(mr_setup *setup, const char *key, const char *format, ...)
    MR_PRINTF(3, 4);
MR_API void mr_setup_warn(mr_setup *setup, const char *key, const char *format, ...)
    MR_PRINTF(3, 4);
/* Whether the user gave the key a value. */
MR_API bool mr_setup_has(const mr_setup *setup, const char *key);
/* A scalar's text, by its path from the top of the config; or an absent text. */
MR_API mr_str mr_setup_top_level_text(const mr_setup *setup, const char *path);
MR_API const mr_limits *mr_setup_limits(const mr_setup *setup);

/* The arena, and whatever is deferred, last as long as the job. */
MR_API mr_arena *mr_setup_arena(mr_setup *setup);
MR_API void mr_setup_defer(mr_setup *setup, void (*release)(void *), void *object);
/* A slot that all of the job's components see under `name`; it starts as NULL. */
MR_API void **mr_setup_shared(mr_setup *setup, const char *name);

/* The local path of a location: a plain path, a `file:` URI or `classpath:name`. Reports an error
   and returns NULL for another scheme, or a resource that is not found. */
MR_API const char *mr_setup_local_path(mr_setup *setup, const char *key, mr_str location);
/* The same for a location in a document, from any thread; it fails with MR_ERR_DOCUMENT. The
   locator lasts as long as the job. */
typedef struct mr_locator mr_locator;
MR_API const mr_locator *mr_setup_locator(mr_setup *setup);
MR_API mr_status mr_locate(const mr_locator *locator, mr_arena *arena, mr_str location,
                           const char **path, mr_error *err);
/* Reads a location as UTF-8 text, less any byte-order mark and with U+FFFD for bad bytes, adds it
   to the fingerprint and declares it as read. Reports an error and returns false on failure. The
   text and the NUL after it last as long as the job, and are the caller's to overwrite. During
   validation, a file in an object store gives false and no error: see mr_job_fetch. */
MR_API bool mr_setup_read_text(mr_setup *setup, const char *key, mr_str location, mr_str *text);
/* Declares input, beyond the options, that decides this component's results. */
MR_API void mr_setup_fingerprint(mr_setup *setup, mr_str bytes);

/* Declare the local paths that a run will read and write, so that it never overwrites an input
   or ingests its own output. */
MR_API void mr_setup_reads(mr_setup *setup, const char *key, const char *path);
MR_API void mr_setup_writes(mr_setup *setup, const char *key, const char *path);

#endif
