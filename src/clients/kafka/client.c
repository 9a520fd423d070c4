#include "clients/kafka/client.h"

#include <stdarg.h>
#include <syslog.h>

#include "base/clock.h"

#define WARNING_PERIOD (5 * MR_SECOND)

struct mr_rdkafka mr_rdkafka;

mr_status mr_rdkafka_load(mr_error *err)
{
    static mr_library library = {"librdkafka.so.1",
                                 "Kafka needs librdkafka 2 (the package librdkafka1)",
                                 MR_RDKAFKA_FUNCTIONS(MR_LIBRARY_NAME), &mr_rdkafka};
    return mr_library_load(&library, err);
}

/* Until the client has connected, a complaint is only kept, for the error that follows. */
static void take_log_line(const rd_kafka_t *handle, int level, const char *facility,
                          const char *line)
{
    mr_kafka_client *client = RD(opaque)(handle);
    if (level > LOG_WARNING || g_str_equal(facility, "GETPID")) { /* That one is retried. */
        mr_log(MR_LOG_DEBUG, "Kafka", "%s", line);
        return;
    }
    const char *thread_end = g_str_has_prefix(line, "[thrd:") ? strstr(line, "]: ") : NULL;
    line = thread_end ? thread_end + strlen("]: ") : line;
    pthread_mutex_lock(&client->lock);
    g_strlcpy(client->problem, line, sizeof client->problem);
    bool is_due = client->is_connected && mr_now() >= client->next_warning;
    if (is_due)
        client->next_warning = mr_now() + WARNING_PERIOD;
    pthread_mutex_unlock(&client->lock);
    mr_log(is_due ? MR_LOG_WARN : MR_LOG_DEBUG, "Kafka", "%s", line);
}

/* The library logs these too, and recovers from them by itself. */
static void ignore_error(rd_kafka_t *handle, int code, const char *reason, void *opaque)
{
}

static mr_status create(mr_kafka_client *client, const char *id, mr_error *err)
{
    char problem[512];
    rd_kafka_conf_t *conf = RD(conf_new)();
    RD(conf_set)(conf, "client.id", id, NULL, 0);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, client->settings->properties[client->use]);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);)
        RD(conf_set)(conf, name, value, NULL, 0); /* Validation has tried each. */
    RD(conf_set_opaque)(conf, client);
    RD(conf_set_log_cb)(conf, take_log_line);
    if (client->use == MR_KAFKA_PRODUCER)
        RD(conf_set_error_cb)(conf, ignore_error);
    if (client->configure)
        client->configure(conf);
    rd_kafka_type_t type = client->use == MR_KAFKA_CONSUMER ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER;
    if ((client->handle = RD(new)(type, conf, problem, sizeof problem)))
        return MR_OK;
    RD(conf_destroy)(conf);
    return mr_fail(err, MR_ERR_FATAL, "cannot make a Kafka %s client: %s",
                   mr_kafka_use_names[client->use], problem);
}

static const char *property(const mr_kafka_client *client, const char *name)
{
    const char *value = g_hash_table_lookup(client->settings->properties[client->use], name);
    return value ? value : "";
}

mr_status mr_kafka_client_open(mr_kafka_client *client, const char *id, mr_error *err)
{
    pthread_mutex_init(&client->lock, NULL);
    MR_TRY(mr_rdkafka_load(err));
    MR_TRY(create(client, id, err));
    const struct rd_kafka_metadata *metadata;
    rd_kafka_resp_err_t code =
        RD(metadata)(client->handle, 0, NULL, &metadata, (int)client->settings->connect_timeout);
    if (code) {
        mr_kafka_fail(client, code, err, "no Kafka broker answers at %s",
                      property(client, "bootstrap.servers"));
        mr_kafka_client_close(client);
        return err->status;
    }
    client->broker = metadata->broker_cnt ? metadata->brokers->id : metadata->orig_broker_id;
    RD(metadata_destroy)(metadata);
    client->is_connected = true;
    return MR_OK;
}

void mr_kafka_client_close(mr_kafka_client *client)
{
    client->is_connected = false;
    if (client->handle)
        RD(destroy)(g_steal_pointer(&client->handle));
}

mr_status mr_kafka_fail(mr_kafka_client *client, rd_kafka_resp_err_t code, mr_error *err,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool is_vague = code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                    code == RD_KAFKA_RESP_ERR__FATAL;
    pthread_mutex_lock(&client->lock);
    mr_fail(err, MR_ERR_FATAL, "%s: %s", text,
            is_vague && *client->problem ? client->problem : RD(err2str)(code));
    pthread_mutex_unlock(&client->lock);
    return MR_ERR_FATAL;
}

/* Setting the credentials, here to what they were, is the one call that wakes every broker's
   thread and sends nothing. */
void mr_kafka_resume_fetching(mr_kafka_client *client)
{
    rd_kafka_error_t *error = RD(sasl_set_credentials)(
        client->handle, property(client, "sasl.username"), property(client, "sasl.password"));
    if (error)
        RD(error_destroy)(error);
}

mr_str mr_kafka_header(const rd_kafka_message_t *message, const char *name)
{
    rd_kafka_headers_t *headers;
    const void *value;
    size_t size;
    if (RD(message_headers)(message, &headers) || RD(header_get_last)(headers, name, &value, &size))
        return MR_STR_NONE;
    return (mr_str){value, size};
}

void mr_kafka_offsets_free(mr_kafka_offsets *offsets)
{
    RD(topic_partition_list_destroy)(offsets);
}

int64_t mr_kafka_offset_of(const mr_kafka_offsets *offsets, const rd_kafka_topic_partition_t *like)
{
    const rd_kafka_topic_partition_t *found =
        RD(topic_partition_list_find)(offsets, like->topic, like->partition);
    return found ? found->offset : 0;
}
