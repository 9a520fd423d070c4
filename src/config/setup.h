/* Checking a block of config against option tables, and the state behind mr_setup. */
#ifndef MR_CONFIG_SETUP_H
#define MR_CONFIG_SETUP_H

#include "config/config.h"

/* What all the components of one job share while they are prepared. */
typedef struct {
    mr_arena *arena;
    mr_problems problems;
    const char *config_dir; /* Where `classpath:` looks first. */
    const mr_config *root;
    mr_limits limits;
    GHashTable *secrets; /* The set of config nodes bound to secret options. */
    GHashTable *shared;  /* Name to slot, for mr_setup_shared. */
    GArray *deferred;
    /* The engine's, for mr_setup_read_text. It is given a location in an object store, stops soon
       after `limit` bytes, and returns false if it reported an error or put the reading off. */
    bool (*download)(mr_setup *setup, const char *key, mr_str location, size_t limit, mr_buf *out);
    GArray *paths; /* What mr_setup_reads and mr_setup_writes declared. */
} mr_workspace;

/* Owns a new arena. Clearing runs what was deferred, last first, and frees everything. */
void mr_workspace_init(mr_workspace *workspace);
void mr_workspace_clear(mr_workspace *workspace);
/* Reports each file that is declared as both read and written. */
void mr_workspace_check_paths(mr_workspace *workspace);
/* True for a declared output, and for its SQLite companions (-wal, -shm, -journal). */
bool mr_workspace_writes_to(const mr_workspace *workspace, const char *real_path);

struct mr_setup {
    mr_workspace *workspace;
    const mr_config *block; /* NULL when the config has no such block. */
    mr_place fallback;      /* Where to point when `block` is NULL. */
    const char *label;      /* Starts each message: "stage 'clean' (TrimWhitespace)"; or NULL. */
    uint64_t fingerprint;   /* XXH3, chained over bound options and declared inputs. */
    void *engine;           /* The engine's side of this setup. */
    GSList *aliases;        /* The options that were given under an alias; starts as NULL. */
};

typedef struct {
    const mr_option *options; /* May be NULL, for none. */
    void *target;
} mr_binding;

enum {
    MR_BIND_ALLOW_UNKNOWN = 1 << 0, /* Unknown keys pass; one that looks misspelt gets a warning. */
};

/* Binds the setup's block to several tables at once, since together they decide which keys are
   unknown. Reports every problem, and returns true if none was an error. */
bool mr_setup_bind(mr_setup *setup, const mr_binding *bindings, size_t count, unsigned flags);

/* For `describe` and messages: "string", "list of strings", "one of a, b". */
const char *mr_option_type_name(const mr_option *option, mr_arena *arena);

#endif
