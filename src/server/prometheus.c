#include "server/prometheus.h"

#include <glib.h>

#include "server/reports.h"

/* The kind of object in a report that a metric has one series for. */
typedef enum {
    RUN,
    BACKEND,
    PROCESS,
    CONNECTOR,
    STAGE,
    QUEUE,
    BOTTLENECK,
} level;

static const struct {
    const char *name; /* A counter's ends in _total. */
    level level;
    const char *key;
    const char *help;
} metrics[] = {
    {"run_duration_seconds", RUN, "seconds", "How long the run has taken."},
    {"documents_published_total", CONNECTOR, "published", "Documents read from the source."},
    {"documents_emitted_total", CONNECTOR, "children", "Children that stages made."},
    {"documents_succeeded_total", CONNECTOR, "succeeded", "Documents that the backend accepted."},
    {"documents_failed_total", CONNECTOR, "failed", "Documents that became dead letters."},
    {"documents_dropped_total", CONNECTOR, "dropped", "Documents dropped on purpose."},
    {"records_pending", CONNECTOR, "pending", "Records that have been read and have not settled."},
    {"workers", CONNECTOR, "workers", "Threads that run the stages."},
    {"stage_documents_total", STAGE, "documents", "Documents that the stage was given."},
    {"stage_errors_total", STAGE, "errors", "Documents that failed in the stage."},
    {"stage_children_total", STAGE, "children", "Children that the stage made."},
    {"stage_seconds_total", STAGE, "seconds",
     "Time in the stage, sampled and summed over workers."},
    {"queue_items", QUEUE, "items", "Records or results that wait in the queue."},
    {"queue_bytes", QUEUE, "bytes", "Their size."},
    {"queue_fill_ratio", QUEUE, "fill", "How near the queue is to its limit."},
    {"bottleneck_ratio", BOTTLENECK, "share", "The share of the time spent waiting for it."},
    {"backend_requests_total", BACKEND, "requests", "Batches sent, repeats included."},
    {"backend_retries_total", BACKEND, "retries", "Waits before a batch was sent again."},
    {"backend_sent_bytes_total", BACKEND, "bytes", "The batches' size, before compression."},
    {"backend_seconds_total", BACKEND, "seconds", "Time in the backend, summed over requests."},
    {"backend_failing_seconds", BACKEND, "failingSeconds",
     "How long it has failed with no progress."},
    {"cpu_seconds_total", PROCESS, "cpuSeconds", "CPU time of the run's process."},
    {"peak_memory_bytes", PROCESS, "peakBytes", "The most memory that the run's process has held."},
};

typedef struct {
    level level;
    const mr_value *object;
    mr_str labels;
} series;

typedef struct {
    mr_arena *arena;
    GArray *series;
} survey;

static mr_str with_label(const survey *s, mr_str labels, const char *name, mr_str value)
{
    g_autoptr(GString) escaped = g_string_new_len(value.ptr, (gssize)value.len);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    return mr_arena_printf(s->arena, "%.*s%s%s=\"%s\"", MR_STR_ARG(labels), labels.len ? "," : "",
                           name, escaped->str);
}

static mr_str labelled_by(const survey *s, mr_str labels, const char *name, const mr_value *object,
                          const char *key)
{
    return with_label(s, labels, name, mr_text_of(object, key, s->arena));
}

static void add(const survey *s, level kind, const mr_value *object, mr_str labels)
{
    series found = {kind, object, labels};
    if (object)
        g_array_append_val(s->series, found);
}

static void add_each(const survey *s, level kind, const mr_value *list, mr_str labels,
                     const char *label)
{
    for (size_t i = 0; i < mr_value_count(list); i++)
        add(s, kind, mr_value_at(list, i),
            labelled_by(s, labels, label, mr_value_at(list, i), "name"));
}

static void add_connector(const survey *s, const mr_value *connector, mr_str run_labels)
{
    mr_str labels = labelled_by(s, run_labels, "connector", connector, "name");
    const mr_value *bottleneck = mr_member_of(connector, "bottleneck");
    add(s, CONNECTOR, connector, labels);
    add_each(s, STAGE, mr_member_of(connector, "stages"), labels, "stage");
    add_each(s, QUEUE, mr_member_of(connector, "queues"), labels, "queue");
    add(s, BOTTLENECK, bottleneck,
        labelled_by(s, labelled_by(s, labels, "kind", bottleneck, "kind"), "stage", bottleneck,
                    "stage"));
}

static void add_run(const survey *s, const mr_measured_run *run)
{
    mr_str labels = MR_STR("");
    if (run->config_id)
        labels = labelled_by(s, with_label(s, labels, "config", mr_str_from(run->config_id)), "run",
                             run->report, "runId");
    add(s, RUN, run->report, labels);
    add(s, BACKEND, mr_member_of(run->report, "backend"), labels);
    add(s, PROCESS, mr_member_of(run->report, "process"), labels);
    const mr_value *connectors = mr_member_of(run->report, "connectors");
    for (size_t i = 0; i < mr_value_count(connectors); i++)
        add_connector(s, mr_value_at(connectors, i), labels);
}

void mr_prometheus_declare(mr_buf *out, const char *name, const char *help)
{
    mr_buf_printf(out, "# HELP millrace_%s %s\n# TYPE millrace_%s %s\n", name, help, name,
                  g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void write_sample(mr_buf *out, const char *name, const series *one, const char *key)
{
    mr_buf_printf(out, one->labels.len ? "millrace_%s{%s} " : "millrace_%s%s ", name,
                  one->labels.ptr);
    mr_json_write_value(out, mr_member_of(one->object, key));
    mr_buf_put(out, '\n');
}

void mr_prometheus_write(mr_buf *out, const mr_measured_run *runs, size_t count, mr_arena *arena)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(series));
    for (size_t i = 0; i < count; i++)
        add_run(&(survey){arena, all}, &runs[i]);
    mr_prometheus_declare(out, "build_info", "Always 1.");
    mr_buf_append(out, MR_STR("millrace_build_info{version=\"" MR_VERSION "\"} 1\n"));
    for (size_t m = 0; m < MR_COUNT(metrics); m++) {
        mr_prometheus_declare(out, metrics[m].name, metrics[m].help);
        for (guint i = 0; i < all->len; i++) {
            const series *one = &g_array_index(all, series, i);
            if (one->level == metrics[m].level && mr_member_of(one->object, metrics[m].key))
                write_sample(out, metrics[m].name, one, metrics[m].key);
        }
    }
}
