/* `run` and `replay`, with their progress line. */
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/cli.h"
#include "engine/kafka/fail_topic.h"
#include "engine/kafka/plan.h"
#include "engine/replay.h"

static void append_count(mr_buf *line, uint64_t count)
{
    if (count >= 1000) {
        append_count(line, count / 1000);
        mr_buf_printf(line, ",%03u", (unsigned)(count % 1000));
    } else {
        mr_buf_printf(line, "%u", (unsigned)count);
    }
}

static void append_time_left(mr_buf *line, double exact_seconds)
{
    long seconds = lround(fmin(ceil(exact_seconds), 1e9));
    if (seconds >= 3600)
        mr_buf_printf(line, ", %ldh %02ldm left", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        mr_buf_printf(line, ", %ldm %02lds left", seconds / 60, seconds % 60);
    else
        mr_buf_printf(line, ", %lds left", seconds);
}

/* A line that wrapped could not be erased. */
static void show_within_width(mr_str line)
{
    struct winsize window = {0};
    long columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    g_autofree char *valid = g_utf8_make_valid(line.ptr, (gssize)line.len);
    g_autofree char *cut = g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), columns - 1));
    mr_log_set_status(cut);
}

static void show_progress(void *data, const mr_progress *progress)
{
    mr_buf line = {0};
    if (progress) {
        mr_buf_printf(&line, "%s: ", progress->connector);
        append_count(&line, progress->done);
        mr_buf_append(&line, MR_STR(" docs, "));
        append_count(&line, (uint64_t)lround(progress->rate));
        mr_buf_append(&line, MR_STR("/s, "));
        append_count(&line, progress->failed);
        mr_buf_append(&line, MR_STR(" failed"));
        if (progress->seconds_left >= 0)
            append_time_left(&line, progress->seconds_left);
    }
    show_within_width(mr_buf_str(&line));
    mr_buf_free(&line);
}

/* Documents written to the same terminal would be mixed up with the line. */
static bool can_show_progress(const mr_job *job)
{
    const mr_config *block = job->indexer.def && job->indexer.def->block
                                 ? mr_config_get(job->root, job->indexer.def->block)
                                 : NULL;
    bool prints_documents = mr_str_equal(mr_config_text(mr_config_get(block, "path")), MR_STR("-"));
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           !(prints_documents && isatty(STDOUT_FILENO));
}

mr_job *mr_load_job_for_run(const mr_invocation *invocation)
{
    mr_job *job = mr_load_job(invocation, 0);
    const char *mode = invocation->mode;
    if (mode && !g_str_equal(mode, "local"))
        mr_kafka_plan_runner(job,
                             g_str_equal(mode, "external") ? MR_ROLE_EXTERNAL : MR_ROLE_RUNNER);
    return job;
}

int mr_end_run(mr_run *run, int status)
{
    mr_job *job = run->job;
    /* A thread that is stuck in a write holds a lock that a normal exit would wait for. */
    if (job->has_stuck_threads)
        _exit(status);
    mr_run_free(run);
    mr_job_free(job);
    return status;
}

int mr_run_job(mr_job *job, const mr_invocation *invocation)
{
    const char *id = invocation->served_run_id;
    mr_run *run = id ? mr_run_new_with_id(job, id) : mr_run_new(job);
    if (can_show_progress(job) && g_strcmp0(invocation->log_format, "json") != 0)
        run->observer.progress = show_progress;
    int status = mr_execute_observed(run, invocation);
    mr_error err;
    if (job->is_replay && mr_replay_finish(run, &err) != MR_OK)
        status = mr_complain(MR_EXIT_FAILED, "%s", err.message);
    return mr_end_run(run, mr_conclude(run, invocation, status));
}

int mr_command_run(const mr_invocation *invocation)
{
    if (invocation->served_run_id && !invocation->is_posted)
        mr_hide_environment();
    mr_job *job = mr_load_job_for_run(invocation);
    if (!mr_report_problems(job))
        return mr_run_job(job, invocation);
    int status = mr_apply_sync_flags(job, invocation);
    if (status != MR_EXIT_OK) {
        mr_job_free(job);
        return status;
    }
    if (job->settings.connectors)
        return invocation->watch ? mr_watch(job, invocation) : mr_run_job(job, invocation);
    mr_job_free(job);
    return mr_complain(MR_EXIT_FAILED,
                       "the config has no connectors; 'millrace test' runs its tests");
}

static int replay_topic(const mr_invocation *invocation, const char *topic)
{
    mr_job *job = mr_load_job_without_connectors(invocation);
    mr_fail_topic_plan_replay(job, topic);
    mr_report_problems(job);
    return mr_run_job(job, invocation);
}

int mr_command_replay(const mr_invocation *invocation)
{
    const char *from = invocation->operands->pdata[1];
    if (g_str_has_prefix(from, MR_TOPIC_SCHEME))
        return replay_topic(invocation, from + strlen(MR_TOPIC_SCHEME));
    mr_job *job = mr_load_job(invocation, 0);
    mr_error err;
    if (!mr_report_problems(job) || mr_replay_plan(job, from, &err) == MR_OK)
        return mr_run_job(job, invocation);
    mr_job_free(job);
    return mr_complain(MR_EXIT_FAILED, "%s", err.message);
}
