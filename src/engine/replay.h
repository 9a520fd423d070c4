/* Sending a dead-letter file again. */
#ifndef MR_ENGINE_REPLAY_H
#define MR_ENGINE_REPLAY_H

#include "engine/run.h"

/* Replaces the job's connectors with readers of the file: one for each connector with a pipeline.
   Call it before mr_run_new. */
mr_status mr_replay_plan(mr_job *job, const char *path, mr_error *err);
/* After the run. If the file is also where the config puts dead letters, a run that got through it
   leaves there only what failed again, and any other run leaves it as it was. */
mr_status mr_replay_finish(mr_run *run, mr_error *err);
/* The stage at which a dead letter's document goes on. */
mr_status mr_replay_find_entry(const mr_pipeline_plan *pipeline, mr_doc *letter, uint32_t *stage,
                               mr_error *err);

#endif
