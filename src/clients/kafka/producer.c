#include "clients/kafka/producer.h"

#include "base/clock.h"
#include "base/thread.h"

enum {
    MOST_UNSTORED_BYTES = 6 << 20,
    RECORD_COST = 512, /* What the library keeps for each, beyond its key and value. */
    WAIT_MILLISECONDS = 50,
};

struct mr_producer {
    mr_kafka_client client; /* First, so that the library's opaque leads here. */
    mr_producer_owner owner;
    mr_thread thread;
    atomic_bool is_stopped;
    atomic_size_t unstored_bytes;
    pthread_mutex_t lock;
    pthread_cond_t shrank;
};

static size_t cost_of(size_t key_bytes, size_t value_bytes)
{
    return key_bytes + value_bytes + RECORD_COST;
}

static void conclude(mr_producer *self, const char *topic, rd_kafka_resp_err_t code, size_t cost,
                     mr_latch *latch)
{
    bool is_done = !code;
    if (MR_UNLIKELY(code)) {
        mr_error cause;
        mr_kafka_fail(&self->client, code, &cause, "cannot write to the topic %s", topic);
        bool is_missing = code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
                          code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
                          code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
        is_done = self->owner.refused(self->owner.data, topic, is_missing, &cause);
    }
    if (is_done)
        mr_latch_release(latch);
    self->unstored_bytes -= cost;
}

static void take_report(rd_kafka_t *handle, const rd_kafka_message_t *message, void *self)
{
    conclude(self, RD(topic_name)(message->rkt), message->err,
             cost_of(message->key_len, message->len), message->_private);
}

static void *take_reports(void *argument)
{
    mr_producer *self = argument;
    while (!self->is_stopped) {
        RD(poll)(self->client.handle, WAIT_MILLISECONDS);
        pthread_mutex_lock(&self->lock);
        pthread_cond_broadcast(&self->shrank);
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

static void configure(rd_kafka_conf_t *conf)
{
    RD(conf_set_dr_msg_cb)(conf, take_report);
}

mr_status mr_producer_open(const mr_kafka_settings *settings, const char *id,
                           mr_producer_owner owner, mr_producer **producer, mr_error *err)
{
    mr_producer *self = *producer = g_new(mr_producer, 1);
    *self = (mr_producer){.client = {settings, MR_KAFKA_PRODUCER, configure},
                          .owner = owner,
                          .is_stopped = true,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    mr_cond_init(&self->shrank);
    MR_TRY(mr_kafka_client_open(&self->client, id, err));
    self->is_stopped = false;
    return mr_thread_start(&self->thread, "producer", take_reports, self, err);
}

void mr_producer_stop(mr_producer *self)
{
    if (!self || atomic_exchange(&self->is_stopped, true))
        return;
    RD(yield)(self->client.handle);
    mr_thread_join(&self->thread);
}

void mr_producer_free(mr_producer *self)
{
    if (!self)
        return;
    mr_producer_stop(self);
    mr_kafka_client_close(&self->client);
    g_free(self);
}

static bool goes_on(const mr_producer *self)
{
    return !self->is_stopped && !mr_cancel_is_set(self->owner.cancel);
}

static void wait_for_at_most(mr_producer *self, size_t bytes)
{
    pthread_mutex_lock(&self->lock);
    while (self->unstored_bytes > bytes && goes_on(self))
        mr_cond_wait_until(&self->shrank, &self->lock, mr_after_milliseconds(WAIT_MILLISECONDS));
    pthread_mutex_unlock(&self->lock);
}

void mr_producer_drain(mr_producer *self)
{
    wait_for_at_most(self, 0);
}

static rd_kafka_resp_err_t enqueue(mr_producer *self, const mr_outgoing *record, mr_latch *latch)
{
    int32_t partition = RD_KAFKA_PARTITION_UA;
    if (record->placing_key.ptr)
        partition = RD(msg_partitioner_murmur2)(
            NULL, record->placing_key.ptr, record->placing_key.len, record->partitions, NULL, NULL);
    return RD(producev)(
        self->client.handle, RD_KAFKA_VTYPE_TOPIC, record->topic, RD_KAFKA_VTYPE_PARTITION,
        partition, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY,
        record->key.ptr, record->key.len, RD_KAFKA_VTYPE_VALUE, record->value.ptr,
        record->value.len, RD_KAFKA_VTYPE_OPAQUE, latch,
        record->header.ptr ? RD_KAFKA_VTYPE_HEADER : RD_KAFKA_VTYPE_END, record->header_name,
        record->header.ptr, (ssize_t)record->header.len, RD_KAFKA_VTYPE_END);
}

void mr_producer_send(mr_producer *self, const mr_outgoing *record, mr_latch *latch)
{
    latch->holds++;
    if (self->unstored_bytes > MOST_UNSTORED_BYTES)
        wait_for_at_most(self, MOST_UNSTORED_BYTES * 3 / 4);
    if (!goes_on(self))
        return;
    size_t cost = cost_of(record->key.len, record->value.len);
    self->unstored_bytes += cost;
    rd_kafka_resp_err_t code = enqueue(self, record, latch);
    /* The user's buffer.memory can be less than our own limit. */
    while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && goes_on(self)) {
        bool was_alone = self->unstored_bytes == cost;
        mr_cancel_sleep(self->owner.cancel, 1, &(mr_error){0});
        code = enqueue(self, record, latch);
        if (was_alone && self->unstored_bytes == cost)
            break;
    }
    if (code)
        conclude(self, record->topic, code, cost, latch);
}
