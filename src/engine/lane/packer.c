/* Packing what a connector publishes. */
#include "engine/lane/packer.h"

#include "base/clock.h"
#include "engine/lane/publisher.h"
#include "engine/sync/tracker.h"

#define PACKET_NANOSECONDS (2 * MR_MILLISECOND)

enum {
    MOST_PACKET_ITEMS = 2048,
    PAUSE_MILLISECONDS = 20,
};

struct mr_packer {
    mr_publisher publisher;
    mr_lane *lane;
    int64_t max_pending;
    pthread_mutex_t lock; /* Only mr_packer_nudge contends for it. */
    mr_packet *packet;
    mr_receipts *receipts;
    size_t room; /* The most records for this packet. */
    bool was_nudged;
    uint64_t unit;
};

size_t mr_segment_packet_items(const mr_segment *segment)
{
    int64_t cost = segment->item_nanoseconds;
    int64_t capacity = segment->lane->run->job->settings.publisher.queue_capacity;
    int64_t items = MIN(cost ? PACKET_NANOSECONDS / cost : 1, MIN(capacity / 4, MOST_PACKET_ITEMS));
    return (size_t)MAX(items, 1);
}

static void send_packet(mr_packer *packer)
{
    mr_lane *lane = packer->lane;
    mr_packet_add(packer->packet, MR_ITEM_END, &(mr_item){.receipts = packer->receipts});
    mr_pending_add(&lane->pending, g_steal_pointer(&packer->receipts));
    lane->messenger->send_packet(lane->messenger, g_steal_pointer(&packer->packet));
}

/* An empty packet that makes everyone send what they hold, and reports back at once. */
static void send_flush(mr_packer *packer)
{
    packer->packet = mr_packet_new();
    packer->receipts = mr_receipts_new();
    packer->receipts->flush = packer->receipts->urgent = true;
    send_packet(packer);
}

/* How many more may be published, after waiting until it is at least one. */
static size_t wait_for_pending_room(mr_packer *packer)
{
    mr_pending *pending = &packer->lane->pending;
    uint64_t limit = (uint64_t)packer->max_pending;
    if (mr_pending_records(pending) >= limit)
        send_flush(packer);
    mr_pending_wait_below(pending, limit);
    uint64_t records = mr_pending_records(pending);
    return records < limit ? limit - records : 1;
}

static void wait_while_paused(mr_packer *packer)
{
    mr_run *run = packer->lane->run;
    while (run->is_paused && mr_run_sleep(run, PAUSE_MILLISECONDS, &(mr_error){0}) == MR_OK)
        ;
}

static void open_packet(mr_packer *packer)
{
    wait_while_paused(packer);
    /* Growing by steps keeps one cheap record from vouching for thousands. */
    packer->room = MIN(mr_segment_packet_items(packer->lane->segments), 4 * MAX(packer->room, 1));
    if (packer->max_pending > 0) {
        size_t pending_room = wait_for_pending_room(packer);
        packer->room = MIN(packer->room, pending_room);
    }
    packer->packet = mr_packet_new();
    packer->receipts = mr_receipts_new();
    packer->receipts->urgent = packer->max_pending > 0;
    packer->receipts->units = packer->lane->tracker ? g_new(uint64_t, packer->room) : NULL;
    packer->was_nudged = false;
}

/* Takes the lock and adds an item with a new receipt. `source` is NULL unless it is a record. */
static mr_item *begin_item(mr_packer *packer, mr_item_kind kind, mr_source *source)
{
    pthread_mutex_lock(&packer->lock);
    if (packer->packet && source && packer->packet->source && packer->packet->source != source)
        send_packet(packer);
    if (!packer->packet)
        open_packet(packer);
    if (source && !packer->packet->source)
        packer->packet->source = mr_source_retain(source);
    mr_item origin = {.receipts = packer->receipts, .record = packer->receipts->count++};
    if (packer->receipts->units)
        packer->receipts->units[origin.record] = packer->unit;
    return mr_packet_add(packer->packet, kind, &origin);
}

static mr_status end_item(mr_packer *packer)
{
    if (packer->packet->count >= packer->room || mr_packet_size(packer->packet) >= MR_PACKET_BYTES)
        send_packet(packer);
    pthread_mutex_unlock(&packer->lock);
    return MR_OK;
}

static mr_status pack_document(mr_publisher *publisher, mr_doc *doc, mr_error *err)
{
    mr_packer *packer = publisher->packer;
    if (mr_run_is_stopping(packer->lane->run))
        return mr_stopped(err);
    mr_item *item = begin_item(packer, MR_ITEM_DOCUMENT, NULL);
    item->doc = mr_doc_copy(packer->packet->arena, doc);
    return end_item(packer);
}

static mr_status pack_record(mr_publisher *publisher, mr_source *source, const mr_record *record,
                             mr_error *err)
{
    mr_packer *packer = publisher->packer;
    if (mr_run_is_stopping(packer->lane->run))
        return mr_stopped(err);
    mr_item *item = begin_item(packer, MR_ITEM_RECORD, source);
    item->bytes.len = record->bytes.len;
    item->line = record->line;
    item->number = record->number;
    mr_buf_append(&packer->packet->bytes, record->bytes);
    mr_packet_prefetch(packer->packet, record->bytes.len);
    return end_item(packer);
}

static mr_status pack_failure(mr_publisher *publisher, const mr_failure *failure, mr_error *err)
{
    mr_packer *packer = publisher->packer;
    if (mr_run_is_stopping(packer->lane->run))
        return mr_stopped(err);
    mr_item *item = begin_item(packer, MR_ITEM_FAILURE, NULL);
    item->bytes = mr_lane_report(packer->lane, failure, packer->packet->arena);
    return end_item(packer);
}

mr_packer *mr_packer_new(mr_lane *lane)
{
    mr_packer *packer = mr_alloc_apart(sizeof *packer);
    packer->publisher =
        (mr_publisher){lane, mr_arena_new(), packer, pack_document, pack_record, pack_failure};
    packer->lane = lane;
    packer->unit = lane->tracker ? lane->tracker->root : 0;
    packer->max_pending = lane->run->job->settings.publisher.max_pending;
    pthread_mutex_init(&packer->lock, NULL);
    return packer;
}

void mr_packer_free(mr_packer *packer)
{
    mr_arena_free(packer->publisher.arena);
    free(packer);
}

mr_publisher *mr_packer_publisher(mr_packer *packer)
{
    return &packer->publisher;
}

void mr_packer_checkpoint(mr_packer *packer, mr_checkpoint_fn settled, void *data)
{
    /* A publish may have been refused, and then what the checkpoint stands for is incomplete. */
    if (mr_run_is_stopping(packer->lane->run)) {
        settled(data, MR_SETTLED_ABANDONED, &(mr_error){0});
        return;
    }
    pthread_mutex_lock(&packer->lock);
    if (!packer->packet)
        open_packet(packer);
    mr_receipts_add_checkpoint(packer->receipts, settled, data);
    pthread_mutex_unlock(&packer->lock);
}

void mr_packer_enter_unit(mr_packer *packer, uint64_t unit)
{
    packer->unit = unit;
}

void mr_packer_mark(mr_packer *packer, mr_mark mark, mr_str text)
{
    if (mr_run_is_stopping(packer->lane->run))
        return; /* As for a checkpoint. */
    mr_item *item = begin_item(packer, MR_ITEM_MARK, NULL);
    item->mark = mark;
    item->bytes = text.len ? mr_arena_copy(packer->packet->arena, text) : MR_STR_NONE;
    end_item(packer);
}

void mr_packer_position(mr_packer *packer, bool flush, mr_checkpoint_fn settled, void *data)
{
    pthread_mutex_lock(&packer->lock);
    if (!packer->packet)
        open_packet(packer);
    mr_receipts_add_checkpoint(packer->receipts, settled, data);
    send_packet(packer);
    if (flush)
        send_flush(packer);
    pthread_mutex_unlock(&packer->lock);
}

void mr_packer_nudge(mr_packer *packer)
{
    if (pthread_mutex_trylock(&packer->lock) != 0)
        return;
    mr_messenger *messenger = packer->lane->messenger;
    if (packer->packet && packer->was_nudged && messenger->has_room(messenger))
        send_packet(packer);
    packer->was_nudged = true;
    pthread_mutex_unlock(&packer->lock);
}

void mr_packer_finish(mr_packer *packer)
{
    mr_lane *lane = packer->lane;
    pthread_mutex_lock(&packer->lock);
    if (packer->packet)
        send_packet(packer);
    lane->messenger->end_packets(lane->messenger);
    pthread_mutex_unlock(&packer->lock);
}
