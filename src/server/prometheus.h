/* Runs' reports in Prometheus's text format. */
#ifndef MR_SERVER_PROMETHEUS_H
#define MR_SERVER_PROMETHEUS_H

#include "millrace/value.h"

#define MR_PROMETHEUS_TYPE "text/plain; version=0.0.4; charset=utf-8"

typedef struct {
    const mr_value *report;
    const char *config_id; /* With one, each series is labelled by config and run. */
} mr_measured_run;

void mr_prometheus_write(mr_buf *out, const mr_measured_run *runs, size_t count, mr_arena *arena);
/* The lines that go before a metric's samples. `name` lacks "millrace_". */
void mr_prometheus_declare(mr_buf *out, const char *name, const char *help);

#endif
