/* The cut for `collapse: true`: merges each run of documents that share an id into one. */
#include "base/clock.h"
#include "document/document.h"
#include "engine/lane/packer.h"

typedef struct {
    const mr_segment *next;
    mr_messenger *messenger;
    mr_packet *packet;
    /* The document being merged into, and behind it the end marks that must not overtake it. */
    mr_packet *held;
} collapser;

static void send_packet(collapser *c)
{
    if (c->packet->count == 0)
        return;
    c->messenger->send_packet(c->messenger, c->packet);
    c->packet = mr_packet_new();
}

static void pass_on(collapser *c, const mr_item *item)
{
    mr_packet_add_copy(c->packet, item);
    if (c->packet->count >= mr_segment_packet_items(c->next) ||
        mr_packet_size(c->packet) >= MR_PACKET_BYTES)
        send_packet(c);
}

static void release_held(collapser *c)
{
    for (size_t i = 0; i < c->held->count; i++)
        pass_on(c, &c->held->items[i]);
    c->held->count = 0;
    mr_arena_reset(c->held->arena);
}

/* A new field is copied; one that exists becomes a list of both sides' values. */
static void merge(mr_doc *into, mr_doc *from)
{
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(from, &cursor, &name);) {
        if (mr_field_is_reserved(name))
            continue;
        const mr_value *values = mr_value_copy(into->arena, mr_doc_get(from, name));
        const mr_value *existing = mr_doc_get(into, name);
        if (existing)
            mr_doc_put(into, name,
                       mr_array_append(into->arena, existing, mr_value_at(values, 0),
                                       mr_value_count(values)));
        else
            mr_doc_put(into, mr_arena_copy(into->arena, name), values);
    }
    const mr_value *children = mr_doc_children(from);
    if (children) {
        children = mr_value_copy(into->arena, children);
        mr_doc_put(into, MR_FIELD_CHILDREN,
                   mr_array_append(into->arena, mr_doc_children(into), mr_value_at(children, 0),
                                   mr_value_count(children)));
    }
}

static void take_item(collapser *c, const mr_item *item)
{
    mr_doc *held = c->held->count ? c->held->items[0].doc : NULL;
    if (item->kind != MR_ITEM_DOCUMENT) {
        bool must_wait = held && item->kind == MR_ITEM_END && !item->receipts->flush;
        if (must_wait)
            mr_packet_add_copy(c->held, item);
        else
            pass_on(c, item);
    } else if (held && mr_str_equal(held->id, item->doc->id)) {
        merge(held, item->doc);
        c->next->lane->counts->collapsed++;
    } else {
        release_held(c);
        mr_packet_add_copy(c->held, item);
    }
}

static void *collapse(void *argument)
{
    collapser *c = argument;
    mr_packet *part;
    while (c->messenger->take_part(c->messenger, MR_NEVER, &part) == MR_TAKE_GOT) {
        for (size_t i = 0; i < part->count; i++)
            take_item(c, &part->items[i]);
        mr_packet_free(part);
        send_packet(c);
    }
    /* The rest of an interrupted run of ids was never read, and half a document is a wrong one. */
    if (!c->next->lane->run->interrupted)
        release_held(c);
    send_packet(c);
    c->messenger->end_packets(c->messenger);
    return NULL;
}

static void spawn(void *cut)
{
    collapser *c = cut;
    mr_lane_spawn(c->next->lane, "collapser", collapse, c);
}

static void free_collapser(void *cut)
{
    collapser *c = cut;
    mr_packet_free(c->packet);
    mr_packet_free(c->held);
    g_free(c);
}

void mr_collapser_attach(mr_segment *segment)
{
    collapser *c = g_new(collapser, 1);
    *c = (collapser){.next = segment + 1,
                     .messenger = segment->out,
                     .packet = mr_packet_new(),
                     .held = mr_packet_new()};
    segment->cut = c;
    segment->spawn_cut = spawn;
    segment->free_cut = free_collapser;
}
