/* A run's report: all that is known of it, as JSON. `--report`, the REST API and the metrics are
   all made from it. */
#ifndef MR_ENGINE_OBSERVE_REPORT_H
#define MR_ENGINE_OBSERVE_REPORT_H

#include "engine/run.h"

/* From any thread, before, during or after mr_run_execute. */
void mr_run_write_report(const mr_run *run, mr_buf *out);

#endif
