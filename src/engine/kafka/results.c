/*
 * A service's way out: documents to the dest topic, failures to the fail topic, and events.
 * The results of a record arrive in order, with the document itself after its children.
 */
#include "engine/kafka/fail_topic.h"
#include "engine/kafka/guard.h"
#include "engine/kafka/service.h"
#include "millrace/json.h"

typedef struct {
    uint32_t record;
    mr_event_type type;
    mr_str id;
    mr_str message;
} outcome;

/* What one thread needs to report on a ticket's records. */
typedef struct {
    mr_service *service;
    mr_buf json;
    mr_arena *arena; /* NULL until there is a failure. */
    bool must_wait;  /* For CREATE events to be stored. */
    uint64_t forwarded;
} reporter;

static void clear_reporter(reporter *r)
{
    mr_buf_free(&r->json);
    mr_arena_free(r->arena);
}

static mr_service_ticket *ticket_of(const mr_item *item)
{
    return (mr_service_ticket *)item->receipts->ticket;
}

static bool is_void(const mr_service *self, const mr_service_ticket *ticket)
{
    return ticket->assignment <= self->reader.member.last_lost;
}

/* An indexer's record is a worker's result, and has been numbered already. */
static mr_stamp stamp_for(const mr_service *self, const mr_service_ticket *ticket,
                          const mr_origin_record *origin, uint32_t result, bool is_last)
{
    mr_stamp stamp = origin->stamp;
    if (self->link.plan->role != MR_ROLE_INDEXER) {
        stamp.attempt = ticket->attempt;
        stamp.result = result;
        stamp.count = is_last ? result + 1 : 0;
    }
    return stamp;
}

static void send_event(reporter *r, mr_service_ticket *ticket, const outcome *what, uint32_t result,
                       bool is_last)
{
    const mr_origin_record *origin = &ticket->origins[what->record];
    if (!origin->event_topic)
        return;
    mr_wire_event event = {what->type,
                           what->id,
                           what->message,
                           origin->stamp.run_id,
                           is_last ? origin->topic : NULL,
                           origin->partition,
                           origin->offset,
                           origin->key};
    r->json.len = 0;
    mr_wire_event_write(&r->json, &event);
    mr_stamp stamp = stamp_for(r->service, ticket, origin, result, is_last);
    stamp.type = what->type;
    stamp.run_id = MR_STR_NONE;
    char header[MR_LONGEST_STAMP];
    mr_outgoing record = {origin->event_topic, what->id, mr_buf_str(&r->json), MR_STAMP_HEADER,
                          mr_stamp_write(&stamp, header)};
    mr_producer_send(r->service->link.producer, &record, &ticket->base.latch);
}

/* Failures */

static mr_fail_record read_letter(reporter *r, mr_str letter)
{
    if (!r->arena)
        r->arena = mr_arena_new();
    mr_arena_reset(r->arena);
    return mr_fail_record_from(r->arena, letter);
}

/* What the topic cannot hold goes to the dead-letter file, and the topic says so. */
static void keep_in_file(reporter *r, mr_str letter, mr_outgoing *record)
{
    mr_run *run = r->service->link.lane->run;
    mr_error err;
    pthread_mutex_lock(&r->service->lock);
    mr_status status = mr_dead_letters_add(&run->dead_letters, letter, &err);
    if (status == MR_OK)
        status = mr_dead_letters_flush(&run->dead_letters, &err);
    pthread_mutex_unlock(&r->service->lock);
    mr_run_check(run, "Worker failed:", status, &err);
    mr_log(MR_LOG_WARN, "Kafka", "A failed document is too large for %s. It is in %s.",
           record->topic, run->dead_letters.path);

    r->json.len = 0;
    mr_buf_printf(&r->json, "{\"version\":%d,\"keptIn\":", MR_DEAD_LETTER_VERSION);
    mr_json_write_string(&r->json, mr_str_from(run->dead_letters.path));
    mr_buf_put(&r->json, '}');
    *record = (mr_outgoing){record->topic, .header_name = record->header_name,
                            .header = mr_buf_str(&r->json)};
}

static mr_str failure_message(reporter *r, const mr_origin_record *origin, mr_fail_record failure)
{
    if (origin->is_poison)
        return MR_STR(MR_POISON_MESSAGE);
    return failure.is_indexers ? mr_arena_concat(r->arena, MR_STR("FAILED: "), failure.cause)
                               : failure.cause;
}

/* The outcome lasts until the reporter's next failure. */
static outcome send_failure(reporter *r, const mr_item *item, mr_str letter)
{
    mr_link *link = &r->service->link;
    mr_service_ticket *ticket = ticket_of(item);
    mr_fail_record failure = read_letter(r, letter);
    mr_outgoing record = {link->fail.name, failure.id, failure.value, MR_LETTER_HEADER,
                          failure.header};
    if (record.key.len + record.value.len + record.header.len > link->fail.record_bytes)
        keep_in_file(r, letter, &record);
    mr_producer_send(link->producer, &record, &ticket->base.latch);
    link->lane->counts->failed++;
    return (outcome){item->record, MR_EVENT_FAIL, failure.id,
                     failure_message(r, &ticket->origins[item->record], failure)};
}

/* A worker */

typedef void result_fn(reporter *r, const mr_item *item, bool is_last);

static void announce(reporter *r, const mr_item *item, bool is_last)
{
    if (is_last)
        return;
    mr_service_ticket *ticket = ticket_of(item);
    mr_origin_record *origin = &ticket->origins[item->record];
    mr_str id = item->kind == MR_ITEM_FAILURE ? read_letter(r, item->bytes).id : item->id;
    send_event(r, ticket, &(outcome){item->record, MR_EVENT_CREATE, id}, origin->announced++,
               false);
    r->must_wait |= origin->event_topic && origin->stamp.run_id.ptr && !origin->stamp.runner;
}

static void conclude(reporter *r, const mr_item *item, bool is_last)
{
    mr_link *link = &r->service->link;
    mr_service_ticket *ticket = ticket_of(item);
    mr_origin_record *origin = &ticket->origins[item->record];
    uint32_t result = origin->concluded++;
    if (item->kind != MR_ITEM_RESULT) {
        outcome what = item->kind == MR_ITEM_DROP ? (outcome){item->record, MR_EVENT_DROP, item->id}
                                                  : send_failure(r, item, item->bytes);
        what.id = is_last ? origin->id : what.id;
        send_event(r, ticket, &what, result, is_last);
        return;
    }
    mr_stamp stamp = stamp_for(r->service, ticket, origin, result, is_last);
    char header[MR_LONGEST_STAMP];
    mr_outgoing record = {link->outlet.name,
                          item->id,
                          item->bytes,
                          MR_STAMP_HEADER,
                          mr_stamp_write(&stamp, header),
                          r->service->places_by_root ? origin->id : MR_STR_NONE,
                          link->outlet.partitions};
    mr_producer_send(link->producer, &record, &ticket->base.latch);
    r->forwarded++;
}

/* Returns the result that it could not yet place, or NULL. */
static const mr_item *walk_results(reporter *r, const mr_packet *part, result_fn *visit)
{
    const mr_packet *held = r->service->held;
    const mr_item *last = held->count ? held->items : NULL;
    for (size_t i = 0; i < part->count; i++) {
        const mr_item *item = &part->items[i];
        bool is_end = item->kind == MR_ITEM_END;
        if (last && !is_void(r->service, ticket_of(last)))
            visit(r, last,
                  is_end || item->receipts != last->receipts || item->record != last->record);
        last = is_end ? NULL : item;
    }
    return last;
}

static void hold(mr_service *self, const mr_item *item)
{
    mr_packet *held = mr_packet_new();
    if (item) {
        mr_item *copy = mr_packet_add(held, item->kind, item);
        copy->bytes = mr_arena_copy(held->arena, item->bytes);
        if (item->kind != MR_ITEM_FAILURE)
            copy->id = mr_arena_copy(held->arena, item->id);
    }
    mr_packet_free(self->held);
    self->held = held;
}

/* Lucille's runner would end early if it heard of a document's end before its children's start. */
static void forward_results(reporter *r, const mr_packet *part)
{
    walk_results(r, part, announce);
    if (r->must_wait)
        mr_producer_drain(r->service->link.producer);
    hold(r->service, walk_results(r, part, conclude));
    r->service->link.lane->counts->succeeded += r->forwarded;
}

/* With a backend: outcomes are noted, and reported when their packet has been delivered. */

static void note_outcome(mr_service_ticket *ticket, outcome what)
{
    pthread_mutex_lock(&ticket->lock);
    if (!ticket->outcomes) {
        ticket->outcomes =
            g_array_sized_new(FALSE, FALSE, sizeof(outcome), ticket->base.receipts->count);
        ticket->outcome_arena = mr_arena_new();
    }
    what.id = mr_arena_copy(ticket->outcome_arena, what.id);
    if (what.type == MR_EVENT_FAIL)
        what.message = mr_arena_copy(ticket->outcome_arena, what.message);
    g_array_append_val(ticket->outcomes, what);
    pthread_mutex_unlock(&ticket->lock);
}

/* An operation is followed, in the same part, by its result. */
static void note_results(reporter *r, mr_packet *part)
{
    for (size_t i = 0; i < part->count; i++) {
        mr_item *item = &part->items[i];
        mr_service_ticket *ticket = ticket_of(item);
        if (item->kind == MR_ITEM_END)
            continue;
        if (is_void(r->service, ticket)) {
            item->kind = MR_ITEM_DROP;
            continue;
        }
        outcome what = {item->record, MR_EVENT_DROP, item->id};
        if (item->kind == MR_ITEM_FAILURE)
            what = send_failure(r, item, item->bytes);
        else if (item->kind == MR_ITEM_RESULT)
            what = (outcome){item->record, MR_EVENT_FINISH, item->id, MR_STR("SUCCEEDED")};
        if (item->kind == MR_ITEM_OPERATION)
            item->entry = ticket->outcomes ? ticket->outcomes->len : 0;
        else if (ticket->origins[item->record].event_topic)
            note_outcome(ticket, what);
    }
}

void mr_service_fail(mr_messenger *messenger, const mr_item *operation, mr_str letter)
{
    reporter r = {messenger->link};
    mr_service_ticket *ticket = ticket_of(operation);
    outcome what = send_failure(&r, operation, letter);
    pthread_mutex_lock(&ticket->lock);
    if (ticket->origins[operation->record].event_topic && !is_void(r.service, ticket)) {
        outcome *noted = &g_array_index(ticket->outcomes, outcome, operation->entry);
        noted->type = MR_EVENT_FAIL;
        noted->message = mr_arena_copy(ticket->outcome_arena, what.message);
    }
    pthread_mutex_unlock(&ticket->lock);
    clear_reporter(&r);
}

static void report_outcomes(mr_service *self, mr_service_ticket *ticket)
{
    reporter r = {self};
    outcome *outcomes = &g_array_index(ticket->outcomes, outcome, 0);
    uint32_t result = 0;
    for (outcome *what = outcomes, *end = what + ticket->outcomes->len; what < end; what++) {
        bool is_last = what + 1 == end || what[1].record != what->record;
        if (is_last)
            what->id = ticket->origins[what->record].id;
        else
            send_event(&r, ticket, &(outcome){what->record, MR_EVENT_CREATE, what->id}, result,
                       false);
        send_event(&r, ticket, what, result, is_last);
        result = is_last ? 0 : result + 1;
    }
    clear_reporter(&r);
}

void mr_service_settle(mr_messenger *messenger, mr_receipts *receipts)
{
    mr_service *self = messenger->link;
    mr_service_ticket *ticket = (mr_service_ticket *)receipts->ticket;
    if (!ticket) {
        self->link.inner.settle(messenger, receipts);
        return;
    }
    if (ticket->outcomes && !is_void(self, ticket))
        report_outcomes(self, ticket);
    mr_latch_release(&ticket->base.latch);
}

mr_take mr_service_take_part(mr_messenger *messenger, int64_t deadline, mr_packet **taken)
{
    mr_service *self = messenger->link;
    mr_take take = self->scribe ? mr_scribe_take_part(self->scribe, deadline, taken)
                                : self->link.inner.take_part(messenger, deadline, taken);
    if (take != MR_TAKE_GOT)
        return take;
    mr_packet *part = *taken;
    reporter r = {self};
    if (self->link.outlet.name)
        forward_results(&r, part);
    else
        note_results(&r, part);
    clear_reporter(&r);

    size_t kept = 0;
    for (size_t i = 0; i < part->count; i++) {
        const mr_item *item = &part->items[i];
        if (item->kind == MR_ITEM_END && self->reader.guard)
            mr_guard_pass(self->reader.guard, item->receipts->count);
        if (item->kind == MR_ITEM_END || item->kind == MR_ITEM_OPERATION)
            part->items[kept++] = *item;
    }
    part->count = kept;
    return take;
}
