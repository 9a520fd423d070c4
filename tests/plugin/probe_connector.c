/* ProbeConnector: publishes d0, d1, ... and reports its phases and checkpoints. */
#include <stdlib.h>
#include <unistd.h>

#include "probes.h"

typedef struct {
    int64_t count;
    int64_t checkpoint_every;
    int64_t padding;
    mr_str fail_in;
    mr_str wait_for; /* A file whose appearance lets it end. */
    bool hang;
} connector;

typedef struct {
    int64_t published;
} mark;

static const mr_option options[] = {
    PROBE_OPTION("count", INT, connector, count),
    PROBE_OPTION("checkpointEvery", INT, connector, checkpoint_every),
    PROBE_OPTION("padding", INT, connector, padding),
    PROBE_OPTION("failIn", STRING, connector, fail_in),
    PROBE_OPTION("waitFor", STRING, connector, wait_for),
    PROBE_OPTION("hang", BOOL, connector, hang),
    {0},
};

static mr_status enter(const connector *self, const char *phase, mr_error *err)
{
    PROBE_EVENT("%s", phase);
    return mr_str_equal(self->fail_in, mr_str_from(phase))
               ? mr_fail(err, MR_ERR_FATAL, "told to fail")
               : MR_OK;
}

static mr_status on_settled(void *data, mr_settlement settlement, mr_error *err)
{
    static const char *const names[] = {"ok", "failed", "abandoned"};
    mark *reached = data;
    PROBE_EVENT("checkpoint %ld %s", (long)reached->published, names[settlement]);
    free(reached);
    return MR_OK;
}

static mr_status publish_one(connector *self, mr_publisher *publisher, int64_t number,
                             mr_error *err)
{
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_doc *doc = mr_doc_new(arena, mr_arena_printf(arena, "d%ld", (long)number));
    if (self->padding)
        MR_TRY(mr_doc_set_text(doc, MR_STR("padding"),
                               mr_arena_printf(arena, "%*s", (int)self->padding, ""), err));
    MR_TRY(mr_publish(publisher, doc, err));
    if (self->checkpoint_every && (number + 1) % self->checkpoint_every == 0) {
        mark *reached = malloc(sizeof *reached);
        *reached = (mark){number + 1};
        PROBE_EVENT("published %ld", (long)number + 1);
        mr_publish_checkpoint(publisher, on_settled, reached);
    }
    return MR_OK;
}

static mr_status execute(void *argument, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    connector *self = argument;
    MR_TRY(enter(self, "execute", err));
    for (int64_t i = 0; i < self->count; i++)
        MR_TRY(publish_one(self, publisher, i, err));
    while (self->wait_for.ptr && access(self->wait_for.ptr, F_OK) != 0)
        MR_TRY(mr_run_sleep(run, 5, err));
    while (self->hang)
        pause();
    return MR_OK;
}

static mr_status pre_execute(void *self, mr_run *run, mr_error *err)
{
    return enter(self, "preExecute", err);
}

static mr_status post_execute(void *self, mr_run *run, mr_error *err)
{
    return enter(self, "postExecute", err);
}

static mr_status close_connector(void *self, mr_error *err)
{
    return enter(self, "close", err);
}

const mr_connector_def probe_connector = {
    .component = {MR_CONNECTOR_ABI, .name = "ProbeConnector", .options = options,
                  .size = sizeof(connector)},
    .pre_execute = pre_execute,
    .execute = execute,
    .post_execute = post_execute,
    .close = close_connector,
    .pipeline_optional = true,
};
