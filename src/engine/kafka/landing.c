/* The end of a voyage: what the workers and indexers did goes into the runner's journal. */
#include "base/clock.h"
#include "base/log.h"
#include "clients/kafka/scan.h"
#include "engine/kafka/attempts.h"
#include "engine/kafka/backlog.h"
#include "engine/kafka/companion.h"
#include "engine/kafka/scribe.h"
#include "engine/kafka/voyage.h"

#define CLIENT_ID "millrace-runner"

enum {
    LOOK_MILLISECONDS = 50
};

typedef struct {
    mr_tracker *tracker;
    const mr_kafka_block *block;
    mr_kafka_client admin;
    mr_kafka_client consumer; /* It has the group's id, but never joins it. */
    const mr_voyage *voyage;
    GHashTable *attempts;
    GArray *first_attempts; /* For each of the runner's entries: 16 bits of one, or 0. */
    mr_arena *arena;
    uint64_t claims;
    bool has_holes; /* Something may have been written that has no claim. */
} landing;

static mr_status journal(landing *self, const mr_claim *claim, mr_error *err)
{
    return mr_journal_add(&self->tracker->journal, &self->tracker->ledger, claim, err);
}

/* Claims */

static bool is_another_attempt(landing *self, const mr_remote_claim *remote)
{
    if (remote->entry >= self->first_attempts->len)
        g_array_set_size(self->first_attempts, remote->entry + 1);
    uint16_t *first = &g_array_index(self->first_attempts, uint16_t, remote->entry);
    uint16_t attempt = MAX((uint16_t)remote->attempt, 1);
    *first = *first ? *first : attempt;
    return *first != attempt;
}

static mr_status take_claim(void *data, mr_remote_claim *remote, mr_error *err)
{
    landing *self = data;
    if (remote->pass != self->voyage->pass)
        return MR_OK;
    if (is_another_attempt(self, remote))
        remote->claim.flags |= MR_CLAIM_UNSURE | MR_CLAIM_REPEATED;
    self->claims++;
    return journal(self, &remote->claim, err);
}

static mr_status take_claims(void *self, const rd_kafka_message_t *message, mr_error *err)
{
    return mr_remote_claims_visit((mr_str){message->payload, message->len}, take_claim, self, err);
}

/* Events */

static bool is_of_the_run(landing *self, const rd_kafka_message_t *message)
{
    mr_wire_event event;
    mr_arena_reset(self->arena);
    return mr_wire_event_read(self->arena, (mr_str){message->payload, message->len}, &event) &&
           mr_str_equal(event.run_id, self->voyage->run_id);
}

/* The claim of a document that was done, which takes the place of its runner's unsettled one. */
static mr_status take_event(void *data, const rd_kafka_message_t *message, mr_error *err)
{
    landing *self = data;
    mr_stamp stamp = mr_stamp_read(mr_kafka_header(message, MR_STAMP_HEADER));
    self->has_holes |= !stamp.runner && is_of_the_run(self, message);
    if (stamp.sync.pass != self->voyage->pass || stamp.sync.differs ||
        stamp.type == MR_EVENT_CREATE)
        return MR_OK;
    void *document = mr_hash_as_pointer(stamp.sync.entry);
    const mr_attempt *attempt = mr_attempts_take(self->attempts, document, &stamp);
    if (!attempt || !mr_attempt_is_complete(attempt))
        return MR_OK;
    mr_tally tally = attempt->tally;
    g_hash_table_remove(self->attempts, document);
    self->tracker->stored_elsewhere += tally.of_type[MR_EVENT_FINISH];
    mr_claim done = mr_sync_stamp_claim(&stamp.sync);
    done.flags = MR_CLAIM_FIRST;
    return tally.of_type[MR_EVENT_FAIL] ? MR_OK : journal(self, &done, err);
}

/* Records on their way */

static mr_status wait_until_cleared(landing *self, mr_backlog *backlog, mr_error *err)
{
    mr_run *run = self->tracker->run;
    int64_t timeout = run->job->settings.runner.connector_timeout;
    int64_t deadline = timeout > 0 ? mr_after_milliseconds(timeout) : MR_NEVER;
    while (!mr_backlog_is_cleared(backlog)) {
        if (mr_now() > deadline)
            return mr_fail(err, MR_ERR_FATAL,
                           "an earlier run's records were not consumed within "
                           "runner.connectorTimeout");
        MR_TRY(mr_run_sleep(run, LOOK_MILLISECONDS, err));
    }
    return MR_OK;
}

static mr_status wait_for_records(landing *self, mr_error *err)
{
    const mr_voyage *voyage = self->voyage;
    mr_backlog backlog = {&self->admin,
                          &self->consumer,
                          {voyage->source, voyage->dest},
                          RD(topic_partition_list_copy)(voyage->starts),
                          .may_have_expired = true};
    mr_companions companions = {0};
    mr_status status = MR_OK;
    if (!mr_backlog_is_cleared(&backlog)) {
        mr_log(MR_LOG_INFO, "Sync",
               "Waiting until the group %s has consumed what an earlier run left in %s and %s.",
               self->block->client.group.ptr, voyage->source, voyage->dest);
        status = mr_companions_start(&companions, self->tracker->run, voyage->pipeline, err);
    }
    if (status == MR_OK)
        status = wait_until_cleared(self, &backlog, err);
    mr_companions_dismiss(&companions);
    mr_companions_free(&companions);
    mr_backlog_free(&backlog);
    return status;
}

/* The whole */

static mr_status read_topic(landing *self, const char *topic, mr_kafka_visitor *visit,
                            bool *has_expired, mr_error *err)
{
    mr_kafka_scan scan = {&self->admin,
                          &self->consumer,
                          topic,
                          self->voyage->starts,
                          visit,
                          self,
                          mr_run_stop_signal(self->tracker->run)};
    MR_TRY(mr_kafka_scan_topic(&scan, err));
    *has_expired |= scan.has_expired;
    return MR_OK;
}

static mr_status read_voyage(landing *self, bool is_recovery, mr_error *err)
{
    if (is_recovery) {
        MR_TRY(wait_for_records(self, err));
        MR_TRY(read_topic(self, self->voyage->events, take_event, &(bool){false}, err));
    }
    return read_topic(self, self->voyage->journal, take_claims, &self->has_holes, err);
}

/* With holes, no claim can be trusted to say what the index holds. A new salt sends all again. */
static mr_status forget_voyages(const landing *self, mr_error *err)
{
    mr_ledger *ledger = &self->tracker->ledger;
    mr_journal *journal = &self->tracker->journal;
    MR_TRY(mr_shelf_begin(ledger->shelf, err));
    MR_TRY(mr_journal_flush(journal, ledger, err));
    MR_TRY(mr_journal_settle(journal, ledger, journal->entries, err));
    ledger->salt += self->has_holes;
    MR_TRY(mr_ledger_save_header(ledger, err));
    MR_TRY(mr_shelf_remove(ledger->shelf, MR_BLOCK_VOYAGES, 0, err));
    return mr_shelf_commit(ledger->shelf, err);
}

static mr_status land_each(landing *self, const GArray *voyages, bool is_recovery, mr_error *err)
{
    MR_TRY(mr_kafka_client_open(&self->admin, CLIENT_ID, err));
    MR_TRY(mr_kafka_client_open(&self->consumer, CLIENT_ID, err));
    const mr_voyage *first = &g_array_index(voyages, mr_voyage, 0);
    for (self->voyage = first; self->voyage < first + voyages->len; self->voyage++)
        MR_TRY(read_voyage(self, is_recovery, err));
    self->has_holes |= self->claims < self->tracker->stored_elsewhere;
    MR_TRY(forget_voyages(self, err));
    for (guint i = 0; is_recovery && i < voyages->len; i++)
        mr_kafka_drop_events(&self->admin, self->block, first[i].pipeline, first[i].run_id);
    if (!self->has_holes)
        return MR_OK;
    if (!is_recovery)
        return mr_fail(err, MR_ERR_FATAL,
                       "the topic %s has lost some of the ids that were written, so nothing was "
                       "deleted; the next run sends everything again",
                       first->journal);
    mr_log(MR_LOG_WARN, "Sync",
           "Not all that an earlier run wrote is known, so all is sent again. Only --rebuild "
           "removes what it may have left behind.");
    return MR_OK;
}

static mr_status land(mr_tracker *tracker, const GArray *voyages, bool is_recovery, mr_error *err)
{
    const mr_kafka_block *block = tracker->run->job->kafka->block;
    landing self = {tracker,
                    block,
                    {&block->client, MR_KAFKA_ADMIN},
                    {&block->client, MR_KAFKA_CONSUMER},
                    .attempts = mr_attempts_new(),
                    .first_attempts = g_array_new(FALSE, TRUE, sizeof(uint16_t)),
                    .arena = mr_arena_new()};
    mr_status status = land_each(&self, voyages, is_recovery, err);
    mr_kafka_client_close(&self.consumer);
    mr_kafka_client_close(&self.admin);
    g_hash_table_unref(self.attempts);
    g_array_unref(self.first_attempts);
    mr_arena_free(self.arena);
    return status;
}

mr_status mr_voyages_land(mr_tracker *tracker, mr_error *err)
{
    g_autoptr(GArray) voyages = NULL;
    if (!tracker->run->job->kafka)
        return MR_OK;
    MR_TRY(mr_voyages_load(&tracker->ledger, &voyages, err));
    return voyages->len ? land(tracker, voyages, false, err) : MR_OK;
}

mr_status mr_voyages_recover(mr_tracker *tracker, mr_error *err)
{
    const mr_job *job = tracker->run->job;
    g_autoptr(GArray) voyages = NULL;
    MR_TRY(mr_voyages_load(&tracker->ledger, &voyages, err));
    if (!voyages->len)
        return MR_OK;
    if (job->settings.sync.only_plans) {
        mr_log(MR_LOG_WARN, "Sync",
               "A run across Kafka was cut short. What it left on its way is counted as not sent.");
        return MR_OK;
    }
    if (!job->kafka)
        return mr_fail(err, MR_ERR_FATAL,
                       "a run across Kafka was cut short, and its documents may still be on their "
                       "way; run once more with its --mode. If those topics are gone for good, "
                       "remove the ledger and add --rebuild");
    MR_TRY(land(tracker, voyages, true, err));
    return mr_tracker_recover(tracker, err);
}
