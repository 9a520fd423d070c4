/* The messenger between threads of one process, and its recording variant. */
#include "base/clock.h"
#include "messaging/messenger.h"

enum {
    /* Lets workers run well ahead of one slow document. */
    MOST_PARTS = 512,
};

typedef struct {
    mr_messenger base;
    mr_queue packets;
    mr_queue parts;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    mr_receipts *settled;
    bool urgent;
    bool ended;
    mr_packet *recording;
} memory_messenger;

static memory_messenger *memory(mr_messenger *messenger)
{
    return (memory_messenger *)messenger;
}

static bool has_room(mr_messenger *messenger)
{
    return mr_queue_has_room(&memory(messenger)->packets);
}

static bool send_packet(mr_messenger *messenger, mr_packet *packet)
{
    return mr_queue_put(&memory(messenger)->packets, packet);
}

static void end_packets(mr_messenger *messenger)
{
    mr_queue_end(&memory(messenger)->packets);
}

static mr_packet *take_packet(mr_messenger *messenger)
{
    return mr_queue_take(&memory(messenger)->packets);
}

static bool send_part(mr_messenger *messenger, mr_packet *part)
{
    return mr_queue_put_part(&memory(messenger)->parts, part);
}

static void end_parts(mr_messenger *messenger)
{
    mr_queue_end(&memory(messenger)->parts);
}

static mr_take take_part(mr_messenger *messenger, int64_t deadline, mr_packet **part)
{
    return mr_queue_take_part(&memory(messenger)->parts, deadline, part);
}

static void settle(mr_messenger *messenger, mr_receipts *receipts)
{
    memory_messenger *self = memory(messenger);
    pthread_mutex_lock(&self->lock);
    receipts->next_settled = self->settled;
    self->settled = receipts;
    self->urgent |= receipts->urgent;
    if (self->urgent)
        pthread_cond_signal(&self->woken);
    pthread_mutex_unlock(&self->lock);
}

static void end_settled(mr_messenger *messenger)
{
    memory_messenger *self = memory(messenger);
    pthread_mutex_lock(&self->lock);
    self->ended = true;
    pthread_cond_signal(&self->woken);
    pthread_mutex_unlock(&self->lock);
}

static bool take_settled(mr_messenger *messenger, int64_t deadline, mr_receipts **settled)
{
    memory_messenger *self = memory(messenger);
    pthread_mutex_lock(&self->lock);
    while (!self->urgent && !self->ended && mr_cond_wait_until(&self->woken, &self->lock, deadline))
        ;
    self->urgent = false;
    *settled = g_steal_pointer(&self->settled);
    bool is_open = !self->ended;
    pthread_mutex_unlock(&self->lock);
    return is_open;
}

static mr_queue_state look_at_packets(mr_messenger *messenger)
{
    return mr_queue_look(&memory(messenger)->packets);
}

static mr_queue_state look_at_parts(mr_messenger *messenger)
{
    return mr_queue_look(&memory(messenger)->parts);
}

static void abort_all(mr_messenger *messenger)
{
    mr_queue_abort(&memory(messenger)->packets);
    mr_queue_abort(&memory(messenger)->parts);
    end_settled(messenger);
}

static void free_all(mr_messenger *messenger)
{
    mr_queue_clear(&memory(messenger)->packets);
    mr_queue_clear(&memory(messenger)->parts);
    g_free(messenger);
}

mr_messenger *mr_memory_messenger_new(size_t workers, size_t items, size_t bytes)
{
    memory_messenger *self = g_new0(memory_messenger, 1);
    self->base = (mr_messenger){
        .has_room = has_room,
        .send_packet = send_packet,
        .end_packets = end_packets,
        .take_packet = take_packet,
        .send_part = send_part,
        .end_parts = end_parts,
        .take_part = take_part,
        .settle = settle,
        .end_settled = end_settled,
        .take_settled = take_settled,
        .look_at_packets = look_at_packets,
        .look_at_parts = look_at_parts,
        .abort = abort_all,
        .free = free_all,
    };
    mr_queue_init(&self->packets,
                  (mr_load){.packets = 2 * workers + 4, .items = items, .bytes = bytes});
    mr_queue_init(&self->parts, (mr_load){.packets = MOST_PARTS, .items = items, .bytes = bytes});
    pthread_mutex_init(&self->lock, NULL);
    mr_cond_init(&self->woken);
    return &self->base;
}

static mr_take take_and_record_part(mr_messenger *messenger, int64_t deadline, mr_packet **part)
{
    mr_take taken = take_part(messenger, deadline, part);
    if (taken != MR_TAKE_GOT)
        return taken;
    size_t kept = 0;
    for (size_t i = 0; i < (*part)->count; i++) {
        const mr_item *item = &(*part)->items[i];
        if (item->kind == MR_ITEM_DOCUMENT || item->kind == MR_ITEM_FAILURE)
            mr_packet_add_copy(memory(messenger)->recording, item);
        if (item->kind != MR_ITEM_DOCUMENT)
            (*part)->items[kept++] = *item;
    }
    (*part)->count = kept;
    return taken;
}

mr_messenger *mr_recording_messenger_new(size_t workers, size_t items, size_t bytes,
                                         mr_packet *recording)
{
    mr_messenger *messenger = mr_memory_messenger_new(workers, items, bytes);
    messenger->wants_documents = true;
    messenger->take_part = take_and_record_part;
    memory(messenger)->recording = recording;
    return messenger;
}
