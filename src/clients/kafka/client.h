/* A librdkafka handle. The library is loaded on first use, and called through `mr_rdkafka`. */
#ifndef MR_CLIENTS_KAFKA_CLIENT_H
#define MR_CLIENTS_KAFKA_CLIENT_H

#include <glib.h>
#include <librdkafka/rdkafka.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/library.h"
#include "clients/kafka/settings.h"

// clang-format off
#define MR_RDKAFKA_FUNCTIONS(X) \
    X(rd_kafka_new) X(rd_kafka_destroy) X(rd_kafka_destroy_flags) X(rd_kafka_opaque) \
    X(rd_kafka_err2str) X(rd_kafka_fatal_error) X(rd_kafka_poll) X(rd_kafka_yield) \
    X(rd_kafka_conf_new) X(rd_kafka_conf_destroy) X(rd_kafka_conf_set) \
    X(rd_kafka_conf_set_opaque) X(rd_kafka_conf_set_log_cb) X(rd_kafka_conf_set_error_cb) \
    X(rd_kafka_conf_set_dr_msg_cb) X(rd_kafka_conf_set_rebalance_cb) \
    X(rd_kafka_producev) X(rd_kafka_msg_partitioner_murmur2) \
    X(rd_kafka_topic_new) X(rd_kafka_topic_destroy) X(rd_kafka_topic_name) \
    X(rd_kafka_metadata) X(rd_kafka_metadata_destroy) \
    X(rd_kafka_subscribe) X(rd_kafka_assign) X(rd_kafka_assignment_lost) \
    X(rd_kafka_consumer_poll) X(rd_kafka_consumer_close) X(rd_kafka_consume_queue) \
    X(rd_kafka_poll_set_consumer) X(rd_kafka_commit) X(rd_kafka_committed) \
    X(rd_kafka_offsets_for_times) X(rd_kafka_get_watermark_offsets) \
    X(rd_kafka_sasl_set_credentials) X(rd_kafka_error_destroy) \
    X(rd_kafka_message_destroy) X(rd_kafka_message_errstr) X(rd_kafka_message_headers) \
    X(rd_kafka_header_get_last) \
    X(rd_kafka_queue_new) X(rd_kafka_queue_destroy) X(rd_kafka_queue_forward) \
    X(rd_kafka_queue_get_partition) X(rd_kafka_queue_poll) \
    X(rd_kafka_topic_partition_list_new) X(rd_kafka_topic_partition_list_destroy) \
    X(rd_kafka_topic_partition_list_add) X(rd_kafka_topic_partition_list_copy) \
    X(rd_kafka_topic_partition_list_find) \
    X(rd_kafka_event_destroy) X(rd_kafka_event_error) X(rd_kafka_event_error_string) \
    X(rd_kafka_topic_result_error) X(rd_kafka_topic_result_error_string) \
    X(rd_kafka_AdminOptions_new) X(rd_kafka_AdminOptions_destroy) \
    X(rd_kafka_AdminOptions_set_request_timeout) X(rd_kafka_AdminOptions_set_broker) \
    X(rd_kafka_NewTopic_new) X(rd_kafka_NewTopic_destroy) X(rd_kafka_NewTopic_set_config) \
    X(rd_kafka_CreateTopics) X(rd_kafka_CreateTopics_result_topics) \
    X(rd_kafka_DeleteTopic_new) X(rd_kafka_DeleteTopic_destroy) \
    X(rd_kafka_DeleteTopics) X(rd_kafka_DeleteTopics_result_topics) \
    X(rd_kafka_ConfigResource_new) X(rd_kafka_ConfigResource_destroy) \
    X(rd_kafka_ConfigResource_configs) X(rd_kafka_ConfigEntry_name) X(rd_kafka_ConfigEntry_value) \
    X(rd_kafka_DescribeConfigs) X(rd_kafka_DescribeConfigs_result_resources)
// clang-format on

extern struct mr_rdkafka {
    MR_RDKAFKA_FUNCTIONS(MR_LIBRARY_MEMBER)
} mr_rdkafka;

/* RD(poll)(handle, 0) calls rd_kafka_poll. */
#define RD(name) mr_rdkafka.rd_kafka_##name

typedef rd_kafka_topic_partition_list_t mr_kafka_offsets;

void mr_kafka_offsets_free(mr_kafka_offsets *offsets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mr_kafka_offsets, mr_kafka_offsets_free)
/* The list's offset for the same topic and partition; 0 if it has none. */
int64_t mr_kafka_offset_of(const mr_kafka_offsets *offsets, const rd_kafka_topic_partition_t *like);

mr_status mr_rdkafka_load(mr_error *err);

typedef struct {
    /* Set these first. */
    const mr_kafka_settings *settings;
    mr_kafka_use use;
    void (*configure)(rd_kafka_conf_t *conf); /* Optional. Callbacks get the client as opaque. */

    rd_kafka_t *handle;
    int32_t broker; /* One that was alive when the client connected. */
    pthread_mutex_t lock;
    char problem[512]; /* The library's latest complaint. */
    int64_t next_warning;
    atomic_bool is_connected;
} mr_kafka_client;

/* Returns once a broker has answered. `id` is the client.id, unless the settings have one. */
mr_status mr_kafka_client_open(mr_kafka_client *client, const char *id, mr_error *err);
/* Does nothing if it is not open. */
void mr_kafka_client_close(mr_kafka_client *client);
/* Fails with MR_ERR_FATAL and "<text>: <the code's meaning>". */
mr_status mr_kafka_fail(mr_kafka_client *client, rd_kafka_resp_err_t code, mr_error *err,
                        const char *format, ...) MR_PRINTF(4, 5);

/* librdkafka 2.0 sleeps for up to a second once a consumer's queue has filled. This ends that. */
void mr_kafka_resume_fetching(mr_kafka_client *client);
/* Absent when the message has no such header. */
mr_str mr_kafka_header(const rd_kafka_message_t *message, const char *name);

#endif
