/* Filling and recycling packets. */
#include "flow/packet.h"

#include "base/spares.h"

static mr_spares spares = MR_SPARES(16);

mr_packet *mr_packet_new(void)
{
    mr_packet *packet = mr_spares_take(&spares);
    if (!packet) {
        packet = mr_alloc_apart(sizeof *packet);
        packet->arena = mr_arena_new();
    }
    packet->next = NULL;
    return packet;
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
    if (packet->bytes.capacity <= 4 * (size_t)MR_PACKET_BYTES && mr_spares_keep(&spares, packet))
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
    else if (item->kind != MR_ITEM_END && item->bytes.ptr)
        copy->bytes = mr_arena_copy(packet->arena, item->bytes);
    if (item->kind == MR_ITEM_MARK)
        copy->mark = item->mark;
    return copy;
}

/* Queues count a packet by what it holds, so a recycled one must not take up much more. */
static void shed_unused_bytes(mr_buf *bytes)
{
    enum {
        LEAST_WORTH_SHEDDING = 32 << 10
    };
    if (bytes->capacity > 4 * bytes->len + LEAST_WORTH_SHEDDING) {
        bytes->capacity = bytes->len + 1;
        bytes->data = g_realloc(bytes->data, bytes->capacity);
    }
}

void mr_packet_seal(mr_packet *packet)
{
    shed_unused_bytes(&packet->bytes);
    const char *next = mr_buf_str(&packet->bytes).ptr;
    for (size_t i = 0; i < packet->count; i++) {
        mr_item *item = &packet->items[i];
        if (item->kind == MR_ITEM_RECORD || item->kind == MR_ITEM_OPERATION ||
            item->kind == MR_ITEM_RESULT) {
            item->bytes.ptr = next;
            next += item->bytes.len;
        }
    }
}
