/* /v1/run */
#include "document/json_put.h"
#include "millrace/text.h"
#include "server/api.h"
#include "server/reports.h"

/* A wish shows at once, though the run hears of it a moment later. */
static const char *status_of(const mr_served_run *run)
{
    if (run->end_time)
        return run->status;
    if (run->wish == MR_WISH_CANCEL || g_str_equal(run->status, "stopping") || run->summary)
        return "stopping";
    if (run->wish == MR_WISH_PAUSE)
        return "paused";
    return g_str_equal(run->status, "starting") ? "starting" : "running";
}

static void put_result(mr_buf *out, const mr_served_run *run)
{
    mr_json_put_open(out, "runResult", '{');
    mr_json_put_bool(out, "status",
                     g_str_equal(run->status, "succeeded") || g_str_equal(run->status, "partial"));
    mr_json_put_string(out, "message", run->summary);
    mr_json_put_string(out, "runId", run->id);
    mr_json_put(out, "history", MR_STR("null"));
    mr_buf_put(out, '}');
}

/* Leaves the object open. */
static void put_outline(mr_buf *out, const mr_served_run *run)
{
    mr_json_put_open(out, NULL, '{');
    mr_json_put_string(out, "runId", run->id);
    mr_json_put_string(out, "configId", run->config_id);
    mr_json_put_string(out, "runType", "LOCAL");
    mr_json_put_number(out, "startTime", (double)run->start_time / G_USEC_PER_SEC);
    mr_json_put_bool(out, "done", run->end_time != 0);
    if (run->end_time) {
        mr_json_put_number(out, "endTime", (double)run->end_time / G_USEC_PER_SEC);
        put_result(out, run);
    } else {
        mr_buf_append(out, MR_STR(",\"endTime\":null,\"runResult\":null"));
    }
    mr_json_put_string(out, "status", status_of(run));
    mr_json_put_count(out, "succeeded", run->succeeded);
    mr_json_put_count(out, "failed", run->failed);
    mr_json_put_count(out, "dropped", run->dropped);
}

static void put_details(mr_buf *out, const mr_served_run *run)
{
    put_outline(out, run);
    mr_json_put(out, "report", mr_str_from(run->report ? run->report : "null"));
    mr_json_put_open(out, "progress", '[');
    for (guint i = 0; i < run->samples->len; i++) {
        const mr_run_sample *sample = &g_array_index(run->samples, mr_run_sample, i);
        mr_json_put_open(out, NULL, '{');
        mr_json_put_number(out, "seconds", sample->seconds);
        mr_json_put_count(out, "done", sample->done);
        mr_json_put_count(out, "failed", sample->failed);
        mr_buf_put(out, '}');
    }
    mr_buf_append(out, MR_STR("]}"));
}

/* Refuses the request, and returns NULL, unless it names a config that the server has. */
static const char *find_config(const mr_call *call, mr_config_source *source)
{
    const mr_value *body = mr_parse_whole(call->arena, call->request->body);
    mr_str given = mr_text_of(body, "configId", call->arena);
    const char *id = mr_arena_copy(call->arena, given).ptr;
    if (mr_text_is_blank(given))
        mr_web_refuse(call->reply, 400, "The body must be a JSON object with a configId.");
    else if (!mr_configs_find(call->server->configs, id, call->arena, source))
        mr_web_refuse(call->reply, 400, "There is no config with the id '%s'.", id);
    else
        return id;
    return NULL;
}

void mr_api_start_run(const mr_call *call)
{
    mr_config_source source;
    const char *config_id = mr_call_has_type(call, (const char *[]){"application/json", NULL})
                                ? find_config(call, &source)
                                : NULL;
    if (!config_id)
        return;
    mr_runs *runs = &call->server->runs;
    mr_served_run *run;
    mr_error err;
    pthread_mutex_lock(&runs->lock);
    if (mr_runs_start(runs, config_id, source, &run, &err) == MR_OK)
        put_details(&call->reply->body, run);
    else
        mr_web_refuse(call->reply, (unsigned)err.http_status, "%s", err.message);
    pthread_mutex_unlock(&runs->lock);
}

void mr_api_list_runs(const mr_call *call)
{
    int64_t limit = INT32_MAX;
    if (!mr_call_number(call, "limit", 1, INT32_MAX, &limit))
        return;
    mr_runs *runs = &call->server->runs;
    mr_buf *out = &call->reply->body;
    mr_buf_put(out, '[');
    pthread_mutex_lock(&runs->lock);
    for (GList *link = runs->all.head; link && limit-- > 0; link = link->next) {
        put_outline(out, link->data);
        mr_buf_put(out, '}');
    }
    pthread_mutex_unlock(&runs->lock);
    mr_buf_put(out, ']');
}

mr_served_run *mr_call_lock_run(const mr_call *call)
{
    mr_runs *runs = &call->server->runs;
    pthread_mutex_lock(&runs->lock);
    mr_served_run *run = g_hash_table_lookup(runs->by_id, call->id);
    if (run)
        return run;
    pthread_mutex_unlock(&runs->lock);
    /* Not 404, since Lucille's clients expect this. */
    mr_web_refuse(call->reply, 400, "There is no run with the id '%s'.", call->id);
    return NULL;
}

void mr_api_get_run(const mr_call *call)
{
    const mr_served_run *run = mr_call_lock_run(call);
    if (!run)
        return;
    put_details(&call->reply->body, run);
    pthread_mutex_unlock(&call->server->runs.lock);
}

static void make_wish(const mr_call *call, mr_wish wish, bool kills)
{
    mr_served_run *run = mr_call_lock_run(call);
    if (!run)
        return;
    if (run->end_time || (run->wish == MR_WISH_CANCEL && wish != MR_WISH_CANCEL)) {
        mr_web_refuse(call->reply, 409, "The run %s.", run->end_time ? "has ended" : "is stopping");
    } else {
        if (kills)
            mr_cancel_set(&run->killed, true);
        run->wish = wish;
        put_details(&call->reply->body, run);
    }
    pthread_mutex_unlock(&call->server->runs.lock);
}

void mr_api_cancel_run(const mr_call *call)
{
    make_wish(call, MR_WISH_CANCEL, false);
}

void mr_api_kill_run(const mr_call *call)
{
    make_wish(call, MR_WISH_CANCEL, true);
}

void mr_api_pause_run(const mr_call *call)
{
    make_wish(call, MR_WISH_PAUSE, false);
}

void mr_api_resume_run(const mr_call *call)
{
    make_wish(call, MR_WISH_RUN, false);
}
