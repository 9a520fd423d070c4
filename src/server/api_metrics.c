/* /metrics, and the same figures in the shape of Lucille's Dropwizard registry. */
#include <inttypes.h>

#include "document/json_put.h"
#include "server/api.h"
#include "server/prometheus.h"
#include "server/reports.h"

/* Long enough for a scrape to see a run's last figures. */
#define SHOWN_AFTER_END (5 * G_TIME_SPAN_MINUTE)

enum {
    MOST_ENDED_SHOWN = 100
};

static GArray *measured_runs(const mr_call *call, int64_t ended_since)
{
    GArray *shown = g_array_new(FALSE, FALSE, sizeof(mr_measured_run));
    mr_runs *runs = &call->server->runs;
    size_t ended = 0;
    pthread_mutex_lock(&runs->lock);
    for (GList *link = runs->all.head; link; link = link->next) {
        const mr_served_run *run = link->data;
        if (!run->report ||
            (run->end_time && (run->end_time < ended_since || ++ended > MOST_ENDED_SHOWN)))
            continue;
        mr_measured_run measured = {
            mr_parse_whole(call->arena, mr_arena_copy(call->arena, mr_str_from(run->report))),
            mr_arena_copy(call->arena, mr_str_from(run->config_id)).ptr};
        g_array_append_val(shown, measured);
    }
    pthread_mutex_unlock(&runs->lock);
    return shown;
}

static void write_totals(mr_buf *out, mr_runs *runs)
{
    pthread_mutex_lock(&runs->lock);
    mr_prometheus_declare(out, "runs_active", "Runs that have not ended.");
    mr_buf_printf(out, "millrace_runs_active %zu\n", runs->active);
    mr_prometheus_declare(out, "runs_total", "Runs that have ended.");
    for (size_t i = 0; i < MR_COUNT(runs->totals); i++)
        mr_buf_printf(out, "millrace_runs_total{status=\"%s\"} %" PRIu64 "\n",
                      runs->totals[i].status, runs->totals[i].count);
    pthread_mutex_unlock(&runs->lock);
}

void mr_api_prometheus(const mr_call *call)
{
    g_autoptr(GArray) runs = measured_runs(call, g_get_real_time() - SHOWN_AFTER_END);
    call->reply->type = MR_PROMETHEUS_TYPE;
    mr_prometheus_write(&call->reply->body, (const void *)runs->data, runs->len, call->arena);
    write_totals(&call->reply->body, &call->server->runs);
}

typedef struct {
    mr_arena *arena;
    mr_buf counters;
    mr_buf meters;
    mr_buf timers;
} registry;

/* Leaves the object open. */
static void put_metric(mr_buf *out, const char *prefix, const char *suffix, double count)
{
    g_autofree char *name = g_strconcat(prefix, suffix, NULL);
    mr_json_put_open(out, name, '{');
    mr_json_put_count(out, "count", (uint64_t)count);
}

static void put_counter(registry *r, const char *prefix, const char *suffix, double count)
{
    put_metric(&r->counters, prefix, suffix, count);
    mr_buf_put(&r->counters, '}');
}

static void put_timer(registry *r, const char *prefix, const char *suffix, double count,
                      double spent, double elapsed)
{
    put_metric(&r->timers, prefix, suffix, count);
    mr_json_put_number(&r->timers, "mean", 1000 * spent / count);
    mr_json_put_number(&r->timers, "mean_rate", count / elapsed);
    mr_buf_append(&r->timers,
                  MR_STR(",\"duration_units\":\"milliseconds\",\"rate_units\":\"calls/second\"}"));
}

static const char *joined(const registry *r, const char *start, const mr_value *object,
                          const char *key)
{
    return mr_arena_printf(r->arena, "%s%.*s.", start,
                           MR_STR_ARG(mr_text_of(object, key, r->arena)))
        .ptr;
}

static void put_connector(registry *r, const char *run, const mr_value *connector)
{
    const char *prefix = joined(r, joined(r, run, connector, "name"), connector, "pipeline");
    const char *stage_prefix = mr_arena_printf(r->arena, "%sstage.", prefix).ptr;
    double elapsed = mr_number_of(connector, "seconds");
    double in_stages = 0;
    const mr_value *stages = mr_member_of(connector, "stages");
    for (size_t i = 0; i < mr_value_count(stages); i++) {
        const mr_value *stage = mr_value_at(stages, i);
        const char *name = joined(r, stage_prefix, stage, "name");
        in_stages += mr_number_of(stage, "seconds");
        put_timer(r, name, "processDocumentTime", mr_number_of(stage, "documents"),
                  mr_number_of(stage, "seconds"), elapsed);
        put_counter(r, name, "errors", mr_number_of(stage, "errors"));
        put_counter(r, name, "children", mr_number_of(stage, "children"));
    }
    double published = mr_number_of(connector, "published");
    double indexed = mr_number_of(connector, "succeeded");
    put_timer(r, prefix, "timeBetweenPublishCalls", published, elapsed, elapsed);
    put_timer(r, prefix, "worker.docProcessingTme", published, in_stages, elapsed);
    put_metric(&r->meters, prefix, "indexer.docsIndexed", indexed);
    mr_json_put_number(&r->meters, "mean_rate", indexed / elapsed);
    mr_buf_append(&r->meters, MR_STR(",\"units\":\"events/second\"}"));
}

static void put_section(mr_buf *out, const char *key, mr_buf *members)
{
    mr_json_put_open(out, key, '{');
    mr_buf_append(out, mr_buf_str(members));
    mr_buf_put(out, '}');
    mr_buf_free(members);
}

void mr_api_dropwizard(const mr_call *call)
{
    g_autoptr(GArray) runs = measured_runs(call, INT64_MAX);
    registry r = {call->arena};
    for (guint i = 0; i < runs->len; i++) {
        const mr_value *report = g_array_index(runs, mr_measured_run, i).report;
        const mr_value *connectors = mr_member_of(report, "connectors");
        for (size_t c = 0; c < mr_value_count(connectors); c++) {
            if (mr_member_of(mr_value_at(connectors, c), "pipeline"))
                put_connector(&r, joined(&r, "", report, "runId"), mr_value_at(connectors, c));
        }
    }
    mr_buf *out = &call->reply->body;
    mr_buf_append(out, MR_STR("{\"version\":\"4.0.0\",\"gauges\":{},\"histograms\":{}"));
    put_section(out, "counters", &r.counters);
    put_section(out, "meters", &r.meters);
    put_section(out, "timers", &r.timers);
    mr_buf_put(out, '}');
}
