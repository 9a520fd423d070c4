#include "clients/kafka/scan.h"

#include "base/clock.h"

#define PATIENCE (60 * MR_SECOND)

enum {
    POLL_MILLISECONDS = 20,
    RECORDS_BETWEEN_WAKES = 256,
};

/* Adds the partitions that have something to read to `from`. */
static void find_stretches(mr_kafka_scan *scan, const mr_kafka_offsets *beginnings,
                           const mr_kafka_offsets *ends, mr_kafka_offsets *from)
{
    scan->has_expired |= !ends->cnt;
    for (int i = 0; i < ends->cnt; i++) {
        const rd_kafka_topic_partition_t *end = &ends->elems[i];
        int64_t beginning = mr_kafka_offset_of(beginnings, end);
        int64_t start = mr_kafka_offset_of(scan->starts, end);
        if (start < beginning || start > end->offset) {
            scan->has_expired = true;
            start = beginning;
        }
        if (start < end->offset)
            RD(topic_partition_list_add)(from, end->topic, end->partition)->offset = start;
    }
}

/* A partition's end becomes 0 once it is reached. */
static mr_status take_message(mr_kafka_scan *scan, const rd_kafka_message_t *message,
                              mr_kafka_offsets *ends, int *unfinished, mr_error *err)
{
    bool is_eof = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err > 0)
        return mr_kafka_fail(scan->consumer, message->err, err, "cannot read %s", scan->topic);
    rd_kafka_topic_partition_t *end =
        message->rkt && (is_eof || !message->err)
            ? RD(topic_partition_list_find)(ends, RD(topic_name)(message->rkt), message->partition)
            : NULL;
    if (!end || !end->offset)
        return MR_OK;
    if (message->offset + !is_eof >= end->offset) {
        end->offset = 0;
        --*unfinished;
    }
    return is_eof ? MR_OK : scan->visit(scan->data, message, err);
}

static mr_status read_stretches(mr_kafka_scan *scan, mr_kafka_offsets *from, mr_kafka_offsets *ends,
                                mr_error *err)
{
    rd_kafka_t *handle = scan->consumer->handle;
    RD(poll_set_consumer)(handle);
    RD(assign)(handle, from);
    int64_t heard_at = mr_now();
    for (int unfinished = from->cnt, polls = 0; unfinished;) {
        if (mr_cancel_is_set(scan->cancel))
            return mr_stopped(err);
        if (mr_now() - heard_at > PATIENCE)
            return mr_kafka_fail(scan->consumer, RD_KAFKA_RESP_ERR__TIMED_OUT, err,
                                 "cannot read %s", scan->topic);
        rd_kafka_message_t *message = RD(consumer_poll)(handle, POLL_MILLISECONDS);
        polls = (polls + 1) % RECORDS_BETWEEN_WAKES;
        if (!message || !polls)
            mr_kafka_resume_fetching(scan->consumer);
        if (!message)
            continue;
        heard_at = message->err ? heard_at : mr_now();
        mr_status status = take_message(scan, message, ends, &unfinished, err);
        RD(message_destroy)(message);
        MR_TRY(status);
    }
    return MR_OK;
}

mr_status mr_kafka_scan_topic(mr_kafka_scan *scan, mr_error *err)
{
    const char *topics[] = {scan->topic, NULL};
    g_autoptr(mr_kafka_offsets) beginnings = NULL;
    g_autoptr(mr_kafka_offsets) ends = NULL;
    MR_TRY(mr_kafka_find_offsets(scan->admin, topics, MR_KAFKA_BEGINNINGS, &beginnings, err));
    MR_TRY(mr_kafka_find_offsets(scan->admin, topics, MR_KAFKA_ENDS, &ends, err));
    g_autoptr(mr_kafka_offsets) from = RD(topic_partition_list_new)(0);
    find_stretches(scan, beginnings, ends, from);
    mr_status status = read_stretches(scan, from, ends, err);
    RD(assign)(scan->consumer->handle, NULL);
    return status;
}
