/*
 * What a connector tells the ledger, for `sync` and for FileConnector's `state`. Without a ledger
 * every call is harmless, so a connector need not ask whether there is one.
 *
 * A failure that is published within a unit keeps that unit's missing documents from being deleted.
 * One outside any unit says that the listing was incomplete: nothing that is missing is deleted.
 */
#ifndef MILLRACE_SYNC_H
#define MILLRACE_SYNC_H

#include <time.h>

#include "millrace/publisher.h"
#include "millrace/sql.h"

/* From `prepare`: every run publishes all that the source holds, so what is missing is gone. Sync
   leaves other connectors alone. */
MR_API void mr_setup_lists_source(mr_setup *setup);
/* From `prepare`: `run --watch` syncs again when this local file, or anything below it, changes. */
MR_API void mr_setup_watch(mr_setup *setup, const char *path);

/* The rest is for a connector's own publisher. */

MR_API bool mr_publisher_has_ledger(const mr_publisher *publisher);
/* Sync may execute a connector twice in a run. This says that its source, a pipe, is then spent. */
MR_API void mr_publisher_reads_stream(mr_publisher *publisher);

/* Units: files, objects, or whatever else holds documents and shows a change without being read. */

typedef struct {
    mr_str name; /* Such as its URI. With none, the calls below do nothing. */
    struct timespec modified;
    uint64_t size;
    mr_str tag; /* Anything else that changes with the content, such as an ETag. */
} mr_unit;

/* True if what it holds is indexed already. It is then counted as seen, and need not be read. */
MR_API bool mr_publisher_skips_unit(mr_publisher *publisher, const mr_unit *unit);
/* What is published between these two is the unit's. */
MR_API void mr_publish_unit_start(mr_publisher *publisher, const mr_unit *unit);
MR_API void mr_publish_unit_end(mr_publisher *publisher, const mr_unit *unit);

typedef enum {
    MR_UNIT_UNWANTED, /* Sync deletes what it gave before. */
    MR_UNIT_NOT_DUE,  /* What it gave before stays. */
} mr_unit_omission;

/* The unit exists, and a filter leaves it out. */
MR_API void mr_publisher_omit_unit(mr_publisher *publisher, mr_str name, mr_unit_omission why);

/* Bookmarks, for a source that can give only what has changed. */

/* Where the last run got to; absent if everything must be published. When it is not absent, the
   listing is taken to be partial, and no document is gone for being left out. */
MR_API mr_str mr_publisher_resume(mr_publisher *publisher);
/* After the last document. The next run gets it only if none failed. */
MR_API void mr_publish_bookmark(mr_publisher *publisher, mr_str bookmark);
/* A partial listing can still name every id that exists. After the second call, the others are
   gone. */
MR_API mr_status mr_publisher_id_exists(mr_publisher *publisher, mr_str id, mr_error *err);
MR_API void mr_publisher_ids_ended(mr_publisher *publisher);

/* A connector's own `state` block, which is Lucille's way: whole units, and tombstones. */

typedef struct {
    /* What mr_state_options binds. */
    bool enabled;
    mr_sql_settings database;
    mr_str table;
    bool forgets_expired;
    int64_t runs_before_expiration;
    int64_t path_length;
    /* The connector sets these. */
    bool is_incremental;
    int64_t least_age; /* A changed unit waits until it was published this many milliseconds ago. */
    /* Makes the tombstone of an expired unit; NULL to send none. */
    mr_status (*tombstone)(const void *self, mr_str name, mr_arena *arena, mr_doc **doc,
                           mr_error *err);
} mr_state;

MR_API extern const mr_option mr_state_options[];

/* From `prepare`, when the config has a block at `key`. `state` must last as long as the job. */
MR_API void mr_setup_state(mr_setup *setup, const char *key, const mr_state *state);

#endif
