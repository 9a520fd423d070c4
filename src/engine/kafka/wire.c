#include "engine/kafka/wire.h"

#include <glib.h>
#include <time.h>

#include "millrace/json.h"
#include "millrace/text.h"

enum {
    STAMP_VERSION = 1,
    EVENT_DEPTH = 4,
};

/* Little-endian, and followed by the run id. */
typedef struct __attribute__((packed)) {
    uint8_t version;
    uint8_t type;
    uint64_t runner;
    uint64_t sequence;
    uint32_t attempt;
    uint32_t result;
    uint32_t count;
} packed_stamp;

_Static_assert(sizeof(packed_stamp) == MR_STAMP_BYTES, "the stamp's layout is fixed");

static const char *const type_names[] = {[MR_EVENT_CREATE] = "CREATE",
                                         [MR_EVENT_FINISH] = "FINISH",
                                         [MR_EVENT_FAIL] = "FAIL",
                                         [MR_EVENT_DROP] = "DROP"};

mr_str mr_stamp_write(const mr_stamp *stamp, char buffer[MR_LONGEST_STAMP])
{
    if (!stamp->runner)
        return MR_STR_NONE;
    packed_stamp packed = {STAMP_VERSION,
                           (uint8_t)stamp->type,
                           GUINT64_TO_LE(stamp->runner),
                           GUINT64_TO_LE(stamp->sequence),
                           GUINT32_TO_LE(stamp->attempt),
                           GUINT32_TO_LE(stamp->result),
                           GUINT32_TO_LE(stamp->count)};
    size_t id_bytes = stamp->run_id.len <= MR_LONGEST_STAMP - sizeof packed ? stamp->run_id.len : 0;
    memcpy(buffer, &packed, sizeof packed);
    if (id_bytes)
        memcpy(buffer + sizeof packed, stamp->run_id.ptr, id_bytes);
    return (mr_str){buffer, sizeof packed + id_bytes};
}

mr_stamp mr_stamp_read(mr_str header)
{
    packed_stamp packed;
    if (header.len < sizeof packed)
        return (mr_stamp){0};
    memcpy(&packed, header.ptr, sizeof packed);
    if (packed.version != STAMP_VERSION || packed.type > MR_EVENT_DROP)
        return (mr_stamp){0};
    mr_str run_id = {header.ptr + sizeof packed, header.len - sizeof packed};
    return (mr_stamp){GUINT64_FROM_LE(packed.runner),   GUINT64_FROM_LE(packed.sequence),
                      GUINT32_FROM_LE(packed.attempt),  GUINT32_FROM_LE(packed.result),
                      GUINT32_FROM_LE(packed.count),    packed.type,
                      run_id.len ? run_id : MR_STR_NONE};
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
