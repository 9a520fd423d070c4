#include "engine/delivery/dispatcher.h"

#include "engine/delivery/courier.h"

enum {
    /* Each request in flight is held once or twice more, as its body. */
    MOST_UNSETTLED_BYTES = 20 << 20,
    MOST_WAITING = 3, /* Shipments beyond one for each courier. */
    MOST_KEPT_BODY_BYTES = 2 << 20,
};

struct mr_dispatcher {
    mr_accounts *accounts;
    mr_run *run;
    size_t couriers;
    mr_backend_state backend;
    /* The indexer's thread's. */
    GHashTable *holders; /* An operation's key, to the last shipment that has it. */
    uint64_t last_number;
    uint64_t last_barrier;

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    GQueue unsettled; /* In number order. */
    GQueue settled;
    size_t unsettled_bytes;
    bool has_ended;
};

mr_dispatcher *mr_dispatcher_new(mr_accounts *accounts)
{
    mr_run *run = accounts->lane->run;
    mr_dispatcher *d = g_new(mr_dispatcher, 1);
    *d = (mr_dispatcher){.accounts = accounts,
                         .run = run,
                         .couriers = (size_t)run->job->indexer.concurrency,
                         .holders = g_hash_table_new(NULL, NULL),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_work = PTHREAD_COND_INITIALIZER,
                         .has_room = PTHREAD_COND_INITIALIZER};
    mr_backend_state_init(&d->backend, run);
    return d;
}

void mr_dispatcher_free(mr_dispatcher *d)
{
    for (GList *link;
         (link = g_queue_pop_head_link(d->unsettled.head ? &d->unsettled : &d->settled));)
        mr_shipment_free(link->data);
    g_hash_table_unref(d->holders);
    mr_stragglers_clear(&d->backend.stragglers);
    g_free(d);
}

bool mr_dispatcher_claim(mr_dispatcher *d, mr_shipment *shipment, const mr_item *item)
{
    if (shipment->is_barrier)
        return true;
    void *key = item->key;
    const mr_shipment *holder = g_hash_table_lookup(d->holders, key);
    if (holder == shipment)
        return false;
    if (holder)
        shipment->after = MAX(shipment->after, holder->number);
    g_hash_table_insert(d->holders, key, shipment);
    return true;
}

mr_shipment *mr_dispatcher_recycle(mr_dispatcher *d)
{
    pthread_mutex_lock(&d->lock);
    GList *link = g_queue_pop_head_link(&d->settled);
    pthread_mutex_unlock(&d->lock);
    if (!link)
        return NULL;
    mr_shipment *shipment = link->data;
    for (size_t i = 0; i < shipment->count; i++) {
        void *key = shipment->operations[i].item.key;
        if (g_hash_table_lookup(d->holders, key) == shipment)
            g_hash_table_remove(d->holders, key);
    }
    mr_shipment_reset(shipment);
    return shipment;
}

size_t mr_dispatcher_request_bytes(const mr_dispatcher *d)
{
    return d->backend.request_bytes;
}

void mr_dispatcher_submit(mr_dispatcher *d, mr_shipment *shipment)
{
    mr_shipment_stop_borrowing(shipment);
    shipment->after = shipment->is_barrier ? d->last_number : MAX(shipment->after, d->last_barrier);
    shipment->number = ++d->last_number;
    if (shipment->is_barrier)
        d->last_barrier = shipment->number;

    pthread_mutex_lock(&d->lock);
    g_queue_push_tail_link(&d->unsettled, &shipment->link);
    d->unsettled_bytes += shipment->memory;
    pthread_cond_signal(&d->has_work);
    while ((d->unsettled.length >= d->couriers + MOST_WAITING ||
            d->unsettled_bytes >= MOST_UNSETTLED_BYTES) &&
           !mr_run_is_aborted(d->run))
        pthread_cond_wait(&d->has_room, &d->lock);
    pthread_mutex_unlock(&d->lock);
}

static mr_shipment *first_ready(const mr_dispatcher *d)
{
    for (GList *link = d->unsettled.head; link; link = link->next) {
        mr_shipment *shipment = link->data;
        if (!shipment->is_taken &&
            shipment->after < ((const mr_shipment *)d->unsettled.head->data)->number)
            return shipment;
    }
    return NULL;
}

/* Hands back `done`, unless it is NULL, and waits for the next; NULL at the end. */
static mr_shipment *exchange(mr_dispatcher *d, mr_shipment *done)
{
    pthread_mutex_lock(&d->lock);
    if (done) {
        g_queue_unlink(&d->unsettled, &done->link);
        g_queue_push_head_link(&d->settled, &done->link);
        d->unsettled_bytes -= done->memory;
        pthread_cond_signal(&d->has_room);
    }
    mr_shipment *next = NULL;
    while (!mr_run_is_aborted(d->run) && !d->has_ended && !(next = first_ready(d)))
        pthread_cond_wait(&d->has_work, &d->lock);
    if (next)
        next->is_taken = true;
    if (next && first_ready(d))
        pthread_cond_signal(&d->has_work);
    pthread_mutex_unlock(&d->lock);
    return next;
}

static void *run_courier(void *argument)
{
    mr_dispatcher *d = argument;
    mr_request request = {&d->run->job->indexer, .arena = mr_arena_new()};
    mr_error err;
    for (mr_shipment *shipment = NULL; (shipment = exchange(d, shipment));) {
        if (mr_courier_deliver(&d->backend, &request, shipment, &err) != MR_OK ||
            mr_accounts_close_shipment(d->accounts, shipment, &err) != MR_OK) {
            mr_run_abort(d->run, "Indexer failed:", &err);
            break;
        }
        if (request.buffer.capacity > MOST_KEPT_BODY_BYTES)
            mr_buf_free(&request.buffer);
    }
    mr_buf_free(&request.buffer);
    mr_arena_free(request.arena);
    return NULL;
}

void mr_dispatcher_spawn(mr_dispatcher *d)
{
    for (size_t i = 0; i < d->couriers; i++)
        mr_lane_spawn(d->accounts->lane, "courier", run_courier, d);
}

void mr_dispatcher_wake(mr_dispatcher *d)
{
    pthread_mutex_lock(&d->lock);
    pthread_cond_broadcast(&d->has_work);
    pthread_cond_broadcast(&d->has_room);
    pthread_mutex_unlock(&d->lock);
}

void mr_dispatcher_finish(mr_dispatcher *d)
{
    pthread_mutex_lock(&d->lock);
    while (d->unsettled.length && !mr_run_is_aborted(d->run))
        pthread_cond_wait(&d->has_room, &d->lock);
    d->has_ended = true;
    pthread_cond_broadcast(&d->has_work);
    pthread_mutex_unlock(&d->lock);
    /* The next connector, or the next run, would not know of them. */
    mr_stragglers_wait(&d->backend.stragglers, NULL, mr_run_stop_signal(d->run), &(mr_error){0});
}
