/* The `sync` block, and where ledgers are kept. */
#ifndef MR_ENGINE_SYNC_SETTINGS_H
#define MR_ENGINE_SYNC_SETTINGS_H

#include <glib.h>

#include "millrace/run.h"
#include "millrace/sync.h"

typedef struct {
    const mr_sql_database *database; /* NULL when there is to be no ledger. */
    mr_str table;
} mr_ledger_place;

typedef struct {
    bool enabled;
    mr_str path;
    mr_sql_settings database;
    mr_str table;
    double max_delete_fraction;
    int64_t interval;
    mr_ledger_place place;
    /* From the command line. */
    bool allows_deletes;
    bool rebuilds;
    bool only_plans;
} mr_sync_settings;

extern const mr_option mr_sync_options[];

/* The first comes before the connectors are planned, and the second after the indexer is. */
void mr_job_place_ledger(mr_job *job);
void mr_job_check_sync(mr_job *job);

#endif
