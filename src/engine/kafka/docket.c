#include "engine/kafka/docket.h"

#include <xxhash.h>

#include "base/clock.h"
#include "engine/kafka/attempts.h"
#include "engine/sync/tracker.h"

enum {
    MOST_OPEN = 1 << 19,
    WAIT_MILLISECONDS = 50,
};

typedef struct {
    void *id;                 /* Its hash, as a table's key. */
    mr_docket_ticket *ticket; /* NULL once it is done. */
    uint32_t record;
    uint32_t entry;    /* In the journal, if there is a ledger. */
    uint32_t namesake; /* How far back the last with its id is; 0 for none. */
} document;

struct mr_docket {
    mr_lane *lane;
    mr_arena *arena;
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    document *ring;
    uint64_t oldest;
    uint64_t next;
    GHashTable *attempts; /* Of documents with children. */
    GHashTable *children; /* An id, to its CREATE events less its others; never 0. */
    size_t open_children;
    GHashTable *by_id; /* To the newest document. NULL while all events have had stamps. */
};

static void *key_of(mr_str id)
{
    return GSIZE_TO_POINTER(XXH3_64bits(id.ptr, id.len)); // NOLINT(performance-no-int-to-ptr)
}

static document *document_at(const mr_docket *self, uint64_t sequence)
{
    return &self->ring[sequence % MOST_OPEN];
}

mr_docket *mr_docket_new(mr_lane *lane)
{
    mr_docket *self = g_new(mr_docket, 1);
    *self = (mr_docket){lane,
                        mr_arena_new(),
                        PTHREAD_MUTEX_INITIALIZER,
                        .ring = g_new(document, MOST_OPEN),
                        .attempts = mr_attempts_new(),
                        .children = g_hash_table_new(NULL, NULL)};
    mr_cond_init(&self->has_room);
    return self;
}

void mr_docket_free(mr_docket *self)
{
    if (self->by_id)
        g_hash_table_unref(self->by_id);
    g_hash_table_unref(self->children);
    g_hash_table_unref(self->attempts);
    mr_arena_free(self->arena);
    g_free(self->ring);
    g_free(self);
}

static void index_by_id(mr_docket *self, document *added)
{
    const document *earlier = g_hash_table_lookup(self->by_id, added->id);
    added->namesake = earlier ? (uint32_t)((added - earlier + MOST_OPEN) % MOST_OPEN) : 0;
    g_hash_table_insert(self->by_id, added->id, added);
}

uint64_t mr_docket_add(mr_docket *self, const mr_item *item)
{
    pthread_mutex_lock(&self->lock);
    while (self->next - self->oldest == MOST_OPEN && !mr_run_is_aborted(self->lane->run))
        mr_cond_wait_until(&self->has_room, &self->lock, mr_after_milliseconds(WAIT_MILLISECONDS));
    uint64_t sequence = self->next;
    item->receipts->ticket->latch.holds++;
    if (sequence - self->oldest < MOST_OPEN) {
        document *added = document_at(self, self->next++);
        *added = (document){key_of(item->id), (mr_docket_ticket *)item->receipts->ticket,
                            item->record, self->lane->tracker ? item->entry : 0};
        if (self->by_id)
            index_by_id(self, added);
    }
    pthread_mutex_unlock(&self->lock);
    return sequence;
}

/* Points the table at the newest namesake that is not done. */
static void unindex(mr_docket *self, document *done)
{
    if (g_hash_table_lookup(self->by_id, done->id) != done)
        return;
    void *id = done->id;
    uint64_t age = (uint64_t)(done - document_at(self, self->oldest) + MOST_OPEN) % MOST_OPEN;
    while (!done->ticket && done->namesake && done->namesake <= age) {
        age -= done->namesake;
        done = document_at(self, self->oldest + age);
    }
    if (done->ticket)
        g_hash_table_insert(self->by_id, id, done);
    else
        g_hash_table_remove(self->by_id, id);
}

static void add_to_counts(const mr_docket *self, const mr_tally *sum)
{
    mr_counts *counts = self->lane->counts;
    counts->succeeded += sum->of_type[MR_EVENT_FINISH];
    if (sum->of_type[MR_EVENT_CREATE] | sum->of_type[MR_EVENT_FAIL] | sum->of_type[MR_EVENT_DROP]) {
        counts->children += sum->of_type[MR_EVENT_CREATE];
        counts->failed += sum->of_type[MR_EVENT_FAIL];
        counts->dropped += sum->of_type[MR_EVENT_DROP];
    }
}

static void finish(mr_docket *self, document *done, const mr_tally *sum)
{
    mr_docket_ticket *ticket = g_steal_pointer(&done->ticket);
    add_to_counts(self, sum);
    if (sum->of_type[MR_EVENT_FAIL]) {
        mr_tracker *tracker = self->lane->tracker;
        if (tracker)
            mr_journal_refuse(&tracker->journal, &tracker->ledger, done->entry);
        if (!ticket->failed)
            ticket->failed = g_array_new(FALSE, FALSE, sizeof done->record);
        g_array_append_val(ticket->failed, done->record);
    }
    if (g_hash_table_size(self->attempts))
        g_hash_table_remove(self->attempts, done);
    if (self->by_id)
        unindex(self, done);
    while (self->oldest < self->next && !document_at(self, self->oldest)->ticket)
        self->oldest++;
    pthread_cond_signal(&self->has_room);
    mr_latch_release(&ticket->base.latch);
}

static intptr_t balance_of(const mr_docket *self, void *id)
{
    return (intptr_t)g_hash_table_lookup(self->children, id);
}

static void count_child(mr_docket *self, void *id, int change)
{
    intptr_t before = balance_of(self, id);
    intptr_t after = before + change;
    self->open_children += (size_t)((after > 0) - (before > 0));
    if (after)
        g_hash_table_insert(self->children, id, (void *)after); // NOLINT(performance-no-int-to-ptr)
    else
        g_hash_table_remove(self->children, id);
}

static void report(mr_docket *self, const mr_wire_event *event)
{
    if (event->type != MR_EVENT_FAIL)
        return;
    const char *cause = event->message.len ? mr_arena_copy(self->arena, event->message).ptr
                                           : "it failed on a worker";
    g_autofree char *topic = mr_fail_topic(self->lane->pipeline->name);
    if (!self->by_id)
        self->lane->result->fail_topic = g_intern_string(topic);
    mr_lane_report(self->lane, &(mr_failure){.phase = "pipeline", .id = event->id, .cause = cause},
                   self->arena);
    mr_arena_reset(self->arena);
}

static void take_result(mr_docket *self, document *doc, const mr_wire_event *event,
                        const mr_stamp *stamp)
{
    const mr_attempt *a = mr_attempts_take(self->attempts, doc, stamp);
    if (!a)
        return;
    report(self, event);
    if (mr_attempt_is_complete(a))
        finish(self, doc, &a->tally);
}

static void match_by_id_from_now(mr_docket *self)
{
    mr_log(MR_LOG_INFO, "Kafka",
           "A worker or indexer of this run is Lucille's. Its events are matched by id, and "
           "repeated ones are counted again.");
    self->by_id = g_hash_table_new(NULL, NULL);
    for (uint64_t sequence = self->oldest; sequence < self->next; sequence++) {
        document *doc = document_at(self, sequence);
        const mr_attempt *a = doc->ticket ? g_hash_table_lookup(self->attempts, doc) : NULL;
        mr_tally sum = a ? a->tally : (mr_tally){0};
        if (a && a->count) {
            finish(self, doc, &sum);
        } else if (doc->ticket) {
            add_to_counts(self, &sum);
            index_by_id(self, doc);
        }
    }
    g_hash_table_remove_all(self->attempts);
}

static void take_end(mr_docket *self, const mr_wire_event *event, const mr_stamp *stamp)
{
    bool is_child = stamp->runner && !stamp->count;
    void *id = is_child || !stamp->runner ? key_of(event->id) : NULL;
    document *doc = NULL;
    if (!stamp->runner) {
        doc = balance_of(self, id) > 0 ? NULL : g_hash_table_lookup(self->by_id, id);
        is_child = !doc;
    } else if (stamp->sequence >= self->oldest && stamp->sequence < self->next) {
        doc = document_at(self, stamp->sequence);
    }
    if (is_child)
        count_child(self, id, -1);

    mr_tally alone = {0};
    alone.of_type[event->type] = 1;
    alone.of_type[MR_EVENT_CREATE] = is_child;
    if (self->by_id && is_child) {
        report(self, event);
        add_to_counts(self, &alone);
    } else if (doc && doc->ticket && (self->by_id || stamp->count == 1)) {
        report(self, event);
        finish(self, doc, &alone);
    } else if (doc && doc->ticket) {
        take_result(self, doc, event, stamp);
    }
}

void mr_docket_take(mr_docket *self, const mr_wire_event *event, const mr_stamp *stamp)
{
    pthread_mutex_lock(&self->lock);
    if (!stamp->runner && !self->by_id)
        match_by_id_from_now(self);
    if (event->type == MR_EVENT_CREATE)
        count_child(self, key_of(event->id), 1);
    else
        take_end(self, event, stamp);
    pthread_mutex_unlock(&self->lock);
}

bool mr_docket_misses_children(mr_docket *self)
{
    pthread_mutex_lock(&self->lock);
    bool misses = self->by_id && self->open_children;
    pthread_mutex_unlock(&self->lock);
    return misses;
}
