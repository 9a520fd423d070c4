/* The indexer's thread: takes parts in order, and batches their operations by index. */
#include "engine/delivery/delivery.h"

#include "base/clock.h"
#include "engine/delivery/dispatcher.h"
#include "engine/sync/tracker.h"

enum {
    /* With many indexes, the oldest shipment leaves early rather than let all of them grow. */
    MOST_OPEN_BYTES = 16 << 20,
    MOST_OPEN_SHIPMENTS = 1024,
};

struct mr_delivery {
    mr_lane *lane;
    const mr_indexer_plan *plan;
    mr_accounts accounts;
    mr_dispatcher *dispatcher; /* NULL unless it sends to a remote backend. */
    mr_request request;        /* For a local one, which this thread sends to. */
    mr_shipment *spare;
    GQueue open; /* Oldest first. */
    size_t open_memory;
    GTree *indexes; /* Each index used (an mr_str, absent for the default), to its open shipment. */
};

static int compare_indexes(gconstpointer one, gconstpointer other, gpointer data)
{
    const mr_str *a = one;
    const mr_str *b = other;
    return a->len != b->len || a->len == 0 ? (a->len > b->len) - (a->len < b->len)
                                           : memcmp(a->ptr, b->ptr, a->len);
}

/* A tree's key and value in one allocation. */
typedef struct {
    mr_str name;
    mr_shipment *open;
    char text[];
} index_entry;

static index_entry *entry_for(mr_delivery *d, mr_str name)
{
    index_entry *entry = g_tree_lookup(d->indexes, &name);
    if (entry)
        return entry;
    entry = g_malloc0(sizeof *entry + name.len + 1);
    if (name.len)
        entry->name = (mr_str){memcpy(entry->text, name.ptr, name.len), name.len};
    g_tree_insert(d->indexes, entry, entry);
    return entry;
}

static mr_status send_locally(mr_delivery *d, mr_shipment *shipment, mr_error *err)
{
    d->request.operations = shipment->operations;
    d->request.count = shipment->count;
    int64_t started = mr_now();
    if (d->lane->run->indexer_is_open)
        MR_TRY(d->plan->def->send(d->plan->self, &d->request, err));
    mr_backend_gauge_add(&d->lane->run->backend, shipment->bytes, mr_now() - started);
    mr_arena_reset(d->request.arena);
    return mr_accounts_close_shipment(&d->accounts, shipment, err);
}

/* A Kafka messenger keeps the journal itself, before it takes the documents out. */
static mr_tracker *own_tracker(const mr_delivery *d)
{
    return d->lane->messenger->link ? NULL : d->lane->tracker;
}

static mr_status close_shipment(mr_delivery *d, mr_shipment *shipment, mr_error *err)
{
    if (own_tracker(d))
        MR_TRY(mr_tracker_flush(own_tracker(d), err));
    g_queue_unlink(&d->open, &shipment->link);
    d->open_memory -= shipment->memory;
    entry_for(d, shipment->index)->open = NULL;
    if (d->dispatcher) {
        mr_dispatcher_submit(d->dispatcher, shipment);
        return mr_run_is_aborted(d->lane->run) ? mr_stopped(err) : MR_OK;
    }
    mr_status status = send_locally(d, shipment, err);
    mr_shipment_reset(shipment);
    if (d->spare)
        mr_shipment_free(d->spare);
    d->spare = shipment;
    return status;
}

static mr_shipment *oldest(const mr_delivery *d)
{
    return d->open.head ? d->open.head->data : NULL;
}

static mr_status close_those_due(mr_delivery *d, int64_t time, mr_error *err)
{
    while (oldest(d) && oldest(d)->deadline <= time)
        MR_TRY(close_shipment(d, oldest(d), err));
    return MR_OK;
}

static mr_shipment *open_shipment(mr_delivery *d, index_entry *entry, bool is_barrier)
{
    mr_shipment *shipment =
        d->dispatcher ? mr_dispatcher_recycle(d->dispatcher) : g_steal_pointer(&d->spare);
    entry->open = shipment = shipment ? shipment : mr_shipment_new();
    shipment->index = entry->name;
    shipment->is_barrier = is_barrier;
    shipment->deadline = mr_after_milliseconds(d->plan->batch_timeout);
    g_queue_push_tail_link(&d->open, &shipment->link);
    return shipment;
}

/* Finds the shipment that the operation can join, first closing any that it cannot. */
static mr_status make_place(mr_delivery *d, const mr_item *item, size_t most_bytes,
                            mr_shipment **place, mr_error *err)
{
    index_entry *entry = entry_for(d, item->route ? item->route->index : MR_STR_NONE);
    bool is_barrier = d->dispatcher && item->route && item->route->kind == MR_OP_DELETE_BY_FIELD;
    /* An open barrier is the only open shipment. */
    bool has_barrier = oldest(d) && oldest(d)->is_barrier;
    if (is_barrier != has_barrier || (is_barrier && !entry->open))
        MR_TRY(close_those_due(d, MR_NEVER, err));

    *place = entry->open;
    if (*place && (*place)->bytes + item->body_len <= most_bytes &&
        (!d->dispatcher || mr_dispatcher_claim(d->dispatcher, *place, item)))
        return MR_OK;
    if (*place)
        MR_TRY(close_shipment(d, *place, err));
    *place = open_shipment(d, entry, is_barrier);
    if (d->dispatcher)
        mr_dispatcher_claim(d->dispatcher, *place, item);
    return MR_OK;
}

static mr_status add_operation(mr_delivery *d, const mr_item *item, mr_error *err)
{
    size_t most_bytes =
        d->dispatcher ? mr_dispatcher_request_bytes(d->dispatcher) : (size_t)d->plan->batch_bytes;
    mr_shipment *shipment;
    MR_TRY(make_place(d, item, most_bytes, &shipment, err));
    d->open_memory -= shipment->memory;
    mr_shipment_add(shipment, item);
    d->open_memory += shipment->memory;
    if (shipment->count >= (size_t)d->plan->batch_size || shipment->bytes >= most_bytes)
        return close_shipment(d, shipment, err);
    while (d->open.length > MOST_OPEN_SHIPMENTS ||
           d->open_memory > MAX(MOST_OPEN_BYTES, 2 * most_bytes))
        MR_TRY(close_shipment(d, oldest(d), err));
    return MR_OK;
}

static mr_status take_item(mr_delivery *d, const mr_item *item, mr_error *err)
{
    if (item->kind == MR_ITEM_OPERATION)
        return add_operation(d, item, err);
    if (item->kind == MR_ITEM_FAILURE)
        return mr_accounts_fail(&d->accounts, item, item->bytes, err);
    if (item->kind == MR_ITEM_MARK)
        return MR_OK;
    if (item->receipts->flush)
        MR_TRY(close_those_due(d, MR_NEVER, err));
    return mr_accounts_release(&d->accounts, item->receipts, err);
}

static mr_status take_part(mr_delivery *d, mr_packet *part, mr_error *err)
{
    mr_tracker *tracker = own_tracker(d);
    if (tracker)
        MR_TRY(mr_tracker_journal(tracker, part, err));
    for (size_t i = 0; i < part->count; i++)
        MR_TRY(take_item(d, &part->items[i], err));
    for (GList *link = d->open.head; link; link = link->next)
        mr_shipment_stop_borrowing(link->data);
    /* Otherwise the next shipment to leave does it, with fewer commits. */
    if (tracker && !oldest(d))
        MR_TRY(mr_tracker_flush(tracker, err));
    return mr_accounts_flush(&d->accounts, err);
}

static mr_status take_parts(mr_delivery *d, mr_error *err)
{
    mr_messenger *messenger = d->lane->messenger;
    for (mr_take taken = MR_TAKE_GOT; taken != MR_TAKE_ENDED;) {
        mr_packet *part = NULL;
        taken = messenger->take_part(messenger, oldest(d) ? oldest(d)->deadline : MR_NEVER, &part);
        if (taken == MR_TAKE_ABORTED)
            return mr_stopped(err);
        mr_status status = part ? take_part(d, part, err) : MR_OK;
        mr_packet_free(part);
        MR_TRY(status);
        MR_TRY(close_those_due(d, taken == MR_TAKE_ENDED ? MR_NEVER : mr_now(), err));
    }
    return MR_OK;
}

typedef struct {
    const mr_indexer_plan *plan;
    mr_str index;
} refresh_call;

static mr_status refresh_once(void *argument, mr_error *err)
{
    const refresh_call *call = argument;
    return call->plan->def->refresh(call->plan->self, call->index, err);
}

static mr_status refresh_indexes(mr_delivery *d, mr_error *err)
{
    mr_run *run = d->lane->run;
    if (!d->plan->refresh || !d->plan->def->refresh || !run->indexer_is_open ||
        mr_run_is_aborted(run))
        return MR_OK;
    for (GTreeNode *node = g_tree_node_first(d->indexes); node; node = g_tree_node_next(node)) {
        refresh_call call = {d->plan, ((const index_entry *)g_tree_node_value(node))->name};
        MR_TRY(mr_retry(refresh_once, &call, run->interrupted ? 0 : d->plan->retry_timeout,
                        mr_run_cancel(run), err));
    }
    return MR_OK;
}

static void *deliver(void *argument)
{
    mr_delivery *d = argument;
    mr_run *run = d->lane->run;
    mr_error err;
    mr_run_check(run, "Indexer failed:", take_parts(d, &err), &err);
    if (d->dispatcher)
        mr_dispatcher_finish(d->dispatcher);
    mr_run_check(run, "Indexer failed to refresh:", refresh_indexes(d, &err), &err);
    d->lane->messenger->end_settled(d->lane->messenger);
    return NULL;
}

mr_delivery *mr_delivery_new(mr_lane *lane)
{
    const mr_indexer_plan *plan = &lane->run->job->indexer;
    mr_delivery *d = mr_alloc_apart(sizeof *d);
    d->lane = lane;
    d->plan = plan;
    d->accounts = (mr_accounts){lane, PTHREAD_MUTEX_INITIALIZER};
    d->request = (mr_request){plan, .arena = mr_arena_new()};
    d->indexes = g_tree_new_full(compare_indexes, NULL, g_free, NULL);
    if (plan->def->is_remote && plan->send_enabled && !mr_run_is_preview(lane->run))
        d->dispatcher = mr_dispatcher_new(&d->accounts);
    return d;
}

void mr_delivery_free(mr_delivery *d)
{
    for (GList *link; (link = g_queue_pop_head_link(&d->open));)
        mr_shipment_free(link->data);
    if (d->spare)
        mr_shipment_free(d->spare);
    if (d->dispatcher)
        mr_dispatcher_free(d->dispatcher);
    g_tree_unref(d->indexes);
    mr_buf_free(&d->request.buffer);
    mr_arena_free(d->request.arena);
    free(d);
}

void mr_delivery_spawn(mr_delivery *d)
{
    mr_lane_spawn(d->lane, "indexer", deliver, d);
    if (d->dispatcher)
        mr_dispatcher_spawn(d->dispatcher);
}

void mr_delivery_wake(mr_delivery *d)
{
    if (d->dispatcher)
        mr_dispatcher_wake(d->dispatcher);
}
