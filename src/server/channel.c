#include "server/channel.h"

#include <stdio.h>
#include <unistd.h>

#include "base/thread.h"
#include "document/json_put.h"
#include "engine/observe/report.h"
#include "millrace/process.h"

enum {
    PERIOD_MILLISECONDS = 250
};

struct mr_channel {
    mr_run *run;
    mr_cancel closed;
    mr_thread thread;
};

static void write_answer(mr_buf *out, const mr_run *run, bool is_last)
{
    mr_buf_append(out, MR_STR("{\"report\":"));
    mr_run_write_report(run, out);
    mr_json_put_string(out, "deadLetterPath", run->dead_letters.path);
    if (is_last) {
        mr_buf summary = {0};
        mr_buf_append(&summary,
                      mr_job_error_count(run->job) ? mr_job_problems(run->job) : MR_STR(""));
        mr_run_write_summary(run, &summary);
        mr_json_put_text(out, "summary", mr_buf_str(&summary));
        mr_buf_free(&summary);
    }
    mr_buf_put(out, '}');
}

static void answer(FILE *stream, const mr_run *run, bool is_last)
{
    mr_buf json = {0};
    write_answer(&json, run, is_last);
    uint32_t length = GUINT32_TO_LE((uint32_t)json.len);
    /* If the server has gone, the next read says so. */
    (void)fwrite(&length, sizeof length, 1, stream);
    (void)fwrite(json.data, json.len, 1, stream);
    (void)fflush(stream);
    mr_buf_free(&json);
}

static void *converse(void *argument)
{
    mr_channel *channel = argument;
    FILE *stream = fdopen(MR_PROCESS_CHANNEL, "w");
    bool is_last = false;
    int64_t wait = 0;
    for (char wish; stream && !is_last && read(MR_PROCESS_CHANNEL, &wish, 1) == 1;
         wait = PERIOD_MILLISECONDS) {
        channel->run->is_paused = wish == MR_WISH_PAUSE;
        if (wish == MR_WISH_CANCEL)
            mr_run_interrupt(channel->run);
        is_last = mr_cancel_sleep(&channel->closed, wait, &(mr_error){0}) != MR_OK;
        answer(stream, channel->run, is_last);
    }
    if (!is_last)
        mr_run_abort(channel->run, "The server has gone.", NULL);
    if (stream)
        (void)fclose(stream);
    return NULL;
}

mr_channel *mr_channel_open(mr_run *run)
{
    mr_channel *channel = g_new0(mr_channel, 1);
    channel->run = run;
    mr_cancel_init(&channel->closed);
    mr_error err;
    mr_run_check(run, "Cannot answer the server:",
                 mr_thread_start(&channel->thread, "channel", converse, channel, &err), &err);
    return channel;
}

void mr_channel_close(mr_channel *channel)
{
    if (!channel)
        return;
    mr_cancel_set(&channel->closed, true);
    mr_thread_join(&channel->thread);
    g_free(channel);
}
