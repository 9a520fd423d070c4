/* Sync, and a connector's own `state`, as the runner sees them. */
#ifndef MR_ENGINE_SYNC_SYNC_H
#define MR_ENGINE_SYNC_SYNC_H

#include "engine/run.h"

/* False in a run that must leave no trace or sends nothing, in a replay, and in a service. */
bool mr_run_keeps_ledgers(const mr_run *run);
/* Runs the connectors, and brings the index and the ledger up to date. */
void mr_sync_execute(mr_run *run);
/* Runs one connector that has `state`. */
void mr_state_execute(mr_run *run, const mr_connector_plan *connector, mr_connector_result *result);
void mr_sync_write_summary(const mr_run *run, mr_buf *out);

/* Makes the job's run a plan, which sends nothing and changes nothing. */
void mr_plan_prepare(mr_job *job);
/* After that run. */
void mr_plan_write(const mr_run *run, mr_buf *out);

#endif
