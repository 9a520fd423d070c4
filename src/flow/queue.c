/* Bounded packet queues. */
#include "flow/queue.h"

#include <math.h>

#include "base/clock.h"

void mr_queue_init(mr_queue *queue, mr_load limit)
{
    *queue = (mr_queue){.lock = PTHREAD_MUTEX_INITIALIZER, .limit = limit};
    mr_cond_init(&queue->filled);
    mr_cond_init(&queue->drained);
}

static bool is_full(const mr_queue *queue)
{
    return queue->load.packets >= queue->limit.packets || queue->load.items >= queue->limit.items ||
           queue->load.bytes >= queue->limit.bytes;
}

/* Waking a producer only now lets it do several packets' work for each switch of threads. */
static bool is_half_empty(const mr_queue *queue)
{
    return queue->load.packets <= queue->limit.packets / 2 &&
           queue->load.items <= queue->limit.items / 2 &&
           queue->load.bytes <= queue->limit.bytes / 2;
}

static void insert(mr_queue *queue, mr_packet **link, mr_packet *packet)
{
    packet->next = *link;
    *link = packet;
    if (!packet->next)
        queue->last = packet;
    queue->load.packets++;
    queue->load.items += packet->count;
    queue->load.bytes += mr_packet_size(packet);
}

static mr_packet *remove_first(mr_queue *queue)
{
    mr_packet *packet = queue->first;
    queue->first = packet->next;
    queue->load.packets--;
    queue->load.items -= packet->count;
    queue->load.bytes -= mr_packet_size(packet);
    return packet;
}

void mr_queue_clear(mr_queue *queue)
{
    while (queue->first)
        mr_packet_free(remove_first(queue));
}

static void set_and_wake_all(mr_queue *queue, bool *flag)
{
    pthread_mutex_lock(&queue->lock);
    *flag = true;
    pthread_cond_broadcast(&queue->filled);
    pthread_cond_broadcast(&queue->drained);
    pthread_mutex_unlock(&queue->lock);
}

void mr_queue_end(mr_queue *queue)
{
    set_and_wake_all(queue, &queue->ended);
}

void mr_queue_abort(mr_queue *queue)
{
    set_and_wake_all(queue, &queue->aborted);
}

bool mr_queue_has_room(mr_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool has_room = !is_full(queue);
    pthread_mutex_unlock(&queue->lock);
    return has_room;
}

bool mr_queue_put(mr_queue *queue, mr_packet *packet)
{
    mr_packet_seal(packet);
    pthread_mutex_lock(&queue->lock);
    while (is_full(queue) && !queue->aborted)
        pthread_cond_wait(&queue->drained, &queue->lock);
    packet->number = queue->next_number++;
    insert(queue, queue->first ? &queue->last->next : &queue->first, packet);
    bool is_open = !queue->aborted;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->filled);
    return is_open;
}

mr_packet *mr_queue_take(mr_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !queue->ended && !queue->aborted)
        pthread_cond_wait(&queue->filled, &queue->lock);
    mr_packet *packet = queue->first && !queue->aborted ? remove_first(queue) : NULL;
    bool wants_more = is_half_empty(queue);
    pthread_mutex_unlock(&queue->lock);
    if (wants_more)
        pthread_cond_signal(&queue->drained);
    return packet;
}

static bool first_is_due(const mr_queue *queue)
{
    return queue->first && queue->first->number == queue->next_number;
}

mr_queue_state mr_queue_look(mr_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    mr_queue_state state = {queue->load, 0, first_is_due(queue), queue->ended};
    pthread_mutex_unlock(&queue->lock);
    const mr_load *limit = &queue->limit;
    state.fill = fmin(1, fmax((double)state.load.packets / (double)limit->packets,
                              fmax((double)state.load.items / (double)limit->items,
                                   (double)state.load.bytes / (double)limit->bytes)));
    return state;
}

bool mr_queue_put_part(mr_queue *queue, mr_packet *part)
{
    mr_packet_seal(part);
    pthread_mutex_lock(&queue->lock);
    while (is_full(queue) && (part->number != queue->next_number || first_is_due(queue)) &&
           !queue->aborted)
        pthread_cond_wait(&queue->drained, &queue->lock);
    mr_packet **link = &queue->first;
    while (*link && (*link)->number <= part->number)
        link = &(*link)->next;
    insert(queue, link, part);
    bool is_due = first_is_due(queue);
    bool is_open = !queue->aborted;
    pthread_mutex_unlock(&queue->lock);
    if (is_due)
        pthread_cond_signal(&queue->filled);
    return is_open;
}

mr_take mr_queue_take_part(mr_queue *queue, int64_t deadline, mr_packet **part)
{
    pthread_mutex_lock(&queue->lock);
    while (!first_is_due(queue) && !queue->ended && !queue->aborted &&
           mr_cond_wait_until(&queue->filled, &queue->lock, deadline))
        ;
    mr_take taken = queue->ended ? MR_TAKE_ENDED : MR_TAKE_TIMED_OUT;
    if (queue->aborted) {
        taken = MR_TAKE_ABORTED;
    } else if (first_is_due(queue)) {
        taken = MR_TAKE_GOT;
        *part = remove_first(queue);
        queue->next_number += (*part)->is_last_part;
    }
    bool wants_more = is_half_empty(queue) || !first_is_due(queue);
    pthread_mutex_unlock(&queue->lock);
    if (wants_more)
        pthread_cond_broadcast(&queue->drained);
    return taken;
}
