#include "engine/kafka/scribe.h"

#include "base/clock.h"
#include "engine/kafka/service.h"

#define RECORD_LEAD MR_STR("millrace claims 1\n")

enum {
    RECORD_BYTES = 64 << 10,
    /* Later parts are taken while the broker answers, or that wait would set the pace. */
    MOST_WAITING_BYTES = 4 << 20,
    LOOK_MILLISECONDS = 1,
};

typedef struct {
    mr_latch unstored;
    atomic_bool is_stored;
    mr_packet *part;
} waiting_part;

struct mr_scribe {
    mr_link *link;
    mr_buf record;
    GQueue waiting;
    size_t waiting_bytes;
};

/* Records */

static void write_claim(mr_buf *record, const mr_stamp *stamp, uint32_t attempt,
                        const mr_item *operation)
{
    mr_claim claim = mr_sync_stamp_claim(&stamp->sync);
    mr_claim_aim(&claim, operation);
    if (!record->len)
        mr_buf_append(record, RECORD_LEAD);
    mr_wire_add_word(record, stamp->sync.pass);
    mr_wire_add_word(record, (uint64_t)stamp->sync.entry << 32 | attempt);
    mr_claim_write(record, &claim);
}

mr_status mr_remote_claims_visit(mr_str record, mr_remote_claim_visitor *visit, void *data,
                                 mr_error *err)
{
    mr_str lead = RECORD_LEAD;
    if (record.len < lead.len || memcmp(record.ptr, lead.ptr, lead.len) != 0)
        return MR_OK;
    for (mr_str rest = {record.ptr + lead.len, record.len - lead.len}; rest.len;) {
        uint64_t pass = mr_wire_take_word(&rest);
        uint64_t numbers = mr_wire_take_word(&rest);
        mr_remote_claim remote = {pass, (uint32_t)(numbers >> 32), (uint32_t)numbers};
        MR_TRY(mr_claim_read(&rest, &remote.claim, err));
        MR_TRY(visit(data, &remote, err));
    }
    return MR_OK;
}

/* Writing */

mr_scribe *mr_scribe_new(mr_link *link)
{
    return g_memdup2(&(mr_scribe){link}, sizeof(mr_scribe));
}

void mr_scribe_free(mr_scribe *self)
{
    if (!self)
        return;
    for (waiting_part *waiting; (waiting = g_queue_pop_head(&self->waiting)); g_free(waiting))
        mr_packet_free(waiting->part);
    mr_buf_free(&self->record);
    g_free(self);
}

static void note_stored(mr_latch *latch)
{
    ((waiting_part *)latch)->is_stored = true;
}

static void send_record(mr_scribe *self, waiting_part *waiting)
{
    mr_outgoing record = {self->link->journal, .value = mr_buf_str(&self->record)};
    mr_producer_send(self->link->producer, &record, &waiting->unstored);
    self->record.len = 0;
}

static void add_part(mr_scribe *self, mr_packet *part)
{
    waiting_part *waiting = g_new(waiting_part, 1);
    *waiting = (waiting_part){{1, note_stored}, .part = part};
    g_queue_push_tail(&self->waiting, waiting);
    self->waiting_bytes += mr_packet_size(part);
    for (const mr_item *item = part->items; item < part->items + part->count; item++) {
        const mr_service_ticket *ticket = (const mr_service_ticket *)item->receipts->ticket;
        if (item->kind != MR_ITEM_OPERATION || !ticket->origins[item->record].stamp.sync.pass)
            continue;
        const mr_stamp *stamp = &ticket->origins[item->record].stamp;
        bool is_indexer = self->link->plan->role == MR_ROLE_INDEXER;
        write_claim(&self->record, stamp, is_indexer ? stamp->attempt : ticket->attempt, item);
        if (self->record.len >= RECORD_BYTES)
            send_record(self, waiting);
    }
    if (self->record.len)
        send_record(self, waiting);
    mr_latch_release(&waiting->unstored);
}

static mr_packet *take_oldest_if_stored(mr_scribe *self)
{
    waiting_part *oldest = g_queue_peek_head(&self->waiting);
    if (!oldest || !oldest->is_stored)
        return NULL;
    mr_packet *part = oldest->part;
    self->waiting_bytes -= mr_packet_size(part);
    g_free(g_queue_pop_head(&self->waiting));
    return part;
}

mr_take mr_scribe_take_part(mr_scribe *self, int64_t deadline, mr_packet **part)
{
    mr_lane *lane = self->link->lane;
    while (!(*part = take_oldest_if_stored(self))) {
        bool is_waiting = self->waiting.length;
        int64_t until = is_waiting ? mr_after_milliseconds(LOOK_MILLISECONDS) : deadline;
        mr_take take = self->waiting_bytes < MOST_WAITING_BYTES
                           ? self->link->inner.take_part(lane->messenger, until, part)
                           : MR_TAKE_ENDED;
        if (take == MR_TAKE_GOT)
            add_part(self, *part);
        else if (take == MR_TAKE_ABORTED || !is_waiting)
            return take;
        else if (take == MR_TAKE_ENDED &&
                 mr_cancel_sleep(mr_run_cancel(lane->run), LOOK_MILLISECONDS, &(mr_error){0}))
            return MR_TAKE_ABORTED;
        else if (mr_now() >= deadline)
            return MR_TAKE_TIMED_OUT;
    }
    return MR_TAKE_GOT;
}
