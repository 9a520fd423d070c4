/* The run summary, in Lucille's words. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "engine/sync/sync.h"

static void write_headline(const mr_run *run, mr_buf *out)
{
    bool is_valid = mr_job_error_count(run->job) == 0;
    size_t connectors = is_valid ? run->job->connector_count : 0;
    size_t complete = 0;
    uint64_t succeeded = 0;
    uint64_t failed = run->sync.deletions.counts.failed;
    for (size_t i = 0; i < connectors; i++) {
        complete += run->results[i].state == MR_CONNECTOR_COMPLETE;
        succeeded += run->results[i].counts.succeeded;
        failed += run->results[i].counts.failed;
    }
    const char *status = failed ? "Partial success." : "Success.";
    const char *docs = succeeded ? "All published docs succeeded." : "No docs published.";
    if (!is_valid || complete < connectors || run->sync.is_unfinished)
        status = "Failure.";
    if (failed)
        docs = "Some docs failed.";
    else if (mr_run_is_aborted(run) && connectors &&
             (succeeded || run->results[complete - (complete == connectors)].unsettled))
        docs = "The run stopped early.";
    mr_buf_printf(out, "\nRUN SUMMARY: %s %zu/%zu connectors complete. %s\n\n", status, complete,
                  connectors, docs);
}

static void write_counts(const mr_connector_result *result, mr_buf *out)
{
    const mr_counts *counts = &result->counts;
    mr_buf_printf(
        out, " %" PRIu64 " docs succeeded. %" PRIu64 " docs %s. %" PRIu64 " docs dropped.",
        counts->succeeded, counts->failed, counts->failed ? "FAILED" : "failed", counts->dropped);
    if (result->unsettled)
        mr_buf_printf(out, " %" PRIu64 " records not confirmed.", result->unsettled);
}

static void write_error(const mr_run *run, mr_buf *out)
{
    mr_buf_append(out, MR_STR(" ERROR. "));
    mr_append_printable(out, mr_run_is_aborted(run) ? mr_str_from(run->failure.message)
                                                    : MR_STR("Interrupted."));
    if (out->data[out->len - 1] != '.')
        mr_buf_put(out, '.');
}

static void write_bottleneck(const mr_run *run, mr_bottleneck bottleneck, mr_buf *out)
{
    if (bottleneck.kind == MR_BOTTLENECK_UNKNOWN)
        return;
    mr_buf_append(out, MR_STR("  Bottleneck: "));
    if (bottleneck.stage)
        mr_buf_printf(out, "stage %s (%s)", bottleneck.stage->name.ptr,
                      bottleneck.stage->def->component.name);
    else if (bottleneck.kind == MR_BOTTLENECK_BACKEND)
        mr_buf_printf(out, "the backend (%s)", run->backend_name);
    else
        mr_buf_printf(out, "the source%s",
                      bottleneck.kind == MR_BOTTLENECK_PARSING ? " (parsing its records)" : "");
    mr_buf_printf(out, ", for %.0f%% of the time.\n", 100 * bottleneck.share);
}

static void write_connector(const mr_run *run, size_t index, mr_buf *out)
{
    const mr_connector_result *result = &run->results[index];
    mr_buf_printf(out, "%s:", run->job->connectors[index].name.ptr);
    if (result->state == MR_CONNECTOR_SKIPPED) {
        mr_buf_append(out, MR_STR(" skipped.\n"));
        return;
    }
    if (result->state == MR_CONNECTOR_FAILED)
        write_error(run, out);
    else
        mr_buf_append(out, MR_STR(" complete."));
    if (run->job->connectors[index].pipeline)
        write_counts(result, out);
    else
        mr_buf_append(out, MR_STR(" No pipeline configured."));
    mr_buf_printf(out, " Time: %.2f secs.\n", mr_seconds(result->ended_at - result->started_at));
    write_bottleneck(run, mr_gauges_bottleneck(result->gauges), out);
}

static void write_counters(const mr_stage_plan *stage, mr_buf *out)
{
    bool has_any = false;
    for (const mr_counter *counter = stage->counters; counter; counter = counter->next)
        has_any |= counter->total != 0;
    if (!has_any)
        return;
    mr_buf_printf(out, "Stage %s:", stage->name.ptr);
    for (const mr_counter *counter = stage->counters; counter; counter = counter->next)
        mr_buf_printf(out, " %" PRIu64 " %s.", counter->total, counter->label);
    mr_buf_put(out, '\n');
}

static void write_failures(const mr_run *run, mr_buf *out)
{
    const mr_connector_result *results = run->results;
    size_t count = run->job->connector_count;
    bool has_any = run->dead_letters.was_used;
    for (size_t i = 0; i < count; i++)
        has_any |= results[i].fail_topic != NULL;
    if (has_any)
        mr_causes_write(run->causes, out);
    for (size_t i = 0; i < count; i++) {
        if (results[i].fail_topic && (!i || results[i - 1].fail_topic != results[i].fail_topic))
            mr_buf_printf(out, "The topic %s has failed documents.\n", results[i].fail_topic);
    }
    if (run->dead_letters.was_used)
        mr_buf_printf(out, "Failed documents are in %s\n", run->dead_letters.path);
}

void mr_run_write_summary(const mr_run *run, mr_buf *out)
{
    write_headline(run, out);
    for (size_t i = 0; i < run->job->connector_count && !mr_job_error_count(run->job); i++)
        write_connector(run, i, out);
    mr_sync_write_summary(run, out);
    for (size_t p = 0; p < run->job->pipeline_count; p++) {
        for (size_t i = 0; i < run->job->pipelines[p].stage_count; i++)
            write_counters(&run->job->pipelines[p].stages[i], out);
    }
    write_failures(run, out);
    mr_buf_printf(out, "Run took %.2f secs.\n", mr_seconds(run->ended_at - run->started_at));
}
