/*
 * The ledger: what the index holds, and where it came from. Its claims stay in the shelf; only its
 * header and its units are in memory. A run appends to the journal, which mr_merge folds in.
 */
#ifndef MR_ENGINE_SYNC_LEDGER_H
#define MR_ENGINE_SYNC_LEDGER_H

#include <pthread.h>

#include "engine/sync/claim.h"
#include "engine/sync/set.h"

/* What has become of a unit since the last merge. */
enum {
    MR_UNIT_SKIPPED = 1 << 0, /* It is unchanged, so all of its documents count as seen. */
    MR_UNIT_OMITTED = 1 << 1, /* It exists, and its documents are to stay. */
    MR_UNIT_OPENED = 1 << 2,
    MR_UNIT_PARTIAL = 1 << 3,    /* Only its changes were listed. */
    MR_UNIT_IDS_LISTED = 1 << 4, /* The same, but each id that exists was named. */
    MR_UNIT_DOUBTFUL = 1 << 5,   /* Part of it could not be read. */
    MR_UNIT_SPOILT = 1 << 6,     /* It has to be read again next time. */
    MR_UNIT_CLAIMED = 1 << 7,    /* A claim that stays refers to it. */
    MR_UNIT_EXPIRED = 1 << 8,
    MR_UNIT_SEEN = MR_UNIT_SKIPPED | MR_UNIT_OMITTED | MR_UNIT_OPENED,
};

/* A connector's documents that are in no other unit are in one of its own, its root. */
typedef struct {
    uint64_t key;
    uint64_t version;  /* 0 when it must be read. */
    int64_t published; /* In milliseconds since 1970. */
    const char *note;  /* Its name, for a tombstone; a root's bookmark; or NULL. */
    uint32_t misses;   /* The runs in a row that did not see it. */
    uint32_t marks;
} mr_unit_row;

typedef struct {
    mr_shelf *shelf;
    pthread_mutex_t lock; /* For the shelf, while a connector runs. */

    /* The header. */
    uint64_t salt;      /* Goes into every fingerprint, so a new one has all sent again. */
    uint64_t documents; /* The claims that are MR_CLAIM_FIRST. */
    uint64_t baseline;  /* The same, when the last whole run ended. */
    uint64_t doomed;
    GHashTable *indexes; /* Each that was written to ("" for the default), to its identity or "". */

    GPtrArray *units;
    GHashTable *units_by_key;
    mr_arena *arena;
} mr_ledger;

/* It is to be closed even if this fails. */
mr_status mr_ledger_open(mr_ledger *ledger, const mr_sql_database *database, mr_str table,
                         bool is_dry, mr_error *err);
void mr_ledger_close(mr_ledger *ledger);
/* Removes all that it holds. */
mr_status mr_ledger_empty(mr_ledger *ledger, mr_error *err);
mr_status mr_ledger_save_header(mr_ledger *ledger, mr_error *err);
/* First forgets the units for which `stays`, if given, is false. */
mr_status mr_ledger_save_units(mr_ledger *ledger, bool (*stays)(const mr_unit_row *),
                               mr_error *err);

/* NULL when it has none. */
mr_unit_row *mr_ledger_find_unit(const mr_ledger *ledger, uint64_t key);
mr_unit_row *mr_ledger_unit(mr_ledger *ledger, uint64_t key);
void mr_ledger_note(mr_ledger *ledger, mr_unit_row *unit, mr_str note);

typedef enum {
    MR_BY_FINGERPRINT, /* Those that must be sent again are barred. */
    MR_BY_KEY,
    MR_BY_KEY_AND_UNIT,
} mr_gathering;

/* Makes a set of its documents, which is to be freed even if this fails. */
mr_status mr_ledger_gather(mr_ledger *ledger, mr_gathering by, mr_set **set, mr_error *err);

#endif
