#include "engine/kafka/wire.h"

#include <glib.h>
#include <time.h>

#include "millrace/json.h"
#include "millrace/text.h"

enum {
    STAMP_VERSION = 1,
    SYNC_STAMP_VERSION = 2,
    EVENT_DEPTH = 4,
};

/* Little-endian, and followed by the run id. In the second version, `packed_sync` comes between. */
typedef struct __attribute__((packed)) {
    uint8_t version;
    uint8_t type;
    uint64_t runner;
    uint64_t sequence;
    uint32_t attempt;
    uint32_t result;
    uint32_t count;
} packed_stamp;

typedef struct __attribute__((packed)) {
    uint64_t pass;
    uint32_t entry;
    uint64_t fingerprint;
    uint64_t key;
    uint64_t unit;
    uint32_t pipeline;
    uint32_t indexer;
    uint8_t differs;
} packed_sync;

_Static_assert(sizeof(packed_stamp) == 30 && sizeof(packed_sync) == 45, "the layout is fixed");

static const char *const type_names[] = {[MR_EVENT_CREATE] = "CREATE",
                                         [MR_EVENT_FINISH] = "FINISH",
                                         [MR_EVENT_FAIL] = "FAIL",
                                         [MR_EVENT_DROP] = "DROP"};

static packed_sync pack_sync(const mr_sync_stamp *sync)
{
    return (packed_sync){GUINT64_TO_LE(sync->pass),        GUINT32_TO_LE(sync->entry),
                         GUINT64_TO_LE(sync->fingerprint), GUINT64_TO_LE(sync->key),
                         GUINT64_TO_LE(sync->unit),        GUINT32_TO_LE(sync->pipeline),
                         GUINT32_TO_LE(sync->indexer),     (uint8_t)sync->differs};
}

static mr_sync_stamp unpack_sync(const packed_sync *sync)
{
    return (mr_sync_stamp){GUINT64_FROM_LE(sync->pass),        GUINT32_FROM_LE(sync->entry),
                           GUINT64_FROM_LE(sync->fingerprint), GUINT64_FROM_LE(sync->key),
                           GUINT64_FROM_LE(sync->unit),        GUINT32_FROM_LE(sync->pipeline),
                           GUINT32_FROM_LE(sync->indexer),     sync->differs};
}

mr_str mr_stamp_write(const mr_stamp *stamp, char buffer[MR_LONGEST_STAMP])
{
    if (!stamp->runner)
        return MR_STR_NONE;
    packed_stamp packed = {stamp->sync.pass ? SYNC_STAMP_VERSION : STAMP_VERSION,
                           (uint8_t)stamp->type,
                           GUINT64_TO_LE(stamp->runner),
                           GUINT64_TO_LE(stamp->sequence),
                           GUINT32_TO_LE(stamp->attempt),
                           GUINT32_TO_LE(stamp->result),
                           GUINT32_TO_LE(stamp->count)};
    char *end = mempcpy(buffer, &packed, sizeof packed);
    if (stamp->sync.pass) {
        packed_sync sync = pack_sync(&stamp->sync);
        end = mempcpy(end, &sync, sizeof sync);
    }
    if (stamp->run_id.len && stamp->run_id.len <= (size_t)(buffer + MR_LONGEST_STAMP - end))
        end = mempcpy(end, stamp->run_id.ptr, stamp->run_id.len);
    return mr_str_between(buffer, end);
}

mr_stamp mr_stamp_read(mr_str header)
{
    packed_stamp packed;
    if (header.len < sizeof packed)
        return (mr_stamp){0};
    memcpy(&packed, header.ptr, sizeof packed);
    packed_sync sync = {0};
    size_t length = sizeof packed + (packed.version == SYNC_STAMP_VERSION ? sizeof sync : 0);
    if (packed.version < STAMP_VERSION || packed.version > SYNC_STAMP_VERSION ||
        packed.type > MR_EVENT_DROP || header.len < length)
        return (mr_stamp){0};
    memcpy(&sync, header.ptr + sizeof packed, length - sizeof packed);
    mr_str run_id = {header.ptr + length, header.len - length};
    return (mr_stamp){GUINT64_FROM_LE(packed.runner),    GUINT64_FROM_LE(packed.sequence),
                      GUINT32_FROM_LE(packed.attempt),   GUINT32_FROM_LE(packed.result),
                      GUINT32_FROM_LE(packed.count),     packed.type,
                      run_id.len ? run_id : MR_STR_NONE, unpack_sync(&sync)};
}

static void write_text(mr_buf *out, mr_str lead, mr_str text)
{
    if (!text.ptr)
        return;
    mr_buf_append(out, lead);
    mr_json_write_string(out, (mr_str){text.ptr, mr_utf8_valid_prefix(text)});
}

static void write_number(mr_buf *out, mr_str lead, int64_t number)
{
    mr_buf_append(out, lead);
    out->len += mr_format_int(mr_buf_reserve(out, MR_FORMAT_MAX), number);
}

static void write_instant(mr_buf *out)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    write_number(out, MR_STR(",\"instant\":"), now.tv_sec);
    /* A leading 1 keeps the fraction's zeros, and then gives way to the point. */
    size_t point = out->len;
    write_number(out, MR_STR(""), 1000000000 + now.tv_nsec);
    out->data[point] = '.';
}

void mr_wire_event_write(mr_buf *out, const mr_wire_event *event)
{
    write_text(out, MR_STR("{\"type\":"), mr_str_from(type_names[event->type]));
    write_text(out, MR_STR(",\"documentId\":"), event->id.ptr ? event->id : MR_STR(""));
    write_text(out, MR_STR(",\"message\":"), event->message);
    write_text(out, MR_STR(",\"runId\":"), event->run_id);
    write_instant(out);
    if (event->topic) {
        write_text(out, MR_STR(",\"topic\":"), mr_str_from(event->topic));
        write_number(out, MR_STR(",\"partition\":"), event->partition);
        write_number(out, MR_STR(",\"offset\":"), event->offset);
        write_text(out, MR_STR(",\"key\":"), event->key);
    }
    mr_buf_put(out, '}');
}

bool mr_wire_event_read(mr_arena *arena, mr_str json, mr_wire_event *event)
{
    mr_doc *object;
    mr_json_scan scan = {.max_depth = EVENT_DEPTH};
    if (!json.ptr || mr_json_parse_doc(arena, json, &scan, &object, &(mr_error){0}) != MR_OK)
        return false;
    *event = (mr_wire_event){.id = mr_doc_text(object, MR_STR("documentId")),
                             .message = mr_doc_text(object, MR_STR("message")),
                             .run_id = mr_doc_text(object, MR_STR("runId"))};
    mr_str type = mr_doc_text(object, MR_STR("type"));
    for (; event->type < MR_COUNT(type_names); event->type++) {
        if (mr_str_equal(type, mr_str_from(type_names[event->type])))
            return true;
    }
    return false;
}
