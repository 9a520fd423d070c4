/*
 * The cut at a batch stage. One thread collects documents into batches and submits them; another
 * sends the completed batches on, in the order they were submitted.
 */
#include "base/clock.h"
#include "document/document.h"
#include "engine/lane/crew.h"

/* How long a part-filled batch waits for more, when it could be submitted. */
#define LINGER (20 * MR_MILLISECOND)

enum {
    MOST_BATCH_BYTES = 4 << 20,
    MOST_HELD_BYTES = 8 << 20, /* Of completed batches that wait for a slower one. */
};

typedef struct batcher batcher;

typedef struct {
    size_t item;
    const mr_doc *input; /* As it arrived, for a dead letter. */
} member;

/* The packet also holds what only passes through: bypassed documents, failures and end marks. */
struct mr_batch {
    batcher *owner;
    mr_packet *packet;
    GArray *members;
    int64_t started_at;
    bool is_complete;
    size_t weight;
};

struct batcher {
    mr_lane *lane;
    mr_messenger *messenger;
    const mr_stage_plan *plan;
    mr_crew *crew;
    mr_stage_stats *stats;
    size_t position; /* In the pipeline. */
    mr_batch *filling;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue submitted; /* Not yet sent on. */
    size_t running;
    size_t held_bytes;
    bool has_ended;
};

size_t mr_batch_count(const mr_batch *batch)
{
    return batch->members->len;
}

static member *member_at(const mr_batch *batch, size_t index)
{
    return &g_array_index(batch->members, member, index);
}

static mr_item *item_at(const mr_batch *batch, size_t index)
{
    return &batch->packet->items[member_at(batch, index)->item];
}

mr_doc *mr_batch_doc(const mr_batch *batch, size_t index)
{
    return item_at(batch, index)->doc;
}

void mr_batch_fail(mr_batch *batch, size_t index, const mr_error *cause)
{
    batcher *b = batch->owner;
    mr_item *item = item_at(batch, index);
    if (item->kind == MR_ITEM_FAILURE)
        return;
    mr_str stage = b->plan->name;
    mr_failure failure = {.phase = "pipeline",
                          .stage = stage,
                          .resume_at = b->position ? stage : MR_STR_NONE,
                          .id = item->doc->id,
                          .cause = cause->message,
                          .doc = member_at(batch, index)->input};
    item->kind = MR_ITEM_FAILURE;
    item->bytes = mr_lane_report(b->lane, &failure, batch->packet->arena);
    b->stats->errors++;
}

void mr_batch_complete(mr_batch *batch, const mr_error *fatal)
{
    batcher *b = batch->owner;
    if (fatal) {
        mr_error err = *fatal;
        mr_error_prefix(&err, "stage '%s'", b->plan->name.ptr);
        mr_run_abort(b->lane->run, "Worker failed:", &err);
    }
    b->stats->documents += mr_batch_count(batch);
    b->stats->nanoseconds += mr_now() - batch->started_at;
    pthread_mutex_lock(&b->lock);
    batch->is_complete = true;
    b->running--;
    b->held_bytes += mr_packet_size(batch->packet);
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
}

static bool has_free_slot(const batcher *b)
{
    return b->running < mr_crew_capacity(b->crew) && b->held_bytes < MOST_HELD_BYTES;
}

static bool can_submit_now(batcher *b)
{
    pthread_mutex_lock(&b->lock);
    bool is_free = has_free_slot(b);
    pthread_mutex_unlock(&b->lock);
    return is_free;
}

static void submit(batcher *b)
{
    mr_batch *batch = g_steal_pointer(&b->filling);
    if (!batch)
        return;
    pthread_mutex_lock(&b->lock);
    while (!has_free_slot(b))
        pthread_cond_wait(&b->changed, &b->lock);
    b->running++;
    g_queue_push_tail(&b->submitted, batch);
    pthread_mutex_unlock(&b->lock);

    batch->started_at = mr_now();
    if (mr_batch_count(batch) && !mr_run_is_aborted(b->lane->run))
        mr_crew_submit(b->crew, batch);
    else
        mr_batch_complete(batch, NULL);
}

static void add_member(batcher *b, mr_doc *doc)
{
    const mr_stage_plan *plan = b->plan;
    if (mr_doc_is_skipped(doc) || mr_doc_is_dropped(doc) || doc->first_stage > b->position)
        return;
    if (!mr_conditions_hold(&plan->conditions, doc)) {
        mr_run_observe(b->lane->run, (mr_step){MR_STEP_BYPASSED, plan, .doc = doc});
        return;
    }
    member added = {b->filling->packet->count - 1, mr_doc_snapshot(doc)};
    g_array_append_val(b->filling->members, added);
    b->filling->weight +=
        MAX(plan->batch_counts_children ? mr_value_count(mr_doc_children(doc)) : 0, 1);
}

static void add_item(batcher *b, const mr_item *item)
{
    if (!b->filling) {
        b->filling = g_new(mr_batch, 1);
        *b->filling =
            (mr_batch){b, mr_packet_new(), g_array_new(FALSE, FALSE, sizeof(member)), mr_now()};
    }
    mr_item *copy = mr_packet_add_copy(b->filling->packet, item);
    if (item->kind == MR_ITEM_DOCUMENT)
        add_member(b, copy->doc);
    if (b->filling->weight >= mr_crew_batch_size(b->crew) ||
        mr_packet_size(b->filling->packet) >= MOST_BATCH_BYTES ||
        (item->kind == MR_ITEM_END && item->receipts->flush))
        submit(b);
}

static void *collect(void *argument)
{
    batcher *b = argument;
    for (mr_take taken = MR_TAKE_GOT; taken == MR_TAKE_GOT || taken == MR_TAKE_TIMED_OUT;) {
        mr_packet *part = NULL;
        taken = b->messenger->take_part(
            b->messenger, b->filling ? b->filling->started_at + LINGER : MR_NEVER, &part);
        for (size_t i = 0; part && i < part->count; i++)
            add_item(b, &part->items[i]);
        mr_packet_free(part);
        if (taken == MR_TAKE_TIMED_OUT && can_submit_now(b))
            submit(b);
        else if (taken == MR_TAKE_TIMED_OUT)
            b->filling->started_at = mr_now();
    }
    submit(b);
    mr_crew_dismiss(b->crew);
    pthread_mutex_lock(&b->lock);
    b->has_ended = true;
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
    return NULL;
}

/* NULL after the last. */
static mr_batch *take_completed(batcher *b)
{
    pthread_mutex_lock(&b->lock);
    mr_batch *batch;
    while ((batch = g_queue_peek_head(&b->submitted)) ? !batch->is_complete : !b->has_ended)
        pthread_cond_wait(&b->changed, &b->lock);
    g_queue_pop_head(&b->submitted);
    if (batch)
        b->held_bytes -= mr_packet_size(batch->packet);
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
    return batch;
}

static void observe(const batcher *b, const mr_batch *batch)
{
    const mr_run *run = b->lane->run;
    for (size_t i = 0; i < mr_batch_count(batch); i++) {
        if (item_at(batch, i)->kind == MR_ITEM_FAILURE ||
            !(mr_run_is_preview(run) || mr_run_traces(run, mr_batch_doc(batch, i)->id)))
            continue;
        mr_doc *before = mr_doc_copy(batch->packet->arena, member_at(batch, i)->input);
        mr_run_observe(run, (mr_step){MR_STEP_PROCESSED, b->plan, before, mr_batch_doc(batch, i)});
    }
}

static void *forward(void *argument)
{
    batcher *b = argument;
    for (mr_batch *batch; (batch = take_completed(b));) {
        if (mr_run_is_preview(b->lane->run) || b->lane->run->trace)
            observe(b, batch);
        b->messenger->send_packet(b->messenger, batch->packet);
        g_array_unref(batch->members);
        g_free(batch);
    }
    b->messenger->end_packets(b->messenger);
    return NULL;
}

static mr_status start(void *cut, mr_error *err)
{
    batcher *b = cut;
    return mr_crew_start(b->crew, err);
}

static void spawn(void *cut)
{
    batcher *b = cut;
    mr_crew_spawn(b->crew);
    mr_lane_spawn(b->lane, "batcher", collect, b);
    mr_lane_spawn(b->lane, "forwarder", forward, b);
}

static void free_batcher(void *cut)
{
    batcher *b = cut;
    mr_crew_free(b->crew);
    g_free(b);
}

void mr_batcher_attach(mr_segment *segment)
{
    mr_lane *lane = segment->lane;
    batcher *b = g_new(batcher, 1);
    *b = (batcher){.lane = lane,
                   .messenger = segment->out,
                   .plan = &lane->pipeline->stages[segment->end_stage],
                   .stats = &lane->gauges->stages[segment->end_stage],
                   .position = segment->end_stage,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    b->crew = mr_crew_new(lane, b->plan);
    segment->cut = b;
    segment->start_cut = start;
    segment->spawn_cut = spawn;
    segment->free_cut = free_batcher;
}
