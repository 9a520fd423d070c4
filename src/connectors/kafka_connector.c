/* KafkaConnector: a document from each record of a topic. */
#include "clients/kafka/admin.h"
#include "connectors/connectors.h"
#include "engine/kafka/codec.h"
#include "engine/kafka/reader.h"

typedef struct {
    mr_kafka_settings client;
    mr_str topic;
    mr_str client_id;
    mr_str deserializer;
    int tombstones;
} kafka_block;

typedef struct {
    kafka_block kafka;
    mr_decoding decoding;
    mr_str_map offsets;
    bool continues;
    mr_reader reader;
} kafka_connector;

static const mr_option kafka_options[] = {
    {.name = "topic",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "The topic to read. It is required, as are bootstrapServers and consumerGroupId.",
     .offset = offsetof(kafka_block, topic)},
    {.type = MR_OPT_GROUP,
     .options = mr_kafka_consumer_options,
     .offset = offsetof(kafka_block, client)},
    {.name = "clientId",
     .type = MR_OPT_STRING,
     .default_value = "millrace-connector",
     .help = "Its name in the broker's logs and quotas.",
     .offset = offsetof(kafka_block, client_id)},
    {.name = "documentDeserializer",
     .type = MR_OPT_STRING,
     .help = "A plugin's codec that reads the records, in place of JSON.",
     .offset = offsetof(kafka_block, deserializer)},
    MR_TOMBSTONE_OPTION(offsetof(kafka_block, tombstones)),
    {0},
};

static const mr_option options[] = {
    {.name = "kafka",
     .type = MR_OPT_OBJECT,
     .options = kafka_options,
     .help = "The cluster and the topic. The top-level kafka block is not consulted.",
     .offset = offsetof(kafka_connector, kafka)},
    {.name = "idField",
     .type = MR_OPT_FIELD,
     .help = "The field that has the id. A record without it uses its id field.",
     .offset = offsetof(kafka_connector, decoding.id_field)},
    {.name = "offsets",
     .type = MR_OPT_STRING_MAP,
     .help = "Partition numbers, to the offsets to start at in place of the group's.",
     .offset = offsetof(kafka_connector, offsets)},
    {.name = "maxMessages",
     .type = MR_OPT_INT,
     .min = "1",
     .help = "End after so many records.",
     .offset = offsetof(kafka_connector, reader.most_records)},
    {.name = "messageTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "100",
     .min = "0",
     .max = "365d",
     .help = "How long to wait for another record once every partition has been read to its end.",
     .offset = offsetof(kafka_connector, reader.idle_timeout)},
    {.name = "continueOnTimeout",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Go on waiting after messageTimeout, until a signal or runner.connectorTimeout.",
     .offset = offsetof(kafka_connector, continues)},
    {0},
};

static bool read_start(const kafka_connector *self, size_t index, int64_t *partition,
                       int64_t *offset)
{
    return g_ascii_string_to_signed(self->offsets.keys[index].ptr, 10, 0, INT32_MAX, partition,
                                    NULL) &&
           g_ascii_string_to_signed(self->offsets.values[index].ptr, 10, 0, INT64_MAX, offset,
                                    NULL);
}

static void prepare(void *argument, mr_setup *setup)
{
    static const char *const required[] = {"kafka.bootstrapServers", "kafka.topic",
                                           "kafka.consumerGroupId"};
    kafka_connector *self = argument;
    for (size_t i = 0; i < MR_COUNT(required); i++) {
        if (!mr_setup_has(setup, required[i]))
            mr_setup_error(setup, required[i], "'%s' is required", required[i]);
    }
    if (self->kafka.topic.ptr && !mr_kafka_is_topic_name(self->kafka.topic))
        mr_setup_error(setup, "kafka.topic", "'%s' cannot be the name of a topic",
                       self->kafka.topic.ptr);
    for (size_t i = 0; i < self->offsets.count; i++) {
        if (!read_start(self, i, &(int64_t){0}, &(int64_t){0}))
            mr_setup_error(setup, "offsets", "'%s: %s' is not a partition and an offset",
                           self->offsets.keys[i].ptr, self->offsets.values[i].ptr);
    }
    if (self->kafka.client.bootstrap_servers.ptr)
        mr_kafka_settings_prepare(&self->kafka.client, MR_KAFKA_CONSUMER, setup);
    mr_decoding_prepare(&self->decoding, setup, self->kafka.deserializer, self->kafka.tombstones);
    self->decoding.coerces_id = true;
    self->decoding.id_prefix = mr_setup_id_prefix(setup);
}

static mr_status take_record(void *data, const mr_kafka_record *record, mr_publisher *publisher,
                             mr_error *err)
{
    mr_doc *doc;
    MR_TRY(mr_decoding_apply(data, record->key, record->value, mr_publisher_arena(publisher), &doc,
                             err));
    return mr_publish(publisher, doc, err);
}

static mr_status execute(void *argument, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    kafka_connector *self = argument;
    mr_member *member = &self->reader.member;
    mr_kafka_topic topic = {self->kafka.topic.ptr};
    MR_TRY(mr_member_open(member, &self->kafka.client, self->kafka.client_id.ptr, run, err));
    MR_TRY(mr_kafka_find_topic(&member->client, &topic, err));
    if (!topic.partitions)
        return mr_fail(err, MR_ERR_FATAL, "there is no topic %s", topic.name);
    for (size_t i = 0; i < self->offsets.count; i++) {
        int64_t partition = 0;
        int64_t offset = 0;
        read_start(self, i, &partition, &offset);
        mr_member_start_at(member, (int32_t)partition, offset);
    }
    self->reader.take = take_record;
    self->reader.data = &self->decoding;
    /* A preview must not disturb the group. */
    bool is_preview = mr_run_is_preview(run);
    self->reader.ends_when_idle = !self->continues || is_preview;
    MR_TRY(is_preview ? mr_member_take_all(member, topic.name, topic.partitions, err)
                      : mr_member_join(member, topic.name, err));
    return mr_reader_read(&self->reader, publisher, err);
}

static mr_status close_connector(void *argument, mr_error *err)
{
    mr_member_close(&((kafka_connector *)argument)->reader.member);
    return MR_OK;
}

const mr_connector_def mr_connector_kafka = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "KafkaConnector",
            .summary = "Publish the JSON objects of a Kafka topic, committing each once it is "
                       "indexed.",
            .example = "kafka { bootstrapServers: \"localhost:9092\", topic: products, "
                       "consumerGroupId: search }, idField: sku",
            .options = options,
            .size = sizeof(kafka_connector),
            .prepare = prepare,
        },
    .execute = execute,
    .close = close_connector,
};
