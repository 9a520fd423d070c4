/* The server's side of a run's process: its answers, its output and its end. */
#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "base/thread.h"
#include "server/reports.h"
#include "server/runs.h"

enum {
    MOST_SAMPLES = 240,
    MOST_ANSWER_BYTES = 64 << 20,
};

/* Passes on whole lines only, so that those of concurrent runs do not mix. */
typedef struct {
    mr_buf unfinished;
    mr_status (*write)(mr_str lines, mr_error *err);
} relay;

typedef struct {
    mr_runs *runs;
    mr_served_run *run;
    mr_process *process;
    mr_arena *arena;
    relay output;
    relay log;
} supervisor;

static mr_status write_output(mr_str lines, mr_error *err)
{
    return fwrite(lines.ptr, lines.len, 1, stdout) == 1 && fflush(stdout) == 0
               ? MR_OK
               : mr_fail(err, MR_ERR_FATAL, "cannot write to the server's standard output: %s",
                         g_strerror(errno));
}

static mr_status write_log(mr_str lines, mr_error *err)
{
    mr_log_print(lines);
    return MR_OK;
}

static mr_status pass_on(void *context, mr_str bytes, mr_error *err)
{
    relay *to = context;
    const char *last = memrchr(bytes.ptr, '\n', bytes.len);
    const char *rest = last ? last + 1 : bytes.ptr;
    mr_status status = MR_OK;
    if (last) {
        mr_buf_append(&to->unfinished, mr_str_between(bytes.ptr, rest));
        status = to->write(mr_buf_str(&to->unfinished), err);
        to->unfinished.len = 0;
    }
    mr_buf_append(&to->unfinished, mr_str_between(rest, bytes.ptr + bytes.len));
    return status;
}

static void close_relay(relay *to)
{
    if (to->unfinished.len)
        pass_on(to, MR_STR("\n"), &(mr_error){0});
    mr_buf_free(&to->unfinished);
}

/* When there are too many, every other one goes, and later ones are taken half as often. */
static void add_sample(mr_served_run *run, mr_run_sample sample)
{
    GArray *samples = run->samples;
    mr_run_sample *all = (void *)samples->data;
    if (samples->len > 1 &&
        all[samples->len - 1].seconds - all[samples->len - 2].seconds < run->sample_seconds)
        g_array_set_size(samples, samples->len - 1);
    if (samples->len == MOST_SAMPLES) {
        for (guint i = 0; i < MOST_SAMPLES / 2; i++)
            all[i] = all[2 * i];
        g_array_set_size(samples, MOST_SAMPLES / 2);
        run->sample_seconds = 2 * sample.seconds / MOST_SAMPLES;
    }
    g_array_append_val(samples, sample);
}

static void replace(char **text, mr_str with)
{
    g_free(*text);
    *text = g_strndup(with.ptr, with.len);
}

static void take_report(mr_served_run *run, const mr_value *report, mr_arena *arena)
{
    mr_buf json = {0};
    mr_json_write_value(&json, report);
    replace(&run->report, mr_buf_str(&json));
    mr_buf_free(&json);
    g_snprintf(run->status, sizeof run->status, "%.*s",
               MR_STR_ARG(mr_text_of(report, "status", arena)));
    run->succeeded = (uint64_t)mr_number_of(report, "succeeded");
    run->failed = (uint64_t)mr_number_of(report, "failed");
    run->dropped = (uint64_t)mr_number_of(report, "dropped");
}

static mr_status exchange(supervisor *s, mr_error *err)
{
    mr_served_run *run = s->run;
    pthread_mutex_lock(&s->runs->lock);
    char wish = (char)run->wish;
    pthread_mutex_unlock(&s->runs->lock);
    mr_str message;
    MR_TRY(mr_process_write(s->process, (mr_str){&wish, 1}, err));
    MR_TRY(mr_process_receive(s->process, &message, err));
    mr_arena_reset(s->arena);
    const mr_value *answer = mr_parse_whole(s->arena, message);
    const mr_value *report = mr_member_of(answer, "report");
    if (!report)
        return mr_fail(err, MR_ERR_FATAL, "it gave an answer that is no report");

    pthread_mutex_lock(&s->runs->lock);
    take_report(run, report, s->arena);
    add_sample(run, (mr_run_sample){mr_number_of(report, "seconds"),
                                    run->succeeded + run->failed + run->dropped, run->failed});
    replace(&run->dead_letter_path, mr_text_of(answer, "deadLetterPath", s->arena));
    replace(&run->summary, mr_text_of(answer, "summary", s->arena));
    pthread_mutex_unlock(&s->runs->lock);
    return MR_OK;
}

static mr_status see_through(supervisor *s, mr_error *err)
{
    while (!s->run->summary)
        MR_TRY(exchange(s, err));
    /* Its exit status only repeats the summary. */
    mr_status status = mr_process_wait(s->process, err);
    return mr_process_exit_code(s->process) >= 0 ? MR_OK : status;
}

static void note_loss(const supervisor *s, const mr_error *cause)
{
    mr_served_run *run = s->run;
    bool was_killed = cause->status == MR_ERR_STOPPED;
    mr_str status = was_killed ? MR_STR("interrupted") : MR_STR("failed");
    mr_str why = was_killed ? MR_STR("The run was killed.")
                            : mr_arena_printf(s->arena, "The run was lost: %s", cause->message);
    g_autofree char *valid = g_utf8_make_valid(why.ptr, -1);
    g_strlcpy(run->status, status.ptr, sizeof run->status);
    replace(&run->summary, mr_str_from(valid));
    mr_log(MR_LOG_ERROR, "Server", "%s", valid);
    const mr_value *report =
        run->report ? mr_parse_whole(s->arena, mr_str_from(run->report)) : NULL;
    if (!report)
        return;
    report = mr_value_with_member(s->arena, mr_value_copy(s->arena, report), MR_STR("status"),
                                  mr_value_string(s->arena, status));
    report = mr_value_with_member(s->arena, report, MR_STR("error"),
                                  mr_value_string(s->arena, mr_str_from(valid)));
    take_report(run, report, s->arena);
}

static void free_supervisor(supervisor *s)
{
    mr_arena_free(s->arena);
    g_free(s);
}

static void *supervise(void *argument)
{
    supervisor *s = argument;
    mr_runs *runs = s->runs;
    mr_served_run *run = s->run;
    mr_log_thread.run_id = run->id;
    mr_error err;
    mr_status status = see_through(s, &err);
    mr_process_free(s->process);
    close_relay(&s->output);
    close_relay(&s->log);

    pthread_mutex_lock(&runs->lock);
    if (status != MR_OK)
        note_loss(s, &err);
    free_supervisor(s);
    mr_runs_note_end(runs, run);
    pthread_mutex_unlock(&runs->lock);
    return NULL;
}

mr_status mr_supervise(mr_runs *runs, mr_served_run *run, mr_config_source source, mr_error *err)
{
    supervisor *s = g_new(supervisor, 1);
    *s = (supervisor){
        runs, run, NULL, mr_arena_new(), {.write = write_output}, {.write = write_log}};
    const char *words[] = {
        "run", "--served", run->id, "--log-format", runs->launcher->settings->log_format, NULL};
    mr_process_spec spec = {.output = {pass_on, &s->output},
                            .errors = {pass_on, &s->log},
                            .reply_limit = MOST_ANSWER_BYTES,
                            .cancel = &run->killed,
                            .has_channel = true};
    mr_thread thread = {0};
    mr_status status = mr_launcher_start(runs->launcher, source, words, spec, &s->process, err);
    if (status == MR_OK)
        status = mr_thread_start(&thread, "supervisor", supervise, s, err);
    if (status == MR_OK) {
        pthread_detach(thread.id);
        return MR_OK;
    }
    mr_process_free(s->process);
    free_supervisor(s);
    return status;
}
