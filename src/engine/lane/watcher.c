/* The runner's thread while a connector executes: receipts, time limits, progress and metrics. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "engine/lane/packer.h"
#include "engine/lane/worker.h"
#include "engine/sync/tracker.h"

#define TICK (5 * MR_MILLISECOND)
#define PROGRESS_PERIOD (200 * MR_MILLISECOND)
#define RATE_MEMORY_SECONDS 3.0
#define HEARTBEAT_FOLDER "log"
#define HEARTBEAT_FILE HEARTBEAT_FOLDER "/heartbeat.log"

enum {
    HEARTBEAT_BYTES = 5 << 10
};

typedef struct {
    mr_lane *lane;
    const mr_settings *settings;
    int64_t started_at;
    int64_t measured_at;
    int64_t next_log;
    int64_t reported_stall;
    mr_progress progress;
} watcher;

bool mr_lane_settle(mr_lane *lane, int64_t deadline)
{
    mr_receipts *settled;
    mr_error err;
    bool is_open = lane->messenger->take_settled(lane->messenger, deadline, &settled);
    mr_run_check(lane->run, "Connector exception.",
                 mr_pending_settle(&lane->pending, settled, &err), &err);
    if (lane->tracker)
        mr_run_check(lane->run, "Cannot note progress:",
                     mr_journal_settle(&lane->tracker->journal, &lane->tracker->ledger,
                                       lane->pending.journalled, &err),
                     &err);
    return is_open;
}

static void measure_progress(watcher *w, int64_t now)
{
    const mr_lane *lane = w->lane;
    mr_progress *progress = &w->progress;
    uint64_t failed = lane->counts->failed;
    uint64_t done = lane->counts->succeeded + lane->counts->dropped + failed;
    double seconds = mr_seconds(now - w->measured_at);
    double elapsed = mr_seconds(now - w->started_at);
    double weight = seconds / fmax(seconds, fmin(elapsed, RATE_MEMORY_SECONDS));
    progress->rate += weight * ((double)(done - progress->done) / seconds - progress->rate);
    progress->done = done;
    progress->failed = failed;
    w->measured_at = now;

    /* The connector runs ahead of delivery by what is pending. */
    double share =
        lane->work_total ? fmin((double)lane->work_done / (double)lane->work_total, 1) : 0;
    share *= mr_pending_settled_share(&w->lane->pending);
    progress->seconds_left = share > 0 ? elapsed * (1 - share) / share : -1;
}

static void check_stalls(watcher *w, int64_t now)
{
    const mr_lane *lane = w->lane;
    int64_t limit = w->settings->worker.max_processing_seconds;
    int64_t since = now;
    for (size_t s = 0; s < lane->segment_count; s++) {
        for (size_t i = 0; i < lane->worker_count; i++) {
            int64_t busy_since = mr_worker_busy_since(lane->segments[s].workers[i]);
            since = busy_since ? MIN(since, busy_since) : since;
        }
    }
    lane->run->is_stuck = now - since > limit * MR_SECOND;
    if (!lane->run->is_stuck || since == w->reported_stall)
        return;
    w->reported_stall = since;
    mr_error err;
    mr_fail(&err, MR_ERR_FATAL, "no progress for over %" PRId64 " s (worker.maxProcessingSecs)",
            limit);
    if (w->settings->worker.exit_on_timeout)
        mr_run_abort(lane->run, "A worker is stuck:", &err);
    else
        mr_log(MR_LOG_ERROR, "Runner", "A worker is stuck: %s", err.message);
}

/* Probes look at the file's age, so it starts afresh rather than grow. */
static void beat(void)
{
    struct stat file;
    bool is_full = stat(HEARTBEAT_FILE, &file) == 0 && file.st_size >= HEARTBEAT_BYTES;
    g_mkdir_with_parents(HEARTBEAT_FOLDER, 0777);
    FILE *out = fopen(HEARTBEAT_FILE, is_full ? "we" : "ae");
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%y/%m/%d %H:%M:%S");
    if (out)
        (void)fprintf(out, "%s Issuing heartbeat\n", time);
    if (!out || fclose(out) != 0)
        mr_log(MR_LOG_WARN, "Runner", "Cannot write " HEARTBEAT_FILE ": %s", g_strerror(errno));
}

static void log_progress(watcher *w, int64_t now)
{
    if (w->settings->worker.heartbeat && !mr_run_is_preview(w->lane->run))
        beat();
    if (now > w->started_at)
        mr_log(MR_LOG_INFO, "Runner",
               "%" PRIu64 " docs done, %" PRIu64 " of them failed; %.0f a second; %" PRIu64
               " records pending.",
               w->progress.done, w->progress.failed, w->progress.rate,
               mr_pending_records(&w->lane->pending));
    w->next_log = now + w->settings->log.seconds * MR_SECOND;
}

static void look_around(watcher *w, int64_t now)
{
    const mr_observer *observer = &w->lane->run->observer;
    measure_progress(w, now);
    w->lane->result->unsettled = mr_pending_records(&w->lane->pending);
    check_stalls(w, now);
    if (observer->progress)
        observer->progress(observer->data, &w->progress);
    if (now >= w->next_log)
        log_progress(w, now);
}

void mr_lane_watch(mr_lane *lane)
{
    const mr_observer *observer = &lane->run->observer;
    int64_t now = mr_now();
    watcher w = {lane, &lane->run->job->settings, now, now,
                 .progress.connector = lane->connector->name.ptr};
    int64_t timeout = w.settings->runner.connector_timeout;
    int64_t deadline = timeout > 0 ? mr_after_milliseconds(timeout) : MR_NEVER;
    log_progress(&w, now);

    for (int64_t next_tick = now + TICK; mr_lane_settle(lane, next_tick);) {
        now = mr_now();
        if (now < next_tick)
            continue;
        mr_lane_sample(lane, now - next_tick + TICK);
        next_tick = now + TICK;
        mr_packer_nudge(lane->packer);
        if (now >= deadline)
            mr_run_abort(lane->run, "Connector timeout.", NULL);
        if (now - w.measured_at >= PROGRESS_PERIOD)
            look_around(&w, now);
    }
    lane->run->is_stuck = false;
    if (observer->progress)
        observer->progress(observer->data, NULL);
}

void mr_lane_log_metrics(const mr_lane *lane)
{
    mr_log_level level = lane->run->job->settings.runner.metrics_level;
    const mr_counts *counts = lane->counts;
    mr_log(level, "Metrics",
           "%s: %" PRIu64 " published (%" PRIu64 " after collapsing), %" PRIu64
           " children, %zu workers.",
           lane->connector->name.ptr, counts->published, counts->published - counts->collapsed,
           counts->children, lane->worker_count);
    for (size_t i = 0; i < lane->pipeline->stage_count; i++) {
        const mr_stage_plan *stage = &lane->pipeline->stages[i];
        const mr_stage_stats *stats = &lane->gauges->stages[i];
        mr_log(level, "Metrics",
               "Stage %s (%s): %" PRIu64 " docs, %" PRIu64 " errors, %" PRIu64
               " children, %.3f secs, %.0f ns a doc.",
               stage->name.ptr, stage->def->component.name, stats->documents, stats->errors,
               stats->children, mr_seconds(stats->nanoseconds),
               (double)stats->nanoseconds / fmax((double)stats->documents, 1));
    }
}
