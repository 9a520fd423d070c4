#include "server/monitor.h"

#include "engine/observe/report.h"
#include "server/prometheus.h"
#include "server/reports.h"
#include "server/web.h"

struct mr_monitor {
    mr_web *web;
    pthread_mutex_t lock;
    const mr_run *run;
    mr_buf report;
    bool was_ready; /* So that `--watch` stays ready from one run to the next. */
};

static void refresh(mr_monitor *monitor)
{
    if (!monitor->run)
        return;
    monitor->report.len = 0;
    mr_run_write_report(monitor->run, &monitor->report);
    monitor->was_ready |= monitor->run->is_ready;
}

static void write_metrics(mr_monitor *monitor, mr_arena *arena, mr_web_reply *reply)
{
    refresh(monitor);
    mr_measured_run run = {mr_parse_whole(arena, mr_buf_str(&monitor->report))};
    reply->type = MR_PROMETHEUS_TYPE;
    mr_prometheus_write(&reply->body, &run, 1, arena);
}

static void check_readiness(const mr_monitor *monitor, mr_web_reply *reply)
{
    const mr_run *run = monitor->run;
    if (run && mr_run_is_stopping(run))
        mr_web_refuse(reply, 503, "It is stopping.");
    else if (!monitor->was_ready && !(run && run->is_ready))
        mr_web_refuse(reply, 503, "It is starting.");
}

/* A backend that is down holds workers up too, and a restart would not help with that. */
static void check_liveness(const mr_monitor *monitor, mr_web_reply *reply)
{
    if (monitor->run && monitor->run->is_stuck && !monitor->run->backend.failing_since)
        mr_web_refuse(reply, 503, "A worker has made no progress for worker.maxProcessingSecs.");
}

static void handle(void *data, const mr_web_request *request, mr_web_reply *reply)
{
    mr_monitor *monitor = data;
    const char *path = g_str_equal(request->method, "GET") ? request->path : "";
    pthread_mutex_lock(&monitor->lock);
    if (g_str_equal(path, "/metrics"))
        write_metrics(monitor, request->arena, reply);
    else if (g_str_equal(path, "/readyz"))
        check_readiness(monitor, reply);
    else if (g_str_equal(path, "/livez"))
        check_liveness(monitor, reply);
    else
        mr_web_refuse(reply, 404, "This port answers GET /metrics, /livez and /readyz.");
    pthread_mutex_unlock(&monitor->lock);
}

mr_status mr_monitor_start(const char *address, int64_t port, mr_monitor **started, mr_error *err)
{
    mr_monitor *monitor = g_new(mr_monitor, 1);
    *monitor = (mr_monitor){.lock = PTHREAD_MUTEX_INITIALIZER};
    mr_web_spec spec = {address, port, .data = monitor, .handle = handle};
    if (mr_web_start(&spec, &monitor->web, err) != MR_OK) {
        g_free(monitor);
        return err->status;
    }
    mr_log(MR_LOG_INFO, "Metrics", "Listening on %s/metrics", mr_web_url(monitor->web));
    *started = monitor;
    return MR_OK;
}

void mr_monitor_stop(mr_monitor *monitor)
{
    if (!monitor)
        return;
    mr_web_stop(monitor->web);
    mr_buf_free(&monitor->report);
    g_free(monitor);
}

void mr_monitor_follow(mr_monitor *monitor, const mr_run *run)
{
    if (!monitor)
        return;
    pthread_mutex_lock(&monitor->lock);
    refresh(monitor);
    monitor->run = run;
    pthread_mutex_unlock(&monitor->lock);
}
