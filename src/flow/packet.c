/* Filling and recycling packets. */
#include "flow/packet.h"

enum {
    MOST_SPARES = 16
};

/* Reuse saves the page faults of fresh memory, which cost more than parsing what goes in it. */
static struct {
    pthread_mutex_t lock;
    mr_packet *first;
    size_t count;
} spares = {PTHREAD_MUTEX_INITIALIZER};

mr_packet *mr_packet_new(void)
{
    pthread_mutex_lock(&spares.lock);
    mr_packet *packet = spares.first;
    if (packet) {
        spares.first = packet->next;
        spares.count--;
    }
    pthread_mutex_unlock(&spares.lock);
    if (!packet) {
        packet = mr_alloc_apart(sizeof *packet);
        packet->arena = mr_arena_new();
    }
    packet->next = NULL;
    return packet;
}

static bool keep_as_spare(mr_packet *packet)
{
    pthread_mutex_lock(&spares.lock);
    bool has_room = spares.count < MOST_SPARES;
    if (has_room) {
        packet->next = spares.first;
        spares.first = packet;
        spares.count++;
    }
    pthread_mutex_unlock(&spares.lock);
    return has_room;
}

void mr_packet_free(mr_packet *packet)
{
    if (!packet)
        return;
    mr_source_close(packet->source);
    packet->source = NULL;
    packet->is_last_part = false;
    packet->count = 0;
    packet->bytes.len = 0;
    mr_arena_reset(packet->arena);
    if (packet->bytes.capacity <= 4 * (size_t)MR_PACKET_BYTES && keep_as_spare(packet))
        return;
    mr_arena_free(packet->arena);
    mr_buf_free(&packet->bytes);
    g_free(packet->items);
    free(packet);
}

MR_NOINLINE void mr_packet_grow(mr_packet *packet)
{
    packet->capacity = MAX(16, 2 * packet->capacity);
    packet->items = g_renew(mr_item, packet->items, packet->capacity);
}

mr_item *mr_packet_add_copy(mr_packet *packet, const mr_item *item)
{
    mr_item *copy = mr_packet_add(packet, item->kind, item);
    if (item->kind == MR_ITEM_DOCUMENT)
        copy->doc = mr_doc_copy(packet->arena, item->doc);
    else if (item->kind == MR_ITEM_FAILURE)
        copy->bytes = mr_arena_copy(packet->arena, item->bytes);
    return copy;
}

void mr_packet_seal(mr_packet *packet)
{
    const char *next = mr_buf_str(&packet->bytes).ptr;
    for (size_t i = 0; i < packet->count; i++) {
        mr_item *item = &packet->items[i];
        if (item->kind == MR_ITEM_RECORD || item->kind == MR_ITEM_OPERATION) {
            item->bytes.ptr = next;
            next += item->bytes.len;
        }
    }
}
