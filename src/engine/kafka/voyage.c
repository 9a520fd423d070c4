#include "engine/kafka/voyage.h"

static void write_voyage(mr_buf *out, const mr_voyage *voyage)
{
    mr_wire_add_word(out, voyage->pass);
    mr_wire_add_text(out, voyage->run_id);
    mr_wire_add_text(out, voyage->pipeline);
    const char *topics[] = {voyage->source, voyage->dest, voyage->events, voyage->journal};
    for (size_t i = 0; i < MR_COUNT(topics); i++)
        mr_wire_add_text(out, mr_str_from(topics[i]));
    for (int i = 0; i < voyage->starts->cnt; i++) {
        const rd_kafka_topic_partition_t *start = &voyage->starts->elems[i];
        mr_wire_add_text(out, mr_str_from(start->topic));
        mr_wire_add_word(out, (uint64_t)start->partition);
        mr_wire_add_word(out, (uint64_t)start->offset);
    }
}

typedef struct {
    mr_arena *arena;
    GArray *voyages;
} loader;

static mr_str take_text(const loader *l, mr_str *bytes)
{
    mr_str text = mr_wire_take_text(bytes);
    return text.ptr ? mr_arena_copy(l->arena, text) : MR_STR("");
}

static mr_status read_voyage(void *data, mr_str bytes, mr_error *err)
{
    const loader *l = data;
    MR_TRY(mr_rdkafka_load(err));
    mr_voyage voyage = {mr_wire_take_word(&bytes), .starts = RD(topic_partition_list_new)(0)};
    voyage.run_id = take_text(l, &bytes);
    voyage.pipeline = take_text(l, &bytes);
    const char **topics[] = {&voyage.source, &voyage.dest, &voyage.events, &voyage.journal};
    for (size_t i = 0; i < MR_COUNT(topics); i++)
        *topics[i] = take_text(l, &bytes).ptr;
    while (bytes.len) {
        const char *topic = take_text(l, &bytes).ptr;
        int32_t partition = (int32_t)mr_wire_take_word(&bytes);
        RD(topic_partition_list_add)
        (voyage.starts, topic, partition)->offset = (int64_t)mr_wire_take_word(&bytes);
    }
    g_array_append_val(l->voyages, voyage);
    return mr_wire_check(bytes, err);
}

static void clear_voyage(void *voyage)
{
    mr_kafka_offsets_free(((mr_voyage *)voyage)->starts);
}

mr_status mr_voyages_load(mr_ledger *ledger, GArray **voyages, mr_error *err)
{
    *voyages = g_array_new(FALSE, FALSE, sizeof(mr_voyage));
    g_array_set_clear_func(*voyages, clear_voyage);
    return mr_shelf_read(ledger->shelf, MR_BLOCK_VOYAGES, 0, read_voyage,
                         &(loader){ledger->arena, *voyages}, err);
}

mr_status mr_voyage_begin(mr_link *link, const char *event_topic, mr_error *err)
{
    mr_tracker *tracker = link->lane->tracker;
    mr_str pipeline = link->lane->pipeline->name;
    g_autoptr(GArray) earlier = NULL;
    MR_TRY(mr_voyages_load(&tracker->ledger, &earlier, err));
    for (guint i = 0; i < earlier->len; i++) {
        if (mr_str_equal(g_array_index(earlier, mr_voyage, i).pipeline, pipeline))
            return MR_OK;
    }
    MR_TRY(mr_link_ensure(link, &(mr_kafka_topic){link->journal}, 1, err));
    g_autofree char *dest = mr_dest_topic(pipeline);
    mr_voyage voyage = {tracker->pass, mr_str_from(tracker->run->id),
                        pipeline,      link->outlet.name,
                        dest,          event_topic,
                        link->journal};
    const char *topics[] = {voyage.source, dest, event_topic, voyage.journal, NULL};
    MR_TRY(mr_kafka_find_offsets(&link->admin, topics, MR_KAFKA_ENDS, &voyage.starts, err));
    mr_buf block = {0};
    write_voyage(&block, &voyage);
    clear_voyage(&voyage);
    mr_status status = mr_shelf_put(tracker->ledger.shelf, MR_BLOCK_VOYAGES, 0, earlier->len,
                                    mr_buf_str(&block), err);
    mr_buf_free(&block);
    return status;
}
