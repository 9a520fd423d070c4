/* The indexer's thread: batches operations by index, sends them, and settles their receipts. */
#include <xxhash.h>

#include "base/clock.h"
#include "engine/lane/encoder.h"

enum {
    /* With many indexes, the oldest batch leaves early rather than let all of them grow. */
    MOST_HELD_BYTES = 16 << 20,
    MOST_OPEN_BATCHES = 1024,
};

/* One index's batch. Its operations borrow from the part they came in until that part ends. */
struct mr_request {
    mr_lane *lane;
    mr_str index;
    mr_operation *operations;
    size_t count;
    size_t capacity;
    size_t owned; /* How many have been copied into `arena`. */
    size_t bytes;
    int64_t deadline;
    mr_arena *arena;
    GList link;
};

typedef struct {
    mr_lane *lane;
    const mr_indexer_plan *plan;
    bool sends;
    GHashTable *by_index; /* The open batches of overridden indexes. */
    mr_request *plain;    /* The default index's batch, which is reused. */
    GQueue open;          /* Batches that hold something, oldest first. */
    size_t held_bytes;
    uint64_t unflushed_letters;
} delivery;

size_t mr_request_count(const mr_request *request)
{
    return request->count;
}

const mr_operation *mr_request_operation(const mr_request *request, size_t index)
{
    return &request->operations[index];
}

void mr_request_fail(mr_request *request, size_t index, const mr_error *cause)
{
    mr_operation *operation = &request->operations[index];
    const mr_item *item = &operation->item;
    mr_failure failure = {.phase = "indexer",
                          .id = item->id,
                          .route = item->route,
                          .cause = cause->message,
                          .json = {item->bytes.ptr + item->json_start, item->json_len}};
    operation->letter = mr_lane_report(request->lane, &failure, request->arena);
}

static mr_request *new_batch(mr_lane *lane, mr_str index)
{
    mr_request *batch = mr_alloc_apart(sizeof *batch);
    *batch = (mr_request){.lane = lane, .arena = mr_arena_new(), .link.data = batch};
    if (index.ptr)
        batch->index = mr_arena_copy(batch->arena, index);
    return batch;
}

static void free_batch(void *argument)
{
    mr_request *batch = argument;
    mr_arena_free(batch->arena);
    g_free(batch->operations);
    free(batch);
}

static mr_status add_letter(delivery *d, const mr_item *item, mr_str letter, mr_error *err)
{
    mr_receipts_fail(item->receipts, item->record);
    if (mr_run_is_preview(d->lane->run))
        return MR_OK;
    d->unflushed_letters++;
    return mr_dead_letters_add(&d->lane->run->dead_letters, letter, err);
}

static mr_status flush_letters(delivery *d, mr_error *err)
{
    if (!d->unflushed_letters)
        return MR_OK;
    MR_TRY(mr_dead_letters_flush(&d->lane->run->dead_letters, err));
    d->lane->counts->failed += d->unflushed_letters;
    d->unflushed_letters = 0;
    return MR_OK;
}

static mr_status release(delivery *d, mr_receipts *receipts, mr_error *err)
{
    if (--receipts->holds)
        return MR_OK;
    MR_TRY(flush_letters(d, err));
    d->lane->messenger->settle(d->lane->messenger, receipts);
    return MR_OK;
}

static void forget_batch(delivery *d, mr_request *batch)
{
    g_queue_unlink(&d->open, &batch->link);
    d->held_bytes -= batch->bytes + batch->count * sizeof(mr_operation);
    if (batch != d->plain) {
        g_hash_table_remove(d->by_index, &batch->index);
        return;
    }
    batch->count = batch->owned = batch->bytes = 0;
    mr_arena_reset(batch->arena);
}

static mr_status send_batch(delivery *d, mr_request *batch, mr_error *err)
{
    if (d->sends)
        MR_TRY(d->plan->def->send(d->plan->self, batch, err));
    uint64_t refused = 0;
    for (size_t i = 0; i < batch->count; i++)
        refused += batch->operations[i].letter.ptr != NULL;
    d->lane->counts->succeeded += batch->count - refused;

    for (size_t i = 0; i < batch->count; i++) {
        const mr_operation *operation = &batch->operations[i];
        if (operation->letter.ptr)
            MR_TRY(add_letter(d, &operation->item, operation->letter, err));
        MR_TRY(release(d, operation->item.receipts, err));
    }
    forget_batch(d, batch);
    return MR_OK;
}

static mr_request *oldest_batch(const delivery *d)
{
    return d->open.head ? d->open.head->data : NULL;
}

static mr_status send_batches_due(delivery *d, int64_t time, mr_error *err)
{
    for (mr_request *batch; (batch = oldest_batch(d)) && batch->deadline <= time;)
        MR_TRY(send_batch(d, batch, err));
    return MR_OK;
}

static mr_request *batch_for(delivery *d, const mr_item *item)
{
    if (!item->route || !item->route->index.ptr)
        return d->plain;
    mr_request *batch = g_hash_table_lookup(d->by_index, &item->route->index);
    if (!batch) {
        batch = new_batch(d->lane, item->route->index);
        g_hash_table_insert(d->by_index, &batch->index, batch);
    }
    return batch;
}

static void append(delivery *d, mr_request *batch, const mr_item *item)
{
    if (batch->count == 0) {
        batch->deadline = mr_after_milliseconds(d->plan->batch_timeout);
        g_queue_push_tail_link(&d->open, &batch->link);
    }
    if (batch->count == batch->capacity) {
        batch->capacity = MAX(4, 2 * batch->capacity);
        batch->operations = g_renew(mr_operation, batch->operations, batch->capacity);
    }
    batch->operations[batch->count++] = (mr_operation){.item = *item};
    batch->bytes += item->body_len;
    d->held_bytes += item->body_len + sizeof(mr_operation);
    item->receipts->holds++;
}

static mr_status add_operation(delivery *d, const mr_item *item, mr_error *err)
{
    size_t most_bytes = (size_t)d->plan->batch_bytes;
    mr_request *batch = batch_for(d, item);
    if (batch->count && batch->bytes + item->body_len > most_bytes) {
        MR_TRY(send_batch(d, batch, err));
        batch = batch_for(d, item);
    }
    append(d, batch, item);
    if (batch->count >= (size_t)d->plan->batch_size || batch->bytes >= most_bytes)
        return send_batch(d, batch, err);
    while (d->open.length > MOST_OPEN_BATCHES ||
           (d->open.length > 1 && d->held_bytes > MOST_HELD_BYTES + most_bytes))
        MR_TRY(send_batch(d, oldest_batch(d), err));
    return MR_OK;
}

static mr_status take_item(delivery *d, const mr_item *item, mr_error *err)
{
    if (item->kind == MR_ITEM_OPERATION)
        return add_operation(d, item, err);
    if (item->kind == MR_ITEM_FAILURE)
        return add_letter(d, item, item->bytes, err);
    if (item->receipts->flush)
        MR_TRY(send_batches_due(d, MR_NEVER, err));
    return release(d, item->receipts, err);
}

static void stop_borrowing(mr_request *batch)
{
    for (; batch->owned < batch->count; batch->owned++) {
        mr_item *item = &batch->operations[batch->owned].item;
        item->bytes = mr_arena_copy(batch->arena, item->bytes);
        item->id = mr_arena_copy(batch->arena, item->id);
        item->route = mr_route_copy(batch->arena, item->route);
    }
}

static mr_status take_part(delivery *d, const mr_packet *part, mr_error *err)
{
    for (size_t i = 0; i < part->count; i++)
        MR_TRY(take_item(d, &part->items[i], err));
    for (GList *link = d->open.head; link; link = link->next)
        stop_borrowing(link->data);
    return flush_letters(d, err);
}

static mr_status deliver(delivery *d, mr_error *err)
{
    mr_messenger *messenger = d->lane->messenger;
    for (;;) {
        mr_packet *part = NULL;
        mr_take taken = messenger->take_part(
            messenger, oldest_batch(d) ? oldest_batch(d)->deadline : MR_NEVER, &part);
        if (taken == MR_TAKE_ABORTED)
            return MR_OK;
        mr_status status = part ? take_part(d, part, err) : MR_OK;
        mr_packet_free(part);
        MR_TRY(status);
        MR_TRY(send_batches_due(d, taken == MR_TAKE_ENDED ? MR_NEVER : mr_now(), err));
        if (taken == MR_TAKE_ENDED)
            return MR_OK;
    }
}

static guint hash_index(gconstpointer index)
{
    return (guint)XXH3_64bits(((const mr_str *)index)->ptr, ((const mr_str *)index)->len);
}

static gboolean equal_indexes(gconstpointer one, gconstpointer other)
{
    return mr_str_equal(*(const mr_str *)one, *(const mr_str *)other);
}

void *mr_delivery_thread(void *argument)
{
    mr_lane *lane = argument;
    const mr_indexer_plan *plan = &lane->run->job->indexer;
    delivery d = {.lane = lane,
                  .plan = plan,
                  .sends = lane->run->indexer_is_open,
                  .by_index = g_hash_table_new_full(hash_index, equal_indexes, NULL, free_batch),
                  .plain = new_batch(lane, MR_STR_NONE)};
    mr_error err;
    if (deliver(&d, &err) != MR_OK)
        mr_run_abort(lane->run, "Indexer failed:", &err);
    g_hash_table_unref(d.by_index);
    free_batch(d.plain);
    lane->messenger->end_settled(lane->messenger);
    return NULL;
}
