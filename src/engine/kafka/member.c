#include "engine/kafka/member.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"

#define NOTE_PREFIX "millrace/1 "
#define COMMIT_PERIOD (100 * MR_MILLISECOND)

enum {
    POLL_MILLISECONDS = 20,
    ASK_MILLISECONDS = 10000,
};

static void wait_a_little(mr_member *self)
{
    mr_cond_wait_until(&self->changed, &self->lock, mr_after_milliseconds(POLL_MILLISECONDS));
}

/* Committing */

static char *write_note(mr_note note)
{
    return g_strdup_printf(NOTE_PREFIX "%" PRId64 " %" PRId64 " %" PRId64, note.lease, note.suspect,
                           note.attempts);
}

static mr_note read_note(const rd_kafka_topic_partition_t *committed)
{
    g_autofree char *text = g_strndup(committed->metadata, committed->metadata_size);
    mr_note note = {0};
    if (text && g_str_has_prefix(text, NOTE_PREFIX)) {
        char *next = text + strlen(NOTE_PREFIX);
        note.lease = g_ascii_strtoll(next, &next, 10);
        note.suspect = g_ascii_strtoll(next, &next, 10);
        note.attempts = g_ascii_strtoll(next, &next, 10);
    }
    return note;
}

static mr_kafka_offsets *take_dirty(mr_member *self)
{
    mr_kafka_offsets *offsets = RD(topic_partition_list_new)(0);
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->count && self->last_lost != self->assignment; i++) {
        mr_partition *partition = &self->partitions[i];
        if (!partition->is_dirty || partition->settled < 0)
            continue;
        partition->is_dirty = false;
        rd_kafka_topic_partition_t *entry =
            RD(topic_partition_list_add)(offsets, partition->topic, partition->number);
        entry->offset = partition->settled;
        if (partition->note.lease > partition->settled) {
            entry->metadata = write_note(partition->note);
            entry->metadata_size = strlen(entry->metadata);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return offsets;
}

static bool is_hopeless(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__FATAL ||
           code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL ||
           code == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT ||
           code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
           code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION;
}

static bool commit(mr_member *self)
{
    pthread_mutex_lock(&self->commit_lock);
    mr_kafka_offsets *offsets = take_dirty(self);
    rd_kafka_resp_err_t code = offsets->cnt ? RD(commit)(self->client.handle, offsets, 0) : 0;
    for (int i = 0; i < offsets->cnt && !code; i++)
        code = offsets->elems[i].err;
    RD(topic_partition_list_destroy)(offsets);
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; code && i < self->count; i++)
        self->partitions[i].is_dirty = true;
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_unlock(&self->commit_lock);
    if (!code)
        return true;
    mr_error err;
    mr_kafka_fail(&self->client, code, &err, "cannot commit offsets");
    if (is_hopeless(code))
        mr_run_abort(self->run, "Kafka failed:", &err);
    else
        mr_log(self->is_open ? MR_LOG_DEBUG : MR_LOG_WARN, "Kafka", "%s.", err.message);
    return false;
}

bool mr_member_commit_now(mr_member *self)
{
    while (!commit(self)) {
        if (!self->is_open || mr_run_sleep(self->run, POLL_MILLISECONDS, &(mr_error){0}) != MR_OK)
            return false;
    }
    return self->last_lost != self->assignment;
}

/* An owner that leaves in good order has no suspects but those it inherited. */
static void commit_for_good(mr_member *self)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->count && !mr_run_is_aborted(self->run); i++) {
        mr_partition *partition = &self->partitions[i];
        partition->is_dirty |= partition->note.lease != partition->suspects_end;
        partition->note.lease = partition->suspects_end;
    }
    pthread_mutex_unlock(&self->lock);
    commit(self);
}

void mr_member_set_note(mr_member *self, mr_partition *partition, mr_note note)
{
    pthread_mutex_lock(&self->lock);
    partition->note = note;
    partition->is_dirty = true;
    pthread_mutex_unlock(&self->lock);
}

/* Marks */

typedef struct {
    mr_member *member;
    unsigned assignment;
    int64_t read[];
} mark;

static mr_status settle_mark(void *data, mr_settlement settlement, mr_error *err)
{
    g_autofree mark *reached = data;
    mr_member *self = reached->member;
    pthread_mutex_lock(&self->lock);
    bool counts = settlement != MR_SETTLED_ABANDONED && reached->assignment == self->assignment;
    for (size_t i = 0; counts && i < self->count; i++) {
        mr_partition *partition = &self->partitions[i];
        if (reached->read[i] && reached->read[i] != partition->settled) {
            partition->settled = reached->read[i];
            partition->is_dirty = true;
        }
    }
    self->open_marks--;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return MR_OK;
}

void mr_member_mark(mr_member *self, mr_publisher *publisher, bool flush)
{
    mark *reached = g_malloc(sizeof *reached + self->count * sizeof *reached->read);
    *reached = (mark){self, self->assignment};
    for (size_t i = 0; i < self->count; i++)
        reached->read[i] = self->partitions[i].read;
    pthread_mutex_lock(&self->lock);
    self->open_marks++;
    pthread_mutex_unlock(&self->lock);
    mr_publish_position(publisher, flush, settle_mark, reached);
}

bool mr_member_wait_until(mr_member *self, bool (*condition)(const void *), const void *data)
{
    pthread_mutex_lock(&self->lock);
    while (!condition(data) && !mr_run_is_aborted(self->run))
        wait_a_little(self);
    pthread_mutex_unlock(&self->lock);
    return !mr_run_is_aborted(self->run);
}

static bool has_no_marks(const void *member)
{
    return ((const mr_member *)member)->open_marks == 0;
}

bool mr_member_wait_for_marks(mr_member *self)
{
    return mr_member_wait_until(self, has_no_marks, self);
}

/* Rebalancing */

bool mr_member_park(mr_member *self)
{
    pthread_mutex_lock(&self->lock);
    self->reader_is_parked = true;
    pthread_cond_broadcast(&self->changed);
    while (!self->is_open && !mr_run_is_stopping(self->run))
        wait_a_little(self);
    bool goes_on = !mr_run_is_stopping(self->run);
    self->reader_is_parked = !goes_on;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

mr_partition *mr_member_find(const mr_member *self, const rd_kafka_message_t *message)
{
    const char *topic = message->rkt ? RD(topic_name)(message->rkt) : "";
    for (size_t i = 0; i < self->count; i++) {
        mr_partition *partition = &self->partitions[i];
        if (partition->number == message->partition && g_str_equal(partition->topic, topic))
            return partition;
    }
    return NULL;
}

static void read_notes(mr_member *self, const mr_kafka_offsets *assigned, mr_partition *partitions)
{
    mr_kafka_offsets *committed = RD(topic_partition_list_copy)(assigned);
    rd_kafka_resp_err_t code = RD(committed)(self->client.handle, committed, ASK_MILLISECONDS);
    if (code)
        mr_log(MR_LOG_WARN, "Kafka", "Cannot tell whether the last owner crashed: %s.",
               RD(err2str)(code));
    for (int i = 0; i < assigned->cnt && !code; i++) {
        mr_partition *partition = &partitions[i];
        partition->note = read_note(
            RD(topic_partition_list_find)(committed, partition->topic, partition->number));
        partition->suspects_end = partition->note.lease;
    }
    RD(topic_partition_list_destroy)(committed);
}

static void prepare_partition(mr_member *self, rd_kafka_topic_partition_t *entry)
{
    rd_kafka_topic_partition_t *first =
        RD(topic_partition_list_find)(self->first_offsets, "", entry->partition);
    if (first) {
        entry->offset = first->offset;
        first->offset = RD_KAFKA_OFFSET_INVALID;
    }
    rd_kafka_queue_t *queue =
        RD(queue_get_partition)(self->client.handle, entry->topic, entry->partition);
    RD(queue_forward)(queue, self->records);
    RD(queue_destroy)(queue);
}

static void take(mr_member *self, mr_kafka_offsets *assigned)
{
    mr_partition *partitions = g_new0(mr_partition, (size_t)assigned->cnt);
    for (int i = 0; i < assigned->cnt; i++) {
        rd_kafka_topic_partition_t *entry = &assigned->elems[i];
        partitions[i] =
            (mr_partition){g_intern_string(entry->topic), entry->partition, .settled = -1};
        prepare_partition(self, entry);
    }
    if (self->keeps_notes && assigned->cnt)
        read_notes(self, assigned, partitions);
    RD(assign)(self->client.handle, assigned);
    pthread_mutex_lock(&self->lock);
    g_free(self->partitions);
    self->partitions = partitions;
    self->count = (size_t)assigned->cnt;
    self->assignment++;
    self->is_open = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    mr_log(MR_LOG_INFO, "Kafka", "Assigned %d partition%s.", assigned->cnt,
           assigned->cnt == 1 ? "" : "s");
}

/* Were the next owner to start while ours are on their way, an old version could land last. */
static void give_up(mr_member *self)
{
    int64_t deadline = mr_now() + self->client.settings->max_poll_seconds * MR_SECOND;
    bool is_lost = RD(assignment_lost)(self->client.handle);
    if (is_lost)
        mr_log(MR_LOG_WARN, "Kafka",
               "The group lost touch with this process; what it had read will be read again.");
    pthread_mutex_lock(&self->lock);
    self->is_open = false;
    for (bool is_late = false;; is_late = mr_now() > deadline) {
        if (is_lost || is_late)
            self->last_lost = self->assignment;
        if (self->is_leaving || (self->reader_is_parked && (!self->open_marks || is_late)))
            break;
        wait_a_little(self);
    }
    pthread_mutex_unlock(&self->lock);
    commit_for_good(self);
    pthread_mutex_lock(&self->lock);
    self->count = 0;
    pthread_mutex_unlock(&self->lock);
    RD(assign)(self->client.handle, NULL);
}

static void rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event, mr_kafka_offsets *partitions,
                      void *member)
{
    mr_member *self = member;
    if (event != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS || self->is_open)
        give_up(self);
    if (event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS)
        take(self, partitions);
}

/* Joining and leaving */

void mr_member_report(mr_member *self, const rd_kafka_message_t *message)
{
    mr_error err;
    mr_fail(&err, MR_ERR_FATAL, "%s", RD(message_errstr)(message));
    if (is_hopeless(message->err))
        mr_run_abort(self->run, "Kafka failed:", &err);
    else /* The library has logged its own errors, which are the negative ones. */
        mr_log(message->err < 0 ? MR_LOG_DEBUG : MR_LOG_WARN, "Kafka", "%s", err.message);
}

static void *serve_group(void *argument)
{
    mr_member *self = argument;
    for (int64_t next_commit = 0; !self->is_leaving;) {
        rd_kafka_message_t *message = RD(consumer_poll)(self->client.handle, POLL_MILLISECONDS);
        if (message) {
            mr_member_report(self, message);
            RD(message_destroy)(message);
        }
        if (mr_now() >= next_commit) {
            commit(self);
            next_commit = mr_now() + COMMIT_PERIOD;
        }
    }
    return NULL;
}

static void configure(rd_kafka_conf_t *conf)
{
    RD(conf_set_rebalance_cb)(conf, rebalance);
}

mr_status mr_member_open(mr_member *self, const mr_kafka_settings *settings, const char *id,
                         mr_run *run, mr_error *err)
{
    self->client = (mr_kafka_client){settings, MR_KAFKA_CONSUMER, configure};
    self->run = run;
    self->reader_is_parked = true;
    pthread_mutex_init(&self->commit_lock, NULL);
    pthread_mutex_init(&self->lock, NULL);
    mr_cond_init(&self->changed);
    MR_TRY(mr_kafka_client_open(&self->client, id, err));
    RD(poll_set_consumer)(self->client.handle);
    self->records = RD(queue_new)(self->client.handle);
    self->first_offsets = RD(topic_partition_list_new)(0);
    return MR_OK;
}

void mr_member_start_at(mr_member *self, int32_t partition, int64_t offset)
{
    RD(topic_partition_list_add)(self->first_offsets, "", partition)->offset = offset;
}

mr_status mr_member_join(mr_member *self, const char *topic, mr_error *err)
{
    mr_kafka_offsets *topics = RD(topic_partition_list_new)(1);
    RD(topic_partition_list_add)(topics, topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = RD(subscribe)(self->client.handle, topics);
    RD(topic_partition_list_destroy)(topics);
    if (code)
        return mr_kafka_fail(&self->client, code, err, "cannot subscribe to %s", topic);
    return mr_thread_start(&self->thread, "group", serve_group, self, err);
}

mr_status mr_member_take_all(mr_member *self, const char *topic, int32_t count, mr_error *err)
{
    mr_kafka_offsets *all = RD(topic_partition_list_new)(count);
    for (int32_t i = 0; i < count; i++)
        RD(topic_partition_list_add)(all, topic, i);
    take(self, all);
    RD(topic_partition_list_destroy)(all);
    return mr_thread_start(&self->thread, "group", serve_group, self, err);
}

void mr_member_close(mr_member *self)
{
    self->is_leaving = true;
    mr_thread_join(&self->thread);
    if (self->client.handle) {
        self->is_open = false;
        commit_for_good(self);
        self->count = 0;
        RD(consumer_close)(self->client.handle);
        RD(queue_destroy)(self->records);
        RD(topic_partition_list_destroy)(self->first_offsets);
    }
    mr_kafka_client_close(&self->client);
    g_free(self->partitions);
}
