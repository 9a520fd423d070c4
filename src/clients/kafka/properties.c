/* Making librdkafka's properties: ours, then a file's, then a block's, then those that are forced.
 */
#include <inttypes.h>

#include "clients/kafka/client.h"
#include "config/secrets.h"
#include "config/setup.h"

enum {
    PROTOCOL_SLACK = 1 << 20,
    LEAST_BUFFER_KIB = 32 << 10,
};

typedef const char *const pair[2];

static pair common_defaults[] = {
    {"socket.nagle.disable", "true"},
    {"log.connection.close", "false"},
    {"reconnect.backoff.max.ms", "1000"},
    {NULL},
};
/* The limits on what is fetched ahead are part of the memory budget. */
static pair consumer_defaults[] = {
    {"auto.offset.reset", "earliest"}, {"partition.assignment.strategy", "range"},
    {"session.timeout.ms", "10000"},   {"heartbeat.interval.ms", "500"},
    {"fetch.wait.max.ms", "100"},      {"fetch.error.backoff.ms", "100"},
    {"fetch.max.bytes", "1048576"},    {"queued.max.messages.kbytes", "3072"},
    {"queued.min.messages", "10000"},  {NULL},
};
static pair consumer_forced[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},
    {NULL},
};
static pair producer_defaults[] = {
    {"linger.ms", "2"},
    {"topic.metadata.propagation.max.ms", "10000"},
    {NULL},
};
/* A late event must not bring back the topic of a run that has ended. */
static pair producer_forced[] = {
    {"enable.idempotence", "true"},
    {"partitioner", "murmur2_random"},
    {"allow.auto.create.topics", "false"},
    {"delivery.report.only.error", "false"},
    {NULL},
};

static pair renamed[] = {
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"max.request.size", "message.max.bytes"},
    {"send.buffer.bytes", "socket.send.buffer.bytes"},
    {"receive.buffer.bytes", "socket.receive.buffer.bytes"},
    /* These have two names in librdkafka. With one, a later setting always wins. */
    {"queue.buffering.max.ms", "linger.ms"},
    {"metadata.broker.list", "bootstrap.servers"},
    {NULL},
};
static const char *const ignored[] = {
    "key.serializer",   "value.serializer", "key.deserializer",  "value.deserializer",
    "max.poll.records", "max.block.ms",     "client.dns.lookup", NULL,
};
/* Each would break the order of an id, or lose records. */
static pair refused[] = {
    {"partitioner.class", "records are placed by their key, as Java's default does; remove it"},
    {"transactional.id", "transactions are not used; remove it"},
    {"interceptor.classes", "Java classes cannot be loaded; remove it"},
    {"config.providers", "Java classes cannot be loaded; write ${VARIABLE} in the config instead"},
    {NULL},
};

static const char *look_up(pair *pairs, const char *name)
{
    while (**pairs && !g_str_equal(**pairs, name))
        pairs++;
    return (*pairs)[1];
}

static void put_all(GHashTable *table, pair *pairs)
{
    for (; **pairs; pairs++)
        g_hash_table_insert(table, (void *)(*pairs)[0], (void *)(*pairs)[1]);
}

static const char *number(const mr_translation *to, int64_t value)
{
    return mr_arena_printf(mr_setup_arena(to->setup), "%" PRId64, value).ptr;
}

static bool concerns_security(const char *name)
{
    return g_str_has_prefix(name, "ssl.") || g_str_has_prefix(name, "sasl.") ||
           g_str_has_prefix(name, "security.");
}

void mr_translation_put(mr_translation *to, const char *name, const char *value)
{
    char problem[512];
    rd_kafka_conf_t *trial = RD(conf_new)();
    rd_kafka_conf_res_t result = RD(conf_set)(trial, name, value, problem, sizeof problem);
    RD(conf_destroy)(trial);
    if (result == RD_KAFKA_CONF_OK)
        g_hash_table_insert(to->translated, (void *)name, (void *)value);
    else if (result == RD_KAFKA_CONF_INVALID)
        mr_setup_error(to->setup, to->key, "%s: %s", name,
                       mr_key_suggests_secret(mr_str_from(name)) ? "invalid value" : problem);
    else if (concerns_security(name))
        mr_setup_error(to->setup, to->key,
                       "%s cannot be honoured; remove it, or write what librdkafka's "
                       "CONFIGURATION.md gives for it",
                       name);
    else
        mr_setup_warn(to->setup, to->key, "%s is not a property that librdkafka has", name);
}

static void translate_assignor(mr_translation *to, const char *name, const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    const char *strategy = strstr(lower, "roundrobin") ? "roundrobin" : NULL;
    if (strstr(lower, "range"))
        strategy = "range";
    if (strategy)
        mr_translation_put(to, name, strategy);
    else
        mr_setup_error(to->setup, to->key, "%s cannot be '%s'; write range or roundrobin", name,
                       value);
}

static void translate(mr_translation *to, const char *name, const char *value)
{
    const char *other_name = look_up(renamed, name);
    const char *refusal = look_up(refused, name);
    bool is_system_default = g_str_has_suffix(name, ".buffer.bytes") && g_str_equal(value, "-1");
    if (g_strv_contains(ignored, name) || is_system_default ||
        mr_translate_security(to, name, value))
        return;
    if (refusal)
        mr_setup_error(to->setup, to->key, "%s: %s", name, refusal);
    else if (g_str_equal(name, "buffer.memory"))
        mr_translation_put(to, "queue.buffering.max.kbytes",
                           number(to, g_ascii_strtoll(value, NULL, 10) / 1024));
    else if (g_str_equal(name, "partition.assignment.strategy"))
        translate_assignor(to, name, value);
    else if (g_str_equal(name, "group.protocol") && g_ascii_strcasecmp(value, "classic") != 0)
        mr_setup_error(to->setup, to->key, "%s cannot be '%s'; write classic", name, value);
    else if (g_str_equal(name, "acks") && !g_str_equal(value, "all") && !g_str_equal(value, "-1"))
        mr_setup_error(to->setup, to->key, "acks of '%s' could lose documents; write all", value);
    else if (!g_str_equal(name, "group.protocol"))
        mr_translation_put(to, other_name ? other_name : name, value);
}

/* Calls `take` for each scalar below `node`, with its keys joined by dots. */
static void walk(mr_translation *to, const char *name, const mr_config *node,
                 void (*take)(mr_translation *, const char *, const char *))
{
    mr_config_kind kind = node ? mr_config_kind_of(node) : MR_CONFIG_NULL;
    for (size_t i = 0; kind == MR_CONFIG_OBJECT && i < mr_config_count(node); i++) {
        mr_str below = mr_arena_printf(mr_setup_arena(to->setup), "%s%s%.*s", name,
                                       *name ? "." : "", MR_STR_ARG(mr_config_key_at(node, i)));
        walk(to, below.ptr, mr_config_at(node, i), take);
    }
    if (kind == MR_CONFIG_LIST && take == translate)
        mr_setup_error(to->setup, to->key, "%s%sa list cannot be a property; join it with commas",
                       name, *name ? ": " : "");
    else if (mr_config_text(node).ptr)
        take(to, name, mr_config_text(node).ptr);
}

static void note(mr_translation *to, const char *name, const char *value)
{
    g_hash_table_insert(to->written, (void *)name, (void *)value);
}

static const mr_config *read_file(mr_setup *setup, const char *key, mr_str location)
{
    mr_str text;
    if (!location.ptr || !mr_setup_read_text(setup, key, location, &text))
        return NULL;
    return mr_config_parse_properties(mr_setup_arena(setup), text, location.ptr,
                                      &setup->workspace->problems);
}

static void put_generated(mr_translation *to, const mr_kafka_settings *settings, mr_kafka_use use)
{
    int64_t request_bytes = settings->max_request_bytes;
    put_all(to->translated, common_defaults);
    to->key = "kafka.securityProtocol";
    if (settings->security_protocol.ptr)
        mr_translation_put(to, "security.protocol", settings->security_protocol.ptr);
    to->key = "kafka";
    mr_translation_put(to, "bootstrap.servers", settings->bootstrap_servers.ptr);
    if (use != MR_KAFKA_CONSUMER) {
        put_all(to->translated, producer_defaults);
        mr_translation_put(to, "message.max.bytes", number(to, request_bytes));
        mr_translation_put(to, "queue.buffering.max.kbytes",
                           number(to, LEAST_BUFFER_KIB + request_bytes / 1024));
        return;
    }
    put_all(to->translated, consumer_defaults);
    int64_t poll_interval = settings->max_poll_seconds * 1000;
    mr_translation_put(to, "group.id", settings->group.ptr);
    mr_translation_put(to, "max.poll.interval.ms", number(to, MAX(poll_interval, 10000)));
    mr_translation_put(to, "topic.metadata.refresh.interval.ms",
                       number(to, settings->metadata_max_age));
    mr_translation_put(to, "receive.message.max.bytes",
                       number(to, MAX(request_bytes, 100 << 20) + PROTOCOL_SLACK));
}

static void put_written(mr_translation *to, const mr_kafka_settings *settings, mr_kafka_use use)
{
    g_autofree char *block_key = g_strconcat("kafka.", mr_kafka_use_names[use], NULL);
    g_autofree char *file_key = g_strconcat(block_key, "PropertyFile", NULL);
    const mr_config *file = read_file(to->setup, file_key, settings->files[use]);
    walk(to, "", file, note);
    walk(to, "", settings->blocks[use], note);
    to->key = file_key;
    walk(to, "", file, translate);
    g_hash_table_remove(to->translated, "client.id");
    to->key = block_key;
    walk(to, "", settings->blocks[use], translate);
}

static void release_table(void *table)
{
    g_hash_table_unref(table);
}

void mr_kafka_settings_prepare(mr_kafka_settings *settings, mr_kafka_use use, mr_setup *setup)
{
    mr_error err;
    if (use == MR_KAFKA_ADMIN && !settings->files[use].ptr && !settings->blocks[use]) {
        settings->properties[use] = settings->properties[MR_KAFKA_PRODUCER];
        return;
    }
    if (mr_rdkafka_load(&err) != MR_OK) {
        mr_setup_error(setup, "kafka", "%s", err.message);
        return;
    }
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    mr_translation to = {setup, NULL, written, g_hash_table_new(g_str_hash, g_str_equal)};
    mr_setup_defer(setup, release_table, to.translated);
    put_generated(&to, settings, use);
    put_written(&to, settings, use);
    put_all(to.translated, use == MR_KAFKA_CONSUMER ? consumer_forced : producer_forced);
    settings->properties[use] = to.translated;
}
