#include "engine/kafka/supervisor.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/thread.h"
#include "engine/kafka/backlog.h"
#include "engine/kafka/companion.h"
#include "engine/kafka/docket.h"
#include "engine/kafka/voyage.h"

/* When events and commits disagree about the end, and no event has come for this long. */
#define PATIENCE (60 * MR_SECOND)
#define PATIENCE_WHEN_INTERRUPTED (3 * MR_SECOND)

enum {
    POLL_MILLISECONDS = 20,
    EVENTS_BETWEEN_WAKES = 2048,
    LOOKS_BETWEEN_ASKING = 25,
};

typedef struct {
    mr_link link;
    uint64_t token;
    mr_docket *docket; /* NULL without events. */
    mr_kafka_client listener;
    mr_backlog backlog;
    mr_thread thread;
    atomic_bool is_listening;
    _Atomic int64_t heard_at;
    mr_companions companions;
    mr_tracker *syncing;        /* The lane's, unless it is for `state`. */
    mr_mark mark;               /* The last that the indexer's thread saw. */
    uint64_t earlier_successes; /* The connector's, in an earlier pass. */
} supervisor;

/* Events */

/* Why the ledger would be wrong to count on this event; NULL if it can. */
static const char *objection_of_sync(const mr_stamp *stamp)
{
    if (!stamp->runner)
        return "A worker or indexer is Lucille's, and does not tell which ids it writes. 'sync' "
               "needs all of them to be millrace's.";
    if (stamp->sync.differs & MR_DIFFERS_IN_PIPELINE)
        return "A worker's pipeline, or a file that it reads, is not the runner's. 'sync' needs "
               "the same on both: restart the workers with this config.";
    if (stamp->sync.differs & MR_DIFFERS_IN_INDEXER)
        return "An indexer's settings are not the runner's. 'sync' needs the same on both: restart "
               "the indexers with this config.";
    return NULL;
}

/* A stamp says all that is needed, except why something failed. */
static void take_event(supervisor *self, const rd_kafka_message_t *message, mr_arena *arena)
{
    mr_stamp stamp = mr_stamp_read(mr_kafka_header(message, MR_STAMP_HEADER));
    mr_wire_event event = {stamp.type, {message->key, message->key_len}};
    if (stamp.runner && stamp.runner != self->token)
        return;
    if (!stamp.runner || stamp.type == MR_EVENT_FAIL) {
        mr_arena_reset(arena);
        if (!mr_wire_event_read(arena, (mr_str){message->payload, message->len}, &event) ||
            !mr_str_equal(event.run_id, mr_str_from(self->link.lane->run->id)))
            return;
    }
    const char *objection = self->syncing ? objection_of_sync(&stamp) : NULL;
    if (objection)
        mr_run_abort(self->link.lane->run, objection, NULL);
    else
        mr_docket_take(self->docket, &event, &stamp);
    self->heard_at = mr_now();
}

/* An interrupted run waits for what it has sent only while somebody is at work on it. */
static void watch_for_interruption(const supervisor *self, int64_t *uninterrupted_at)
{
    mr_run *run = self->link.lane->run;
    if (!run->interrupted)
        *uninterrupted_at = mr_now();
    else if (mr_now() - MAX(*uninterrupted_at, self->heard_at) > PATIENCE_WHEN_INTERRUPTED)
        mr_run_abort(run, "Interrupted.", NULL);
}

static void *listen_to_events(void *argument)
{
    supervisor *self = argument;
    mr_run *run = self->link.lane->run;
    mr_arena *arena = mr_arena_new();
    int64_t uninterrupted_at = mr_now();
    for (uint64_t polls = 1; self->is_listening; polls++) {
        rd_kafka_message_t *message = RD(consumer_poll)(self->listener.handle, POLL_MILLISECONDS);
        if (!message || polls % EVENTS_BETWEEN_WAKES == 0) {
            mr_kafka_resume_fetching(&self->listener);
            watch_for_interruption(self, &uninterrupted_at);
        }
        if (!message)
            continue;
        mr_error err;
        if (!message->err)
            take_event(self, message, arena);
        else if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
            mr_run_check(run, "Kafka failed:",
                         mr_kafka_fail(&self->listener, message->err, &err, "cannot read events"),
                         &err);
        RD(message_destroy)(message);
    }
    mr_arena_free(arena);
    return NULL;
}

/* The listener has the group's id, to read its commits, but never joins it. */
static mr_status start_listening(supervisor *self, mr_error *err)
{
    mr_link *link = &self->link;
    const mr_kafka_block *block = link->plan->block;
    mr_str pipeline = link->lane->pipeline->name;
    g_autofree char *name = mr_event_topic(block, pipeline, mr_str_from(link->lane->run->id));
    MR_TRY(mr_link_ensure(link, &(mr_kafka_topic){name}, 1, err));
    self->listener = (mr_kafka_client){&block->client, MR_KAFKA_CONSUMER};
    MR_TRY(mr_kafka_client_open(&self->listener, link->client_id, err));
    RD(poll_set_consumer)(self->listener.handle);
    g_autoptr(mr_kafka_offsets) ends = NULL;
    MR_TRY(mr_kafka_find_offsets(&link->admin, (const char *[]){name, NULL}, MR_KAFKA_ENDS, &ends,
                                 err));
    RD(assign)(self->listener.handle, ends);
    if (self->syncing)
        MR_TRY(mr_voyage_begin(link, name, err));

    self->backlog = (mr_backlog){&link->admin,
                                 &self->listener,
                                 {link->outlet.name, mr_link_keep(link, mr_dest_topic(pipeline))}};
    MR_TRY(mr_backlog_start(&self->backlog, err));
    self->docket = mr_docket_new(link->lane);
    self->is_listening = true;
    return mr_thread_start(&self->thread, "events", listen_to_events, self, err);
}

/* Documents */

static void clear_ticket(mr_ticket *base, bool settles)
{
    GArray *failed = ((mr_docket_ticket *)base)->failed;
    if (!failed)
        return;
    for (guint i = 0; settles && i < failed->len; i++)
        mr_receipts_fail(base->receipts, g_array_index(failed, uint32_t, i));
    g_array_unref(failed);
}

static mr_sync_stamp sync_stamp_for(const supervisor *self, const mr_item *item)
{
    const mr_lane *lane = self->link.lane;
    if (!self->syncing)
        return (mr_sync_stamp){0};
    return (mr_sync_stamp){self->syncing->pass,
                           item->entry,
                           self->mark.fingerprint,
                           self->mark.key,
                           self->mark.unit,
                           (uint32_t)lane->pipeline->fingerprint,
                           (uint32_t)lane->run->job->indexer.fingerprint};
}

static void send_document(supervisor *self, const mr_item *item)
{
    mr_link *link = &self->link;
    if (!item->receipts->ticket)
        mr_link_issue(link, item->receipts, sizeof(mr_docket_ticket));
    mr_stamp stamp = {0};
    if (self->docket)
        stamp = (mr_stamp){self->token, mr_docket_add(self->docket, item),
                           .run_id = mr_str_from(link->lane->run->id),
                           .sync = sync_stamp_for(self, item)};
    else
        link->lane->counts->succeeded++;
    char header[MR_LONGEST_STAMP];
    mr_outgoing record = {link->outlet.name, item->id, item->bytes, MR_STAMP_HEADER,
                          mr_stamp_write(&stamp, header)};
    mr_producer_send(link->producer, &record, &item->receipts->ticket->latch);
}

static mr_status journal(mr_tracker *tracker, mr_packet *part, mr_error *err)
{
    MR_TRY(mr_tracker_journal(tracker, part, err));
    return mr_tracker_flush(tracker, err);
}

static mr_take take_part(mr_messenger *messenger, int64_t deadline, mr_packet **taken)
{
    supervisor *self = messenger->link;
    mr_take take = self->link.inner.take_part(messenger, deadline, taken);
    if (take != MR_TAKE_GOT)
        return take;
    mr_packet *part = *taken;
    mr_lane *lane = self->link.lane;
    mr_error err;
    if (lane->tracker && !mr_run_check(lane->run, "Cannot keep the state:",
                                       journal(lane->tracker, part, &err), &err)) {
        mr_packet_free(g_steal_pointer(taken));
        return MR_TAKE_ABORTED;
    }
    size_t kept = 0;
    for (size_t i = 0; i < part->count; i++) {
        const mr_item *item = &part->items[i];
        if (item->kind == MR_ITEM_MARK)
            self->mark = item->mark;
        if (item->kind == MR_ITEM_RESULT)
            send_document(self, item);
        else if (item->kind != MR_ITEM_DROP)
            part->items[kept++] = *item;
    }
    part->count = kept;
    return take;
}

/* The end */

static void end_out_of_patience(const supervisor *self, bool has_settled, bool is_cleared)
{
    mr_error err;
    mr_fail(&err, MR_ERR_FATAL,
            "all records were consumed, but some were never reported. Does each worker and indexer "
            "have this config's 'kafka.events' and 'kafka.eventTopic'?");
    if (!has_settled)
        mr_run_abort(self->link.lane->run, "Events are missing:", &err);
    if (!has_settled || is_cleared)
        return;
    mr_fail(&err, MR_ERR_FATAL,
            "Every document was reported, but the group %s has not committed them all.",
            self->link.plan->block->client.group.ptr);
    if (self->syncing)
        mr_run_abort(self->link.lane->run, err.message, NULL);
    else
        mr_log(MR_LOG_WARN, "Kafka", "%s", err.message);
}

/* Events say that every document has arrived; commits say that no older version is on its way. */
static void wait_for_the_end(supervisor *self)
{
    mr_run *run = self->link.lane->run;
    mr_producer_drain(self->link.producer);
    self->heard_at = mr_now();
    int64_t agreed_at = MR_NEVER; /* When the first of the two said so. */
    for (uint64_t looks = 1; self->docket && !mr_run_is_aborted(run); looks++) {
        bool has_settled = mr_link_wait(&self->link, POLL_MILLISECONDS);
        if (run->interrupted && has_settled)
            return;
        if (!has_settled && looks % LOOKS_BETWEEN_ASKING)
            continue;
        bool is_cleared = mr_backlog_is_cleared(&self->backlog);
        bool is_reported = has_settled && !mr_docket_misses_children(self->docket);
        if (is_cleared && is_reported)
            return;
        agreed_at = is_cleared || is_reported ? MIN(agreed_at, mr_now()) : MR_NEVER;
        if (mr_now() - MAX(agreed_at, self->heard_at) > PATIENCE) {
            end_out_of_patience(self, has_settled, is_cleared);
            return;
        }
        if (has_settled)
            mr_cancel_sleep(mr_run_cancel(run), POLL_MILLISECONDS, &(mr_error){0});
    }
}

static void stop_threads(supervisor *self)
{
    mr_companions_dismiss(&self->companions);
    self->is_listening = false;
    mr_thread_join(&self->thread);
    mr_producer_stop(self->link.producer);
    mr_companions_free(&self->companions);
}

static void end_settled(mr_messenger *messenger)
{
    supervisor *self = messenger->link;
    wait_for_the_end(self);
    stop_threads(self);
    if (self->syncing)
        self->syncing->stored_elsewhere +=
            self->link.lane->counts->succeeded - self->earlier_successes;
    self->link.inner.end_settled(messenger);
}

static void free_messenger(mr_messenger *messenger)
{
    supervisor *self = messenger->link;
    stop_threads(self);
    mr_backlog_free(&self->backlog);
    mr_kafka_client_close(&self->listener);
    if (self->docket)
        mr_docket_free(self->docket);
    mr_link_close(&self->link);
    self->link.inner.free(messenger);
    g_free(self);
}

mr_status mr_supervisor_attach(mr_lane *lane, mr_error *err)
{
    supervisor *self = g_new0(supervisor, 1);
    mr_link *link = &self->link;
    mr_str pipeline = lane->pipeline->name;
    self->token = mr_new_token();
    self->syncing = lane->tracker && !lane->tracker->state ? lane->tracker : NULL;
    self->earlier_successes = lane->counts->succeeded;
    link->clear_ticket = clear_ticket;
    mr_status status = mr_link_open(link, lane, "runner", err);
    lane->messenger->take_part = take_part;
    lane->messenger->end_settled = end_settled;
    lane->messenger->free = free_messenger;
    MR_TRY(status);
    MR_TRY(mr_link_set_outlet(link, mr_source_topic(link->plan->block, pipeline), err));
    if (!link->plan->block->events) {
        mr_log(MR_LOG_WARN, "Kafka",
               "kafka.events is false, so documents are not tracked: one has succeeded when the "
               "topic %s has it.",
               link->outlet.name);
        return MR_OK;
    }
    MR_TRY(start_listening(self, err));
    return mr_companions_start(&self->companions, lane->run, pipeline, err);
}

static void warn_of_events(const mr_error *cause)
{
    mr_log(MR_LOG_WARN, "Kafka", "The run's events are left behind: %s.", cause->message);
}

void mr_kafka_drop_events(mr_kafka_client *admin, const mr_kafka_block *block, mr_str pipeline,
                          mr_str run_id)
{
    g_autofree char *name = mr_event_topic(block, pipeline, run_id);
    mr_error err;
    if (!block->event_topic.ptr && mr_kafka_delete_topic(admin, name, &err) != MR_OK)
        warn_of_events(&err);
}

void mr_kafka_end_run(mr_run *run)
{
    const mr_job *job = run->job;
    const mr_kafka_block *block = &job->settings.kafka;
    if (!job->kafka || job->is_service || !block->events || block->event_topic.ptr ||
        (mr_run_is_stopping(run) && !run->sync.is_guarded))
        return;
    mr_kafka_client admin = {&block->client, MR_KAFKA_ADMIN};
    mr_error err;
    if (mr_kafka_client_open(&admin, "millrace-runner", &err) != MR_OK)
        warn_of_events(&err);
    for (size_t i = 0; i < job->connector_count && admin.handle; i++) {
        const mr_pipeline_plan *pipeline = job->connectors[i].pipeline;
        if (pipeline)
            mr_kafka_drop_events(&admin, block, pipeline->name, mr_str_from(run->id));
    }
    mr_kafka_client_close(&admin);
}
