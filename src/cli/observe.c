/* The ways to watch a run: --log-format, --metrics-port, --trace, --report, and `serve`'s channel.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "engine/observe/report.h"
#include "server/channel.h"
#include "server/monitor.h"

static mr_monitor *monitor;

static bool is_standard_output(const char *path)
{
    return g_str_equal(path, "-");
}

static int cannot_report(const char *path)
{
    return mr_complain(MR_EXIT_FAILED, "cannot write the report to %s: %s", path,
                       g_strerror(errno));
}

/* Better to hear of it now than after the run. */
static bool can_write(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return is_standard_output(path) || access(path, W_OK) == 0 ||
           (errno == ENOENT && access(folder, W_OK) == 0);
}

int mr_start_observing(const mr_invocation *invocation)
{
    if (g_strcmp0(invocation->log_format, "json") == 0)
        mr_log_set_format(mr_format_log_as_json);
    if (invocation->report_path && !can_write(invocation->report_path))
        return cannot_report(invocation->report_path);
    mr_error err;
    if (invocation->metrics_port >= 0 &&
        mr_monitor_start(invocation->metrics_bind, invocation->metrics_port, &monitor, &err) !=
            MR_OK)
        return mr_complain(MR_EXIT_FAILED, "%s", err.message);
    return MR_EXIT_OK;
}

void mr_stop_observing(void)
{
    mr_monitor_stop(g_steal_pointer(&monitor));
}

int mr_execute_observed(mr_run *run, const mr_invocation *invocation)
{
    if (invocation->traced_id && !mr_job_error_count(run->job))
        run->trace = mr_trace_new(run->job, invocation->traced_id);
    mr_channel *channel = invocation->served_run_id ? mr_channel_open(run) : NULL;
    mr_monitor_follow(monitor, run);
    int status = mr_execute(run);
    mr_monitor_follow(monitor, NULL);
    mr_channel_close(channel);
    if (!run->job->has_stuck_threads)
        mr_trace_end(g_steal_pointer(&run->trace));
    return status;
}

static bool save(const char *path, mr_str report)
{
    FILE *file = is_standard_output(path) ? stdout : fopen(path, "we");
    bool is_written = file && fprintf(file, "%.*s\n", MR_STR_ARG(report)) >= 0 && fflush(file) == 0;
    return (!file || file == stdout || fclose(file) == 0) && is_written;
}

int mr_conclude(const mr_run *run, const mr_invocation *invocation, int status)
{
    mr_buf summary = {0};
    mr_buf report = {0};
    mr_run_write_report(run, &report);
    if (!run->job->is_service || !run->job->kafka) { /* A topic's replay is loaded as one too. */
        mr_run_write_summary(run, &summary);
        mr_log_announce(&(mr_log_entry){status ? MR_LOG_WARN : MR_LOG_INFO,
                                        "Summary",
                                        mr_buf_str(&summary),
                                        {run->id},
                                        mr_buf_str(&report)});
    }
    if (invocation->report_path && !save(invocation->report_path, mr_buf_str(&report)))
        status = cannot_report(invocation->report_path);
    mr_buf_free(&summary);
    mr_buf_free(&report);
    return status;
}
