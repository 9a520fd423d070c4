#include "engine/kafka/guard.h"

#include <inttypes.h>

#include "base/clock.h"
#include "clients/counter.h"
#include "document/document.h"
#include "millrace/json.h"

/* A lease should last about this long: a longer one leaves more suspects, a shorter one costs more
   commits. */
#define LEASE_TIME (25 * MR_MILLISECOND)

enum {
    SHORTEST_LEASE = 16,
    LONGEST_LEASE = 4096,
};

struct mr_guard {
    mr_reader *reader;
    mr_member *member;
    const mr_settings *settings;
    bool has_cuts;
    mr_counters *counters; /* NULL: the count is in the partition's note. */
    int64_t lease_records;
    int64_t leased_at;
    bool has_stale_count; /* The broker still holds a count for a record that was acquitted. */
    uint64_t passed;      /* Under the member's lock. */
};

mr_guard *mr_guard_new(mr_reader *reader, const mr_settings *settings, bool has_cuts)
{
    mr_guard *self = g_new(mr_guard, 1);
    *self =
        (mr_guard){reader, &reader->member, settings, has_cuts, .lease_records = SHORTEST_LEASE};
    if (settings->zookeeper.ptr)
        self->counters = mr_zookeeper_counters_new(settings->zookeeper.ptr);
    else if (settings->redis_url.ptr)
        self->counters = mr_redis_counters_new(settings->redis_url.ptr);
    reader->member.keeps_notes = true;
    return self;
}

void mr_guard_free(mr_guard *self)
{
    if (self && self->counters)
        self->counters->free(self->counters);
    g_free(self);
}

void mr_guard_pass(mr_guard *self, uint32_t records)
{
    pthread_mutex_lock(&self->member->lock);
    self->passed += records;
    pthread_cond_broadcast(&self->member->changed);
    pthread_mutex_unlock(&self->member->lock);
}

static bool all_have_passed(const void *guard)
{
    const mr_guard *self = guard;
    return self->passed == self->reader->published;
}

static bool empty_the_stages(mr_guard *self)
{
    if (self->reader->marked != self->reader->published || self->has_cuts)
        mr_reader_mark(self->reader, self->has_cuts);
    return mr_member_wait_until(self->member, all_have_passed, self);
}

static bool commit_notes(mr_guard *self)
{
    if (!mr_member_commit_now(self->member))
        return false;
    self->has_stale_count = false;
    return true;
}

static bool extend_lease(mr_guard *self, mr_partition *partition, int64_t offset)
{
    int64_t elapsed = mr_now() - self->leased_at;
    int64_t records = elapsed < LEASE_TIME ? 2 * self->lease_records : self->lease_records / 2;
    self->lease_records = CLAMP(records, SHORTEST_LEASE, LONGEST_LEASE);
    self->leased_at = mr_now();
    mr_member_set_note(self->member, partition, (mr_note){offset + self->lease_records});
    return commit_notes(self);
}

/* Counting */

static bool is_zookeeper_path(const char *path, size_t length)
{
    if (!g_utf8_validate_len(path, length, NULL) || strstr(path, "//") || strstr(path, "/./") ||
        strstr(path, "/../"))
        return false;
    for (; *path; path = g_utf8_next_char(path)) {
        gunichar c = g_utf8_get_char(path);
        if (g_unichar_iscntrl(c) || (c >= 0xd800 && c <= 0xf8ff) || c >= 0xfff0)
            return false;
    }
    return true;
}

static void append_step(GString *path, mr_str text, bool is_escaped)
{
    text = text.ptr ? text : MR_STR("null");
    g_string_append(path, is_escaped ? "/%" : "/");
    for (size_t i = 0; i < text.len; i++) {
        if (is_escaped && !g_ascii_isalnum(text.ptr[i]))
            g_string_append_printf(path, "%%%02X", (unsigned char)text.ptr[i]);
        else
            g_string_append_c(path, text.ptr[i]);
    }
}

/* Lucille's, where ZooKeeper allows it. A plugin's codec is not asked: it may be what crashes. */
static char *counter_path(const mr_guard *self, const mr_kafka_record *record)
{
    mr_arena *arena = mr_arena_new();
    mr_json_scan scan = {.max_depth = (size_t)self->settings->limits.max_depth};
    mr_doc *doc;
    bool is_json = record->value.ptr &&
                   mr_json_parse_doc(arena, record->value, &scan, &doc, &(mr_error){0}) == MR_OK;
    mr_str steps[] = {self->member->client.settings->group, mr_str_from(record->topic),
                      is_json ? mr_doc_text(doc, MR_FIELD_RUN_ID) : MR_STR_NONE, record->key};
    GString *path = g_string_new(NULL);
    for (int is_escaped = 0; is_escaped < 2; is_escaped++) {
        g_string_assign(path, "/LucilleCounters");
        for (size_t i = 0; i < MR_COUNT(steps); i++)
            append_step(path, steps[i], is_escaped);
        g_string_append_printf(path, "___%d_%" PRId64, record->partition, record->offset);
        if (is_zookeeper_path(path->str, path->len))
            break;
    }
    mr_arena_free(arena);
    return g_string_free(path, FALSE);
}

static void do_without_server(mr_guard *self, const mr_error *cause)
{
    mr_log(MR_LOG_WARN, "Kafka", "%s. From now on, crashes are counted in Kafka.", cause->message);
    self->counters->free(self->counters);
    self->counters = NULL;
}

static int64_t most_attempts(const mr_guard *self)
{
    return MAX(self->settings->worker.max_retries, 1);
}

/* Which attempt this is to be, from 1; or 0 if that could not be stored. */
static int64_t count_attempt(mr_guard *self, mr_partition *partition, const char *path,
                             int64_t offset)
{
    int64_t attempt;
    mr_error err;
    if (self->counters && self->counters->raise(self->counters, path, &attempt, &err) == MR_OK)
        return attempt;
    if (self->counters)
        do_without_server(self, &err);
    mr_note before = partition->note;
    attempt = (before.suspect == offset ? before.attempts : 0) + 1;
    mr_member_set_note(self->member, partition, (mr_note){before.lease, offset, attempt});
    if (commit_notes(self))
        return attempt;
    mr_member_set_note(self->member, partition, before);
    return 0;
}

static void forget_attempts(mr_guard *self, mr_partition *partition, const char *path)
{
    mr_error err;
    if (self->counters && self->counters->forget(self->counters, path, &err) != MR_OK)
        do_without_server(self, &err);
    if (partition->note.attempts) {
        mr_member_set_note(self->member, partition, (mr_note){partition->note.lease});
        self->has_stale_count = true;
    }
}

static mr_status try_alone(mr_guard *self, mr_partition *partition, mr_kafka_record *record,
                           mr_error *err)
{
    if (!empty_the_stages(self))
        return mr_stopped(err);
    g_autofree char *path = self->counters ? counter_path(self, record) : NULL;
    int64_t attempt = count_attempt(self, partition, path, record->offset);
    if (!attempt)
        return MR_OK;
    record->crashes = attempt > most_attempts(self) ? attempt - 1 : 0;
    mr_status status = mr_reader_publish(self->reader, partition, record, err);
    if (!empty_the_stages(self))
        return mr_stopped(err);
    if (record->crashes) {
        /* Its count must stand until nobody can read it again. */
        mr_reader_mark(self->reader, true);
        if (status != MR_OK || !mr_member_wait_for_marks(self->member) || !commit_notes(self))
            return status;
    }
    forget_attempts(self, partition, path);
    return status;
}

/* A lease can reach past what had been written when its holder died. */
static void meet_suspects(const mr_guard *self, mr_partition *partition, int64_t offset)
{
    int64_t start = 0;
    int64_t end = 0;
    RD(get_watermark_offsets)
    (self->member->client.handle, partition->topic, partition->number, &start, &end);
    if (end > offset)
        partition->suspects_end = MIN(partition->suspects_end, end);
    mr_log(MR_LOG_INFO, "Kafka",
           "The last reader of %s[%d] died. Trying offsets %" PRId64 " to %" PRId64
           " one at a time.",
           partition->topic, partition->number, offset, partition->suspects_end - 1);
}

mr_status mr_guard_admit(mr_guard *self, mr_partition *partition, mr_kafka_record *record,
                         mr_error *err)
{
    int64_t offset = record->offset;
    if (MR_UNLIKELY(offset < partition->suspects_end)) {
        if (!partition->read)
            meet_suspects(self, partition, offset);
        /* Those before the last owner's suspect have been tried alone already. */
        if (!partition->note.attempts || offset >= partition->note.suspect)
            return try_alone(self, partition, record, err);
    }
    if (offset >= partition->note.lease ? !extend_lease(self, partition, offset)
                                        : self->has_stale_count && !commit_notes(self))
        return MR_OK;
    return mr_reader_publish(self->reader, partition, record, err);
}
