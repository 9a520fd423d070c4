/*
 * Packets: what travels between threads. A worker takes a numbered packet and sends on what came
 * of it in one or more parts, which are packets of the same number.
 */
#ifndef MR_FLOW_PACKET_H
#define MR_FLOW_PACKET_H

#include "flow/receipts.h"
#include "flow/source.h"
#include "millrace/indexer.h"

enum {
    /* Large enough that handing one over costs little, small enough to stay in a core's cache. */
    MR_PACKET_BYTES = 256 << 10,
};

typedef enum {
    MR_ITEM_RECORD,    /* `bytes` for the packet's source to decode */
    MR_ITEM_DOCUMENT,  /* `doc`, in the packet's arena */
    MR_ITEM_OPERATION, /* `bytes` that the backend encoded */
    MR_ITEM_FAILURE,   /* `bytes` are a dead letter */
    MR_ITEM_MARK,      /* `mark`, and perhaps `bytes`, for the ledger */
    MR_ITEM_END,       /* All that came of `receipts` has gone before. */
    /* These two are a Kafka messenger's, and delivery never sees them. */
    MR_ITEM_RESULT, /* The document `id` is finished. It is in `bytes`, or the operation before. */
    MR_ITEM_DROP,   /* The document `id` was dropped. */
} mr_item_kind;

/* What an operation has beyond an id, when it is more than a write to the default index. */
typedef struct {
    mr_operation_kind kind;
    mr_version_type version_type;
    int64_t version;
    mr_str index;
    mr_str routing;
    mr_str field;
    mr_str value;
} mr_route;

/* See engine/sync/claim.h. */
typedef struct {
    unsigned flags;
    uint64_t fingerprint;
    uint64_t key;
    uint64_t unit;
} mr_mark;

typedef struct {
    mr_item_kind kind;
    uint32_t record; /* With `receipts`, the receipt of the record that this came from. */
    mr_receipts *receipts;
    mr_str bytes;
    union {
        struct {
            uint64_t line;
            uint64_t number;
        };
        mr_doc *doc;
        mr_mark mark;
        struct {
            mr_str id;
            /* For a remote backend: a hash of the index and id, as a table's key. Two ids that
               collide are only kept apart needlessly. */
            void *key;
            const mr_route *route;
            uint32_t body_len; /* `bytes` may go on with the JSON, if that is not in the body. */
            uint32_t json_start;
            uint32_t json_len;
            uint32_t entry; /* Its number in the journal, or among a Kafka ticket's outcomes. */
        };
    };
} mr_item;

typedef struct mr_packet {
    struct mr_packet *next;
    uint64_t number;
    bool is_last_part;
    mr_source *source;
    mr_item *items;
    size_t count;
    size_t capacity;
    mr_buf bytes; /* Those of its records and operations, in item order. */
    mr_arena *arena;
} mr_packet;

mr_packet *mr_packet_new(void);
void mr_packet_free(mr_packet *packet);
void mr_packet_grow(mr_packet *packet);

/* Adds an item with the receipt of `origin`. The caller fills in the rest. */
static inline mr_item *mr_packet_add(mr_packet *packet, mr_item_kind kind, const mr_item *origin)
{
    if (MR_UNLIKELY(packet->count == packet->capacity))
        mr_packet_grow(packet);
    mr_item *item = &packet->items[packet->count++];
    item->kind = kind;
    item->record = origin->record;
    item->receipts = origin->receipts;
    item->bytes = MR_STR_NONE;
    return item;
}

static inline void mr_prefetch_for_writing(uintptr_t address)
{
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(address)); /* The builtin needs a flag to give this one. */
#else
    __builtin_prefetch((const void *)address, 1);
#endif
}

/* A recycled packet is in another core's cache. After `added` bytes, this claims as many further
   on, so that they are here by the time they are written. */
static inline void mr_packet_prefetch(const mr_packet *packet, size_t added)
{
    enum {
        LINE = 64,
        BYTES_AHEAD = 4096,
        ITEMS_AHEAD = 16
    };
    uintptr_t ahead = (uintptr_t)packet->bytes.data + packet->bytes.len + BYTES_AHEAD;
    for (size_t back = 0; back < MIN(added, BYTES_AHEAD); back += LINE)
        mr_prefetch_for_writing(ahead - back);
    mr_prefetch_for_writing((uintptr_t)(packet->items + packet->count) +
                            ITEMS_AHEAD * sizeof(mr_item));
}

/* Adds a copy, which borrows nothing, of a document, a failure or either kind of mark. */
mr_item *mr_packet_add_copy(mr_packet *packet, const mr_item *item);
/* While `bytes` can still move, records and operations hold only a length. This points them. */
void mr_packet_seal(mr_packet *packet);

static inline size_t mr_packet_size(const mr_packet *packet)
{
    return packet->bytes.len + mr_arena_size(packet->arena) + packet->count * sizeof(mr_item);
}

#endif
