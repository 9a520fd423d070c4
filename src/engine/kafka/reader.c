#include "engine/kafka/reader.h"

#include "base/clock.h"
#include "engine/kafka/guard.h"
#include "engine/lane/publisher.h"

#define MARK_PERIOD (20 * MR_MILLISECOND)

enum {
    POLL_MILLISECONDS = 20,
    MOST_UNMARKED = 2048,
    MOST_KEPT_BYTES = 1 << 20,
};

/* A packet carries a record as its struct, followed by the three texts. */
static mr_str seal(mr_buf *envelope, const mr_kafka_record *record)
{
    envelope->len = 0;
    mr_buf_append(envelope, (mr_str){(const char *)record, sizeof *record});
    mr_buf_append(envelope, record->key);
    mr_buf_append(envelope, record->header);
    mr_buf_append(envelope, record->value);
    return mr_buf_str(envelope);
}

static mr_kafka_record unseal(mr_str envelope)
{
    mr_kafka_record record;
    memcpy(&record, envelope.ptr, sizeof record);
    const char *next = envelope.ptr + sizeof record;
    mr_str *texts[] = {&record.key, &record.header, &record.value};
    for (size_t i = 0; i < MR_COUNT(texts); next += texts[i++]->len)
        texts[i]->ptr = texts[i]->ptr ? next : NULL;
    return record;
}

static mr_status decode(const void *state, void **local, const mr_record *envelope,
                        mr_publisher *publisher, mr_error *err)
{
    const mr_reader *self = state;
    mr_kafka_record record = unseal(envelope->bytes);
    mr_status status = self->take(self->data, &record, publisher, err);
    if (MR_LIKELY(status != MR_ERR_DOCUMENT))
        return status;
    mr_failure failure = {
        .phase = "source", .id = record.key, .cause = err->message, .record = record.value};
    return publisher->failure(publisher, &failure, err);
}

/* Failures then name their place as "topic[partition]:offset". */
static void name_source(mr_reader *self, const mr_partition *partition)
{
    static const mr_decoder decoder = {decode};
    g_autofree char *name = g_strdup_printf("%s[%d]", partition->topic, partition->number);
    mr_source_close(self->source);
    self->source = mr_source_open(self->publisher, name, &decoder, self);
    self->source_topic = partition->topic;
    self->source_partition = partition->number;
}

mr_status mr_reader_publish(mr_reader *self, mr_partition *partition, const mr_kafka_record *record,
                            mr_error *err)
{
    if (self->source_topic != partition->topic || self->source_partition != partition->number)
        name_source(self, partition);
    mr_record envelope = {seal(&self->envelope, record), .line = (uint64_t)record->offset};
    MR_TRY(mr_publish_record(self->publisher, self->source, &envelope, err));
    if (self->envelope.capacity > MOST_KEPT_BYTES)
        mr_buf_free(&self->envelope);
    partition->read = record->offset + 1;
    self->published++;
    return MR_OK;
}

void mr_reader_mark(mr_reader *self, bool flush)
{
    if (self->marked == self->published && !flush)
        return;
    mr_member_mark(&self->member, self->publisher, flush);
    mr_kafka_resume_fetching(&self->member.client);
    self->marked = self->published;
    self->marked_at = mr_now();
}

static void see_first_record(mr_member *member, mr_partition *partition, int64_t offset)
{
    pthread_mutex_lock(&member->lock);
    partition->settled = offset;
    pthread_mutex_unlock(&member->lock);
}

/* A transaction ends in a marker that no consumer is given, so the commit would stay short of it.
 */
static void pass_markers(mr_reader *self, mr_partition *partition, int64_t end)
{
    if (!partition->read || end <= partition->read)
        return;
    partition->read = end;
    mr_member_mark(&self->member, self->publisher, false);
}

static mr_status take_message(mr_reader *self, const rd_kafka_message_t *message, mr_error *err)
{
    mr_partition *partition = mr_member_find(&self->member, message);
    bool is_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err && !is_end)
        mr_member_report(&self->member, message);
    if (partition)
        partition->is_at_end = is_end;
    if (partition && is_end)
        pass_markers(self, partition, message->offset);
    if (message->err || !partition)
        return MR_OK;
    if (!partition->read)
        see_first_record(&self->member, partition, message->offset);
    mr_kafka_record record = {
        .topic = partition->topic,
        .partition = partition->number,
        .offset = message->offset,
        .assignment = self->member.assignment,
        .key = {message->key, message->key_len},
        .header = self->header_name ? mr_kafka_header(message, self->header_name) : MR_STR_NONE,
        .value = {message->payload, message->len}};
    return self->guard ? mr_guard_admit(self->guard, partition, &record, err)
                       : mr_reader_publish(self, partition, &record, err);
}

static bool is_finished(const mr_reader *self)
{
    if (self->most_records && self->published >= (uint64_t)self->most_records)
        return true;
    if (!self->ends_when_idle || self->marked != self->published)
        return false;
    for (size_t i = 0; i < self->member.count; i++) {
        if (!self->member.partitions[i].is_at_end)
            return false;
    }
    return mr_now() - self->marked_at >= self->idle_timeout * MR_MILLISECOND;
}

/* Ends when the member must give up its partitions, or with MR_ERR_STOPPED. */
static mr_status read_assignment(mr_reader *self, bool *has_finished, mr_error *err)
{
    mr_member *member = &self->member;
    self->marked_at = mr_now();
    while (member->is_open && !(*has_finished = is_finished(self))) {
        if (mr_run_is_stopping(member->run))
            return mr_stopped(err);
        bool has_unmarked = self->marked != self->published;
        rd_kafka_message_t *message =
            RD(consume_queue)(member->records, has_unmarked ? 0 : POLL_MILLISECONDS);
        if (message) {
            mr_status status = take_message(self, message, err);
            RD(message_destroy)(message);
            MR_TRY(status);
        }
        if (!message || self->published - self->marked >= MOST_UNMARKED ||
            (has_unmarked && mr_now() - self->marked_at >= MARK_PERIOD))
            mr_reader_mark(self, false);
    }
    return MR_OK;
}

mr_status mr_reader_read(mr_reader *self, mr_publisher *publisher, mr_error *err)
{
    mr_member *member = &self->member;
    mr_status status = MR_OK;
    self->publisher = publisher;
    for (bool has_finished = false; status == MR_OK && !has_finished;) {
        if (!mr_member_park(member)) {
            status = mr_stopped(err);
            break;
        }
        status = read_assignment(self, &has_finished, err);
        mr_reader_mark(self, true);
    }
    pthread_mutex_lock(&member->lock);
    member->reader_is_parked = true;
    pthread_mutex_unlock(&member->lock);
    mr_source_close(self->source);
    mr_buf_free(&self->envelope);
    return status;
}
