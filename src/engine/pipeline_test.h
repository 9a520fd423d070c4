/* Running one of a config's tests. */
#ifndef MR_ENGINE_PIPELINE_TEST_H
#define MR_ENGINE_PIPELINE_TEST_H

#include "engine/run.h"

/* Appends a line for each way in which the outcome is not the expected one. It uses up the job's
   connectors and indexer, so the job is then good only for other tests. */
void mr_test_run(mr_job *job, const mr_test_case *test, mr_buf *differences);

#endif
