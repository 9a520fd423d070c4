#include "server/runs.h"

#include <inttypes.h>

enum {
    MOST_ENDED = 10000,
    MOST_ENDED_BYTES = 64 << 20,
};

static void free_run(void *argument)
{
    mr_served_run *run = argument;
    g_free(run->id);
    g_free(run->config_id);
    g_free(run->report);
    g_free(run->dead_letter_path);
    g_free(run->summary);
    g_array_unref(run->samples);
    g_free(run);
}

void mr_runs_init(mr_runs *runs, mr_launcher *launcher)
{
    *runs = (mr_runs){launcher, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_run),
                      .totals = {{"succeeded"}, {"partial"}, {"failed"}, {"interrupted"}}};
}

void mr_runs_close(mr_runs *runs)
{
    pthread_mutex_lock(&runs->lock);
    runs->is_closed = true;
    for (GList *link = runs->all.head; link; link = link->next)
        ((mr_served_run *)link->data)->wish = MR_WISH_CANCEL;
    while (runs->active)
        pthread_cond_wait(&runs->changed, &runs->lock);
    pthread_mutex_unlock(&runs->lock);
}

void mr_runs_clear(mr_runs *runs)
{
    g_hash_table_unref(runs->by_id);
}

static const mr_served_run *find_active(const mr_runs *runs, const char *config_id)
{
    for (GList *link = runs->all.head; link; link = link->next) {
        const mr_served_run *run = link->data;
        if (!run->end_time && g_str_equal(run->config_id, config_id))
            return run;
    }
    return NULL;
}

static mr_status check_room(const mr_runs *runs, const char *config_id, mr_error *err)
{
    const mr_server_settings *settings = runs->launcher->settings;
    const mr_served_run *rival =
        settings->runs_each_config_alone ? find_active(runs, config_id) : NULL;
    if (runs->is_closed)
        return mr_fail_service(err, 503, "The server is stopping.");
    if (rival)
        return mr_fail_service(err, 400, "The config is locked: run %s is using it.", rival->id);
    if (runs->active >= (size_t)settings->most_runs)
        return mr_fail_service(err, 429, "%" PRId64 " runs are active already (--max-runs).",
                               settings->most_runs);
    return MR_OK;
}

static mr_served_run *new_run(const char *config_id)
{
    mr_served_run *run = g_new(mr_served_run, 1);
    *run = (mr_served_run){{run},
                           g_uuid_string_random(),
                           g_strdup(config_id),
                           g_get_real_time(),
                           .wish = MR_WISH_RUN,
                           .status = "starting",
                           .samples = g_array_new(FALSE, FALSE, sizeof(mr_run_sample))};
    run->dead_letter_path = g_strdup_printf(MR_DEAD_LETTER_FOLDER "/%s.jsonl", run->id);
    mr_cancel_init(&run->killed);
    return run;
}

mr_status mr_runs_start(mr_runs *runs, const char *config_id, mr_config_source source,
                        mr_served_run **started, mr_error *err)
{
    MR_TRY(check_room(runs, config_id, err));
    mr_served_run *run = new_run(config_id);
    mr_error cause;
    if (mr_supervise(runs, run, source, &cause) != MR_OK) {
        free_run(run);
        return mr_fail_service(err, 503, "The run did not start: %s", cause.message);
    }
    g_hash_table_insert(runs->by_id, run->id, run);
    g_queue_push_head_link(&runs->all, &run->link);
    runs->active++;
    *started = run;
    return MR_OK;
}

static size_t size_of(const mr_served_run *run)
{
    return (run->report ? strlen(run->report) : 0) + strlen(run->summary) +
           run->samples->len * sizeof(mr_run_sample);
}

static void forget_oldest(mr_runs *runs, const mr_served_run *latest)
{
    for (GList *link = runs->all.tail; link && (runs->all.length - runs->active > MOST_ENDED ||
                                                runs->ended_bytes > MOST_ENDED_BYTES);) {
        mr_served_run *run = link->data;
        link = link->prev;
        if (!run->end_time || run == latest)
            continue;
        runs->ended_bytes -= size_of(run);
        g_queue_unlink(&runs->all, &run->link);
        g_hash_table_remove(runs->by_id, run->id);
    }
}

void mr_runs_note_end(mr_runs *runs, mr_served_run *run)
{
    run->end_time = g_get_real_time();
    for (size_t i = 0; i < MR_COUNT(runs->totals); i++)
        runs->totals[i].count += g_str_equal(runs->totals[i].status, run->status);
    runs->active--;
    runs->ended_bytes += size_of(run);
    forget_oldest(runs, run);
    pthread_cond_broadcast(&runs->changed);
}
