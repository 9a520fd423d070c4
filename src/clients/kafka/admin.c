#include "clients/kafka/admin.h"

#include "base/clock.h"

enum {
    LONGEST_NAME = 249,
    CHANGE_MILLISECONDS = 60000, /* A broker that has just started can take long. */
    ASK_MILLISECONDS = 10000,
    LOOK_AGAIN_MILLISECONDS = 20,
    /* A broker hangs up on a request over its socket.request.max.bytes, 100 MiB by default, and the
       producer would send that again until it timed out. */
    LARGEST_RECORD = 100 * 1000 * 1000,
    RECORD_OVERHEAD = 256,
};

bool mr_kafka_is_topic_name(mr_str name)
{
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (!g_ascii_isalnum(c) && c != '.' && c != '_' && c != '-')
            return false;
    }
    return name.len && name.len <= LONGEST_NAME;
}

mr_status mr_kafka_find_topic(mr_kafka_client *client, mr_kafka_topic *topic, mr_error *err)
{
    const struct rd_kafka_metadata *metadata = NULL;
    rd_kafka_topic_t *handle = RD(topic_new)(client->handle, topic->name, NULL);
    rd_kafka_resp_err_t code =
        handle ? RD(metadata)(client->handle, 0, handle, &metadata, ASK_MILLISECONDS)
               : RD_KAFKA_RESP_ERR__INVALID_ARG;
    topic->partitions = 0;
    if (!code && metadata->topic_cnt) {
        code = metadata->topics->err;
        topic->partitions = metadata->topics->partition_cnt;
    }
    if (metadata)
        RD(metadata_destroy)(metadata);
    if (handle)
        RD(topic_destroy)(handle);
    if (code && code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART &&
        code != RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE)
        return mr_kafka_fail(client, code, err, "cannot look up the topic %s", topic->name);
    return MR_OK;
}

typedef struct {
    rd_kafka_queue_t *queue;
    rd_kafka_AdminOptions_t *options;
} call;

static call begin_call(const mr_kafka_client *client, int milliseconds)
{
    call self = {RD(queue_new)(client->handle),
                 RD(AdminOptions_new)(client->handle, RD_KAFKA_ADMIN_OP_ANY)};
    RD(AdminOptions_set_request_timeout)(self.options, milliseconds, NULL, 0);
    return self;
}

static rd_kafka_event_t *end_call(call self)
{
    rd_kafka_event_t *reply = RD(queue_poll)(self.queue, -1);
    RD(AdminOptions_destroy)(self.options);
    RD(queue_destroy)(self.queue);
    return reply;
}

/* Destroys the reply to a change of one topic. `harmless` is the code for "that was so already". */
static mr_status check_change(rd_kafka_event_t *reply,
                              const rd_kafka_topic_result_t **(*results)(const rd_kafka_event_t *,
                                                                         size_t *),
                              rd_kafka_resp_err_t harmless, mr_error *err)
{
    size_t count;
    const rd_kafka_topic_result_t *result = RD(event_error)(reply) ? NULL : *results(reply, &count);
    rd_kafka_resp_err_t code = result ? RD(topic_result_error)(result) : RD(event_error)(reply);
    const char *reason =
        result ? RD(topic_result_error_string)(result) : RD(event_error_string)(reply);
    mr_status status = code && code != harmless
                           ? mr_fail(err, MR_ERR_FATAL, "%s", reason ? reason : RD(err2str)(code))
                           : MR_OK;
    RD(event_destroy)(reply);
    return status;
}

static int64_t request_bytes(const mr_kafka_client *client)
{
    GHashTable *properties = client->settings->properties[MR_KAFKA_PRODUCER];
    return g_ascii_strtoll(g_hash_table_lookup(properties, "message.max.bytes"), NULL, 10);
}

static mr_status create(mr_kafka_client *client, const char *name, int partitions, int replicas,
                        mr_error *err)
{
    g_autofree char *limit = g_strdup_printf("%" G_GINT64_FORMAT, request_bytes(client));
    rd_kafka_NewTopic_t *topic = RD(NewTopic_new)(name, partitions, replicas, NULL, 0);
    RD(NewTopic_set_config)(topic, "max.message.bytes", limit);
    call self = begin_call(client, CHANGE_MILLISECONDS);
    RD(CreateTopics)(client->handle, &topic, 1, self.options, self.queue);
    RD(NewTopic_destroy)(topic);
    if (check_change(end_call(self), RD(CreateTopics_result_topics),
                     RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS, err) != MR_OK)
        return mr_error_prefix(err, "cannot create the topic %s", name);
    return MR_OK;
}

mr_status mr_kafka_ensure_topic(mr_kafka_client *client, mr_kafka_topic *topic, int partitions,
                                int replicas, mr_error *err)
{
    MR_TRY(mr_kafka_find_topic(client, topic, err));
    if (topic->partitions)
        return MR_OK;
    MR_TRY(create(client, topic->name, partitions, replicas, err));
    for (int64_t deadline = mr_after_milliseconds(CHANGE_MILLISECONDS); mr_now() < deadline;) {
        MR_TRY(mr_kafka_find_topic(client, topic, err));
        if (topic->partitions)
            return MR_OK;
        mr_cancel_sleep(NULL, LOOK_AGAIN_MILLISECONDS, err);
    }
    return mr_fail(err, MR_ERR_FATAL, "the topic %s was created but has not appeared", topic->name);
}

void mr_kafka_measure_topic(mr_kafka_client *client, mr_kafka_topic *topic)
{
    int64_t limit = MIN(request_bytes(client), LARGEST_RECORD);
    rd_kafka_ConfigResource_t *resource =
        RD(ConfigResource_new)(RD_KAFKA_RESOURCE_TOPIC, topic->name);
    call self = begin_call(client, ASK_MILLISECONDS);
    RD(AdminOptions_set_broker)(self.options, client->broker, NULL, 0);
    RD(DescribeConfigs)(client->handle, &resource, 1, self.options, self.queue);
    RD(ConfigResource_destroy)(resource);
    rd_kafka_event_t *reply = end_call(self);
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries =
        RD(event_error)(reply) ? NULL
                               : RD(ConfigResource_configs)(
                                     *RD(DescribeConfigs_result_resources)(reply, &count), &count);
    for (size_t i = 0; entries && i < count; i++) {
        const char *value = RD(ConfigEntry_value)(entries[i]);
        if (value && g_str_equal(RD(ConfigEntry_name)(entries[i]), "max.message.bytes"))
            limit = MIN(limit, g_ascii_strtoll(value, NULL, 10));
    }
    RD(event_destroy)(reply);
    topic->record_bytes = (size_t)MAX(limit - RECORD_OVERHEAD, 0);
}

mr_status mr_kafka_delete_topic(mr_kafka_client *client, const char *name, mr_error *err)
{
    rd_kafka_DeleteTopic_t *topic = RD(DeleteTopic_new)(name);
    call self = begin_call(client, ASK_MILLISECONDS);
    RD(DeleteTopics)(client->handle, &topic, 1, self.options, self.queue);
    RD(DeleteTopic_destroy)(topic);
    if (check_change(end_call(self), RD(DeleteTopics_result_topics),
                     RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, err) != MR_OK)
        return mr_error_prefix(err, "cannot delete the topic %s", name);
    return MR_OK;
}

static rd_kafka_resp_err_t ask_for_offsets(const mr_kafka_client *client, mr_kafka_edge edge,
                                           mr_kafka_offsets *list)
{
    for (int i = 0; i < list->cnt; i++)
        list->elems[i].offset = edge;
    rd_kafka_resp_err_t code =
        list->cnt ? RD(offsets_for_times)(client->handle, list, ASK_MILLISECONDS) : 0;
    for (int i = 0; i < list->cnt && !code; i++)
        code =
            list->elems[i].offset < 0 ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : list->elems[i].err;
    return code;
}

mr_status mr_kafka_find_offsets(mr_kafka_client *client, const char *const *topics,
                                mr_kafka_edge edge, mr_kafka_offsets **found, mr_error *err)
{
    g_autoptr(mr_kafka_offsets) list = RD(topic_partition_list_new)(0);
    for (const char *const *name = topics; *name; name++) {
        mr_kafka_topic topic = {*name};
        MR_TRY(mr_kafka_find_topic(client, &topic, err));
        for (int32_t i = 0; i < topic.partitions; i++)
            RD(topic_partition_list_add)(list, *name, i);
    }
    /* The partitions of a new topic take a moment to get their leaders. */
    int64_t deadline = mr_after_milliseconds(ASK_MILLISECONDS);
    rd_kafka_resp_err_t code;
    while ((code = ask_for_offsets(client, edge, list)) && mr_now() < deadline)
        mr_cancel_sleep(NULL, LOOK_AGAIN_MILLISECONDS, err);
    if (code) {
        g_autofree char *names = g_strjoinv(", ", (char **)topics);
        return mr_kafka_fail(client, code, err, "cannot find the offsets of %s", names);
    }
    *found = g_steal_pointer(&list);
    return MR_OK;
}
