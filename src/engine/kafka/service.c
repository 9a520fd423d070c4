/* A service's way in: its topics, and records becoming documents. */
#include "engine/kafka/service.h"

#include <inttypes.h>

#include "document/document.h"
#include "engine/kafka/guard.h"
#include "engine/lane/worker.h"

enum {
    WAIT_MILLISECONDS = 50
};

static const char *const role_names[] = {[MR_ROLE_WORKER] = "worker",
                                         [MR_ROLE_INDEXER] = "indexer",
                                         [MR_ROLE_WORKER_INDEXER] = "worker-indexer"};

static mr_service_ticket *ticket_for(mr_service *self, mr_receipts *receipts, unsigned assignment)
{
    if (receipts->ticket)
        return (mr_service_ticket *)receipts->ticket;
    mr_service_ticket *ticket = mr_link_issue(
        &self->link, receipts, sizeof *ticket + receipts->count * sizeof *ticket->origins);
    ticket->assignment = assignment;
    ticket->attempt = g_random_int();
    ticket->arena = mr_arena_new();
    pthread_mutex_init(&ticket->lock, NULL);
    return ticket;
}

static void clear_ticket(mr_ticket *base, bool settles)
{
    mr_service_ticket *ticket = (mr_service_ticket *)base;
    mr_arena_free(ticket->arena);
    mr_arena_free(ticket->outcome_arena);
    if (ticket->outcomes)
        g_array_unref(ticket->outcomes);
}

/* A run's topic is its runner's to create. Nobody else would create these two. */
static const char *fixed_event_topic(mr_service *self)
{
    mr_error err;
    pthread_mutex_lock(&self->lock);
    mr_status status = self->fixed_events.partitions
                           ? MR_OK
                           : mr_link_ensure(&self->link, &self->fixed_events, 1, &err);
    pthread_mutex_unlock(&self->lock);
    mr_run_check(self->link.lane->run, "Kafka failed:", status, &err);
    return self->fixed_events.name;
}

static const char *event_topic_for(mr_service *self, mr_str run_id, mr_arena *arena)
{
    const mr_kafka_block *block = self->link.plan->block;
    if (!block->events)
        return NULL;
    if (block->event_topic.ptr || !run_id.ptr)
        return fixed_event_topic(self);
    g_autofree char *name = mr_event_topic(block, self->link.lane->pipeline->name, run_id);
    return mr_kafka_is_topic_name(mr_str_from(name)) ? mr_arena_copy(arena, mr_str_from(name)).ptr
                                                     : NULL;
}

static mr_str copy_if_present(mr_arena *arena, mr_str text)
{
    return text.ptr ? mr_arena_copy(arena, text) : text;
}

/* One that sends nothing does not do what the runner's indexer would. */
static void compare_with_runner(const mr_service *self, mr_sync_stamp *stamp)
{
    const mr_lane *lane = self->link.lane;
    const mr_indexer_plan *indexer = &lane->run->job->indexer;
    mr_role role = self->link.plan->role;
    if (role != MR_ROLE_INDEXER && stamp->pipeline != (uint32_t)lane->pipeline->fingerprint)
        stamp->differs |= MR_DIFFERS_IN_PIPELINE;
    if (role != MR_ROLE_WORKER &&
        (stamp->indexer != (uint32_t)indexer->fingerprint || !indexer->send_enabled))
        stamp->differs |= MR_DIFFERS_IN_INDEXER;
}

/* `doc` is NULL if the record could not be decoded. */
static void note_origin(mr_service *self, const mr_item *item, const mr_kafka_record *record,
                        mr_doc *doc)
{
    mr_service_ticket *ticket = ticket_for(self, item->receipts, record->assignment);
    mr_origin_record *origin = &ticket->origins[item->record];
    *origin = (mr_origin_record){record->topic,
                                 record->partition,
                                 record->crashes > 0,
                                 record->offset,
                                 copy_if_present(ticket->arena, record->key),
                                 .stamp = mr_stamp_read(record->header)};
    compare_with_runner(self, &origin->stamp.sync);
    origin->id = doc && !mr_str_equal(doc->id, origin->key) ? mr_arena_copy(ticket->arena, doc->id)
                                                            : origin->key;
    mr_str run_id = origin->stamp.run_id;
    if (doc && !run_id.ptr)
        run_id = mr_doc_text(doc, MR_FIELD_RUN_ID);
    const mr_origin_record *before = item->record ? origin - 1 : NULL;
    bool is_same_run = before && mr_str_equal(before->stamp.run_id, run_id);
    origin->stamp.run_id =
        is_same_run ? before->stamp.run_id : copy_if_present(ticket->arena, run_id);
    origin->event_topic =
        is_same_run ? before->event_topic : event_topic_for(self, run_id, ticket->arena);
}

static mr_status take_record(void *data, const mr_kafka_record *record, mr_publisher *publisher,
                             mr_error *err)
{
    mr_service *self = data;
    const mr_decoding *decoding = &self->link.plan->decoding;
    mr_doc *doc = NULL;
    mr_status status = MR_ERR_DOCUMENT;
    /* A plugin's codec may be what crashes. */
    if (!record->crashes || !decoding->codec.def)
        status = mr_decoding_apply(decoding, record->key, record->value,
                                   mr_publisher_arena(publisher), &doc, err);
    note_origin(self, mr_worker_item(publisher), record, status == MR_OK ? doc : NULL);
    if (MR_UNLIKELY(record->crashes))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "its worker died each time it was tried alone, %" PRId64
                       " in all (worker.maxRetries)",
                       record->crashes);
    return status == MR_OK ? mr_publish(publisher, doc, err) : status;
}

static mr_status subscribe(mr_service *self, mr_error *err)
{
    mr_link *link = &self->link;
    mr_str pipeline = link->lane->pipeline->name;
    mr_role role = link->plan->role;
    g_autofree char *name = role == MR_ROLE_INDEXER ? mr_dest_topic(pipeline)
                                                    : mr_source_topic(link->plan->block, pipeline);
    bool is_pattern = !mr_kafka_is_topic_name(mr_str_from(name));
    g_autofree char *pattern = g_strdup_printf("^(%s)$", name);
    if (!is_pattern)
        MR_TRY(mr_link_ensure(link, &(mr_kafka_topic){name}, link->plan->block->partitions, err));
    mr_member *member = &self->reader.member;
    MR_TRY(
        mr_member_open(member, &link->plan->block->client, link->client_id, link->lane->run, err));
    mr_log(MR_LOG_INFO, "Kafka", "The %s of pipeline %s reads %s.", role_names[role], pipeline.ptr,
           name);
    return mr_member_join(member, is_pattern ? pattern : name, err);
}

static mr_status execute(void *argument, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    mr_service *self = argument;
    return mr_reader_read(&self->reader, publisher, err);
}

const mr_connector_def mr_service_connector = {
    .component = {MR_CONNECTOR_ABI, .name = "Kafka", .size = sizeof(mr_service)},
    .execute = execute,
};

static void end_settled(mr_messenger *messenger)
{
    mr_link *link = messenger->link;
    while (!mr_run_is_aborted(link->lane->run) && !mr_link_wait(link, WAIT_MILLISECONDS))
        ;
    mr_producer_stop(link->producer);
    link->inner.end_settled(messenger);
}

static void free_messenger(mr_messenger *messenger)
{
    mr_service *self = messenger->link;
    mr_member_close(&self->reader.member);
    mr_guard_free(self->reader.guard);
    mr_packet_free(self->held);
    mr_link_close(&self->link);
    mr_scribe_free(self->scribe);
    self->link.inner.free(messenger);
}

mr_status mr_service_attach(mr_lane *lane, mr_error *err)
{
    mr_service *self = lane->connector->self;
    mr_link *link = &self->link;
    const mr_job *job = lane->run->job;
    mr_role role = job->kafka->role;
    *self =
        (mr_service){.link.clear_ticket = clear_ticket,
                     .reader = {.header_name = MR_STAMP_HEADER, .take = take_record, .data = self},
                     /* A deletion by field must stay in order with the children that it removes. */
                     .places_by_root = job->indexer.delete_by_field_field.ptr != NULL,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .scribe = role == MR_ROLE_WORKER ? NULL : mr_scribe_new(link),
                     .held = mr_packet_new()};
    if (role != MR_ROLE_INDEXER && job->settings.worker.max_retries >= 0)
        self->reader.guard = mr_guard_new(&self->reader, &job->settings, lane->segment_count > 1);

    mr_status status = mr_link_open(link, lane, role_names[role], err);
    mr_messenger *messenger = lane->messenger;
    messenger->keeps_run_ids = true;
    messenger->take_part = mr_service_take_part;
    messenger->fail = mr_service_fail;
    messenger->settle = mr_service_settle;
    messenger->end_settled = end_settled;
    messenger->free = free_messenger;
    MR_TRY(status);

    mr_str pipeline = lane->pipeline->name;
    self->fixed_events.name =
        mr_link_keep(link, mr_event_topic(link->plan->block, pipeline, MR_STR_NONE));
    MR_TRY(mr_link_ensure(link, &link->fail, 1, err));
    mr_kafka_measure_topic(&link->admin, &link->fail);
    if (role == MR_ROLE_WORKER)
        MR_TRY(mr_link_set_outlet(link, mr_dest_topic(pipeline), err));
    lane->result->fail_topic = g_intern_string(link->fail.name);
    return subscribe(self, err);
}
