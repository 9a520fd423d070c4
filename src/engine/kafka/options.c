/* The top-level keys for Kafka and for the counters of poison pills. */
#include "engine/job/job.h"

const char *const mr_tombstone_choices[] = {"fail", "delete", NULL};

const mr_option mr_kafka_options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_kafka_consumer_options,
     .offset = offsetof(mr_kafka_block, client)},
    {.type = MR_OPT_GROUP,
     .options = mr_kafka_writer_options,
     .offset = offsetof(mr_kafka_block, client)},
    {.name = "sourceTopic",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "What workers read, in place of PIPELINE_source. A worker-indexer also takes a "
             "regular expression for whole names.",
     .offset = offsetof(mr_kafka_block, source_topic)},
    {.name = "eventTopic",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "One topic for the events of all runs, in place of PIPELINE_event_RUN_ID.",
     .offset = offsetof(mr_kafka_block, event_topic)},
    {.name = "events",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Report each document's outcome. Without that, a runner only publishes.",
     .offset = offsetof(mr_kafka_block, events)},
    {.name = "partitions",
     .type = MR_OPT_INT,
     .default_value = "12",
     .min = "1",
     .max = "100000",
     .help = "For a source or dest topic that has to be created: the most processes that can share "
             "it.",
     .offset = offsetof(mr_kafka_block, partitions)},
    {.name = "replicationFactor",
     .type = MR_OPT_INT,
     .min = "1",
     .max = "100",
     .help = "For a topic that has to be created. By default, the broker's.",
     .offset = offsetof(mr_kafka_block, replicas)},
    {.name = "documentSerializer",
     .type = MR_OPT_STRING,
     .help = "A plugin's codec that writes the source and dest topics, in place of JSON.",
     .offset = offsetof(mr_kafka_block, serializer)},
    {.name = "documentDeserializer",
     .type = MR_OPT_STRING,
     .help = "A plugin's codec that reads the source topic and, given a documentSerializer, the "
             "dest topic.",
     .offset = offsetof(mr_kafka_block, deserializer)},
    MR_TOMBSTONE_OPTION(offsetof(mr_kafka_block, tombstones)),
    {0},
};

const mr_option mr_zookeeper_options[] = {
    {.name = "connectString",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help =
         "Where to count crashes for worker.maxRetries: host:port,... with an optional chroot."},
    {0},
};

const mr_option mr_redis_options[] = {
    {.name = "url",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "Or count them here: redis://user:password@host:port/database."},
    {0},
};
