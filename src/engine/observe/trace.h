/* A trace: logs each step of one document, and of its children, during a real run. */
#ifndef MR_ENGINE_OBSERVE_TRACE_H
#define MR_ENGINE_OBSERVE_TRACE_H

#include "engine/observe/steps.h"

typedef struct mr_trace mr_trace;

mr_trace *mr_trace_new(const mr_job *job, const char *id);
/* Warns if the document never came. Takes NULL. */
void mr_trace_end(mr_trace *trace);

/* These are for any thread. */
bool mr_trace_follows(mr_trace *trace, mr_str id);
/* Passes over the steps of other documents. */
void mr_trace_step(mr_trace *trace, const mr_step *step);

#endif
