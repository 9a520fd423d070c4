#include "engine/observe/report.h"

#include <sys/resource.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/kernel.h"
#include "document/json_put.h"

static const char *status_of(const mr_run *run)
{
    static const char *const results[] = {[MR_RUN_SUCCEEDED] = "succeeded",
                                          [MR_RUN_HAD_FAILED_DOCUMENTS] = "partial",
                                          [MR_RUN_FAILED] = "failed",
                                          [MR_RUN_INTERRUPTED] = "interrupted"};
    if (run->has_ended)
        return results[run->result];
    if (run->interrupted || mr_run_is_aborted(run))
        return "stopping";
    return run->is_paused ? "paused" : run->is_ready ? "running" : "starting";
}

static double seconds_between(int64_t started_at, int64_t ended_at)
{
    return started_at ? mr_seconds((ended_at ? ended_at : mr_now()) - started_at) : 0;
}

/* A reading, so that a total agrees with its parts. */
typedef struct {
    uint64_t published;
    uint64_t children;
    uint64_t succeeded;
    uint64_t failed;
    uint64_t dropped;
} tally;

static void put_tally(mr_buf *out, tally counts)
{
    mr_json_put_count(out, "published", counts.published);
    mr_json_put_count(out, "children", counts.children);
    mr_json_put_count(out, "succeeded", counts.succeeded);
    mr_json_put_count(out, "failed", counts.failed);
    mr_json_put_count(out, "dropped", counts.dropped);
}

static void put_counts(mr_buf *out, const mr_counts *counts, tally *total)
{
    tally own = {counts->published, counts->children, counts->succeeded, counts->failed,
                 counts->dropped};
    put_tally(out, own);
    *total = (tally){total->published + own.published, total->children + own.children,
                     total->succeeded + own.succeeded, total->failed + own.failed,
                     total->dropped + own.dropped};
}

static void put_stage(mr_buf *out, const mr_stage_plan *stage, const mr_stage_stats *stats)
{
    mr_json_put_open(out, NULL, '{');
    mr_json_put_text(out, "name", stage->name);
    mr_json_put_string(out, "class", stage->def->component.name);
    mr_json_put_count(out, "documents", stats->documents);
    mr_json_put_count(out, "errors", stats->errors);
    mr_json_put_count(out, "children", stats->children);
    mr_json_put_number(out, "seconds", mr_seconds(stats->nanoseconds));
    mr_json_put_open(out, "counters", '{');
    for (const mr_counter *counter = stage->counters; counter; counter = counter->next)
        mr_json_put_count(out, counter->label, counter->total);
    mr_buf_append(out, MR_STR("}}"));
}

static void put_queue(mr_buf *out, const mr_queue_gauge *queue, const char *side, mr_str name)
{
    g_autofree char *whole = g_strdup_printf("%s %.*s", side, MR_STR_ARG(name));
    mr_json_put_open(out, NULL, '{');
    mr_json_put_string(out, "name", whole);
    mr_json_put_count(out, "items", queue->items);
    mr_json_put_count(out, "bytes", queue->bytes);
    mr_json_put_number(out, "fill", queue->fill);
    mr_buf_put(out, '}');
}

/* Each is named after the source, cut or backend that it touches. */
static void put_queues(mr_buf *out, const mr_gauges *gauges)
{
    mr_json_put_open(out, "queues", '[');
    mr_str neighbour = MR_STR("the source");
    for (size_t i = 0; gauges && i < gauges->segment_count; i++) {
        const mr_segment_gauge *segment = &gauges->segments[i];
        put_queue(out, &segment->in, "after", neighbour);
        neighbour = segment->collapses ? MR_STR("collapsing")
                    : i + 1 == gauges->segment_count
                        ? MR_STR("the backend")
                        : gauges->pipeline->stages[segment->end_stage].name;
        put_queue(out, &segment->out, "before", neighbour);
    }
    mr_buf_put(out, ']');
}

static void put_bottleneck(mr_buf *out, const mr_gauges *gauges)
{
    static const char *const kinds[] = {[MR_BOTTLENECK_SOURCE] = "source",
                                        [MR_BOTTLENECK_PARSING] = "parsing",
                                        [MR_BOTTLENECK_STAGE] = "stage",
                                        [MR_BOTTLENECK_BACKEND] = "backend"};
    mr_bottleneck bottleneck = mr_gauges_bottleneck(gauges);
    if (bottleneck.kind == MR_BOTTLENECK_UNKNOWN)
        return;
    mr_json_put_open(out, "bottleneck", '{');
    mr_json_put_string(out, "kind", kinds[bottleneck.kind]);
    if (bottleneck.stage)
        mr_json_put_text(out, "stage", bottleneck.stage->name);
    mr_json_put_number(out, "share", bottleneck.share);
    mr_buf_put(out, '}');
}

static void put_pipeline(mr_buf *out, const mr_pipeline_plan *pipeline, const mr_gauges *gauges)
{
    static const mr_stage_stats idle;
    if (pipeline)
        mr_json_put_text(out, "pipeline", pipeline->name);
    mr_json_put_count(out, "workers", gauges ? gauges->workers : 0);
    mr_json_put_open(out, "stages", '[');
    for (size_t i = 0; pipeline && i < pipeline->stage_count; i++)
        put_stage(out, &pipeline->stages[i], gauges ? &gauges->stages[i] : &idle);
    mr_buf_put(out, ']');
    put_queues(out, pipeline ? gauges : NULL);
    put_bottleneck(out, gauges);
}

static const char *state_of(const mr_run *run, const mr_connector_result *result)
{
    if (result->started_at && !result->ended_at)
        return "running";
    if (result->state == MR_CONNECTOR_SKIPPED)
        return run->has_ended ? "skipped" : "waiting";
    return result->state == MR_CONNECTOR_COMPLETE ? "complete" : "failed";
}

static void put_connector(mr_buf *out, const mr_run *run, size_t index, tally *total)
{
    const mr_connector_plan *connector = &run->job->connectors[index];
    const mr_connector_result *result = &run->results[index];
    mr_json_put_open(out, NULL, '{');
    mr_json_put_text(out, "name", connector->name);
    mr_json_put_string(out, "class", connector->def->component.name);
    mr_json_put_string(out, "state", state_of(run, result));
    mr_json_put_number(out, "seconds", seconds_between(result->started_at, result->ended_at));
    put_counts(out, &result->counts, total);
    mr_json_put_count(out, "pending", result->unsettled);
    mr_json_put_string(out, "failTopic", result->fail_topic);
    const mr_gauges *gauges = result->gauges;
    put_pipeline(out, gauges ? gauges->pipeline : connector->pipeline, gauges);
    mr_buf_put(out, '}');
}

static void put_backend(mr_buf *out, const mr_run *run)
{
    mr_json_put_open(out, "backend", '{');
    mr_json_put_string(out, "class", run->backend_name);
    mr_json_put_count(out, "requests", run->backend.requests);
    mr_json_put_count(out, "retries", run->backend.retries);
    mr_json_put_count(out, "bytes", run->backend.bytes);
    mr_json_put_number(out, "seconds", mr_seconds(run->backend.nanoseconds));
    mr_json_put_number(out, "failingSeconds",
                       seconds_between(run->backend.failing_since, run->ended_at));
    mr_buf_put(out, '}');
}

static void put_sync(mr_buf *out, const mr_sync_result *sync)
{
    mr_json_put_open(out, "sync", '{');
    mr_json_put_count(out, "unchangedFiles", sync->unchanged_units);
    mr_json_put_count(out, "unchangedDocuments", sync->unchanged);
    mr_json_put_count(out, "deleted", sync->deletions.counts.succeeded);
    mr_json_put_count(out, "failedDeletions", sync->deletions.counts.failed);
    mr_json_put_count(out, "withheld", sync->withheld);
    mr_buf_put(out, '}');
}

static void put_process(mr_buf *out)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    struct timeval spent;
    timeradd(&usage.ru_utime, &usage.ru_stime, &spent);
    uint64_t peak_kib; /* Not ru_maxrss, which starts at that of the parent. */
    mr_kernel_numbers("/proc/self/status", "VmHWM:", &peak_kib, 1);
    mr_json_put_open(out, "process", '{');
    mr_json_put_number(out, "cpuSeconds", (double)spent.tv_sec + (double)spent.tv_usec / 1e6);
    mr_json_put_count(out, "peakBytes", peak_kib << 10);
    mr_buf_put(out, '}');
}

static void put_error(mr_buf *out, const mr_run *run)
{
    if (mr_job_error_count(run->job))
        mr_json_put_text(out, "error", mr_job_problems(run->job));
    else if (mr_run_is_aborted(run))
        mr_json_put_string(out, "error", run->failure.message);
}

void mr_run_write_report(const mr_run *run, mr_buf *out)
{
    bool has_ended = run->has_ended;
    mr_json_put_open(out, NULL, '{');
    mr_json_put_string(out, "runId", run->id);
    mr_json_put_string(out, "status", status_of(run));
    put_error(out, run);
    mr_json_put_number(out, "seconds", seconds_between(run->started_at, run->ended_at));
    tally total = {0};
    mr_json_put_open(out, "connectors", '[');
    for (size_t i = 0; i < run->job->connector_count && !mr_job_error_count(run->job); i++)
        put_connector(out, run, i, &total);
    mr_buf_put(out, ']');
    put_tally(out, total);
    put_backend(out, run);
    if (has_ended && run->sync.has_run)
        put_sync(out, &run->sync);
    mr_causes_write_json(run->causes, out);
    if (run->dead_letters.was_used)
        mr_json_put_string(out, "deadLetters", run->dead_letters.path);
    put_process(out);
    mr_buf_put(out, '}');
}
