/* `--metrics-port`: /metrics, /livez and /readyz for the runs of this process. They show counts
   and names, never a document or a setting, so they need no password. */
#ifndef MR_SERVER_MONITOR_H
#define MR_SERVER_MONITOR_H

#include "engine/run.h"

typedef struct mr_monitor mr_monitor;

mr_status mr_monitor_start(const char *address, int64_t port, mr_monitor **monitor, mr_error *err);
/* These two take a NULL monitor. */
void mr_monitor_stop(mr_monitor *monitor);
/* Given NULL, it lets go of the current run and keeps its last figures. */
void mr_monitor_follow(mr_monitor *monitor, const mr_run *run);

#endif
