#include "engine/kafka/fail_topic.h"

#include "clients/kafka/admin.h"
#include "document/document.h"
#include "engine/kafka/plan.h"
#include "engine/kafka/reader.h"
#include "engine/replay.h"
#include "millrace/json.h"

#define TOPIC_SUFFIX "_fail"
#define DOCUMENT MR_STR("document")
#define RECORD MR_STR("record")
#define RECORD_BASE64 MR_STR("recordBase64")

static mr_str keep(mr_arena *arena, mr_buf *text)
{
    mr_str kept = mr_arena_copy(arena, mr_buf_str(text));
    text->len = 0;
    return kept;
}

static mr_doc *parse_letter(mr_arena *arena, mr_str text)
{
    mr_json_scan scan = {.max_depth = SIZE_MAX};
    mr_doc *letter;
    return text.ptr && mr_json_parse_doc(arena, text, &scan, &letter, &(mr_error){0}) == MR_OK
               ? letter
               : mr_doc_blank(arena);
}

mr_fail_record mr_fail_record_from(mr_arena *arena, mr_str text)
{
    mr_doc *letter = parse_letter(arena, text);
    mr_fail_record record = {
        .id = mr_doc_text(letter, MR_FIELD_ID),
        .cause = mr_doc_text(letter, MR_STR("error")),
        .is_indexers = mr_str_equal(mr_doc_text(letter, MR_STR("phase")), MR_STR("indexer")),
        .value = mr_doc_text(letter, RECORD)};
    mr_buf json = {0};
    if (mr_doc_has(letter, RECORD_BASE64))
        record.value = mr_value_as_bytes(mr_doc_get(letter, RECORD_BASE64), arena);
    if (mr_doc_has(letter, DOCUMENT)) {
        mr_json_write_field(&json, letter, DOCUMENT);
        record.value = keep(arena, &json);
    }
    mr_doc_erase(letter, DOCUMENT);
    mr_doc_erase(letter, RECORD);
    mr_doc_erase(letter, RECORD_BASE64);
    mr_json_write_doc(&json, letter);
    record.header = keep(arena, &json);
    mr_buf_free(&json);
    return record;
}

typedef struct {
    mr_reader reader;
    const mr_kafka_plan *plan;
    const mr_pipeline_plan *pipeline;
    const char *topic;
} replay;

/* What failed at the source, like all that Lucille puts here, is as it was received. */
static mr_status take_record(void *data, const mr_kafka_record *record, mr_publisher *publisher,
                             mr_error *err)
{
    const replay *self = data;
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_doc *letter = parse_letter(arena, record->header);
    mr_str phase = mr_doc_text(letter, MR_STR("phase"));
    if (mr_doc_has(letter, MR_STR("keptIn")))
        return mr_fail(err, MR_ERR_DOCUMENT, "this was too large for the topic; replay %.*s",
                       MR_STR_ARG(mr_doc_text(letter, MR_STR("keptIn"))));
    mr_decoding decoding = self->plan->decoding;
    if (phase.ptr && !mr_str_equal(phase, MR_STR("source")))
        decoding.codec = (mr_codec){0};
    mr_doc *doc;
    MR_TRY(mr_decoding_apply(&decoding, record->key, record->value, arena, &doc, err));
    MR_TRY(mr_replay_find_entry(self->pipeline, letter, &doc->first_stage, err));
    return mr_publish(publisher, doc, err);
}

static mr_status read_topic(void *argument, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    replay *self = argument;
    mr_member *member = &self->reader.member;
    mr_kafka_topic topic = {self->topic};
    MR_TRY(mr_member_open(member, &self->plan->block->client, "millrace-replay", run, err));
    MR_TRY(mr_kafka_find_topic(&member->client, &topic, err));
    if (!topic.partitions)
        return mr_fail(err, MR_ERR_FATAL, "there is no topic %s", topic.name);
    MR_TRY(mr_member_take_all(member, topic.name, topic.partitions, err));
    return mr_reader_read(&self->reader, publisher, err);
}

static mr_status close_topic(void *argument, mr_error *err)
{
    mr_member_close(&((replay *)argument)->reader.member);
    return MR_OK;
}

void mr_fail_topic_plan_replay(mr_job *job, const char *topic)
{
    static const mr_connector_def connector = {.component = {MR_CONNECTOR_ABI, .name = "Replay"},
                                               .execute = read_topic,
                                               .close = close_topic};
    mr_arena *arena = job->workspace.arena;
    const mr_kafka_plan *plan = mr_kafka_check(job);
    size_t suffix = g_str_has_suffix(topic, TOPIC_SUFFIX) ? strlen(TOPIC_SUFFIX) : 0;
    g_autofree char *name = g_strndup(topic, strlen(topic) - suffix);
    const mr_pipeline_plan *pipeline = plan ? mr_kafka_choose_pipeline(job, name) : NULL;
    if (!pipeline)
        return;
    /* A group of its own remembers what has been replayed. */
    GHashTable *properties = plan->block->client.properties[MR_KAFKA_CONSUMER];
    const char *group = g_hash_table_lookup(properties, "group.id");
    g_hash_table_insert(properties, "group.id",
                        (void *)mr_arena_printf(arena, "%s_replay", group).ptr);
    g_hash_table_insert(properties, "auto.offset.reset", "earliest");

    replay *self = mr_arena_alloc(arena, sizeof *self);
    *self = (replay){{.header_name = MR_LETTER_HEADER,
                      .take = take_record,
                      .data = self,
                      .ends_when_idle = true},
                     plan,
                     pipeline,
                     mr_arena_concat(arena, pipeline->name, MR_STR(TOPIC_SUFFIX)).ptr};
    job->connectors = mr_arena_alloc(arena, sizeof *job->connectors);
    *job->connectors = (mr_connector_plan){&connector, self, .name = mr_str_from(self->topic),
                                           .pipeline = pipeline};
    job->connector_count = 1;
}
