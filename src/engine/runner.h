/* The runner's steps, which sync takes in an order of its own. Each aborts the run if it fails. */
#ifndef MR_ENGINE_RUNNER_H
#define MR_ENGINE_RUNNER_H

#include "engine/run.h"

bool mr_run_open_indexer(mr_run *run);
void mr_run_connectors(mr_run *run);
void mr_run_with_pipeline(mr_run *run, const mr_connector_plan *connector,
                          mr_connector_result *result);

#endif
