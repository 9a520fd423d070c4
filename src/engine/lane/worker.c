/* The worker loop. */
#include "engine/lane/worker.h"

#include "base/clock.h"
#include "base/log.h"
#include "document/document.h"
#include "engine/delivery/encoder.h"
#include "engine/lane/chain.h"
#include "engine/lane/publisher.h"
#include "engine/sync/tracker.h"

struct mr_worker {
    mr_publisher publisher; /* First, so that a decoder's publisher leads back here. */
    mr_lane *lane;
    mr_segment *segment;
    size_t index;
    mr_chain chain;
    mr_encoder encoder;
    mr_value run_id;
    _Atomic int64_t busy_since;

    mr_packet *part;
    const mr_item *item; /* The one in hand, whose receipt its results carry. */
    const char *source;
    uint64_t line;
    bool is_in_stages;
    mr_tracker *tracker; /* Only where whole documents first meet stages. */
    mr_buf scratch;
    /* Since the last report. */
    uint64_t published;
    uint64_t dropped;
    uint64_t unchanged;
    int64_t blocked_nanoseconds;
};

static void report_counts(mr_worker *worker)
{
    mr_lane *lane = worker->lane;
    lane->counts->published += worker->published;
    lane->counts->dropped += worker->dropped;
    if (worker->unchanged)
        lane->run->sync.unchanged += worker->unchanged;
    worker->published = worker->dropped = worker->unchanged = 0;
    mr_chain_report(&worker->chain, lane->gauges->stages + worker->segment->first_stage,
                    lane->counts);
}

static bool send_part(mr_worker *worker)
{
    mr_messenger *out = worker->segment->out;
    report_counts(worker);
    return out->send_part(out, g_steal_pointer(&worker->part));
}

static MR_NOINLINE mr_status send_full_part(mr_worker *worker, mr_error *err)
{
    uint64_t number = worker->part->number;
    int64_t started = mr_now();
    bool is_open = send_part(worker);
    worker->busy_since = mr_now();
    worker->blocked_nanoseconds += worker->busy_since - started;
    worker->part = mr_packet_new();
    worker->part->number = number;
    return is_open ? MR_OK : mr_stopped(err);
}

/* The slack lets a packet whose documents grow a little still leave as one part. */
static mr_status send_part_if_full(mr_worker *worker, mr_error *err)
{
    return mr_packet_size(worker->part) < MR_PACKET_BYTES * 3 / 2 ? MR_OK
                                                                  : send_full_part(worker, err);
}

static mr_status add_failure(mr_publisher *publisher, const mr_failure *failure, mr_error *err)
{
    mr_worker *worker = (mr_worker *)publisher;
    mr_failure placed = *failure;
    if (!placed.source) {
        placed.source = worker->source;
        placed.line = worker->line;
    }
    mr_str letter = mr_lane_report(worker->lane, &placed, worker->part->arena);
    if (worker->lane->tracker && !worker->is_in_stages)
        mr_tracker_mark_unreadable(worker->item, worker->part);
    mr_packet_add(worker->part, MR_ITEM_FAILURE, worker->item)->bytes = letter;
    return send_part_if_full(worker, err);
}

static MR_NOINLINE mr_status finish_for_messenger(mr_worker *worker, mr_doc *doc, mr_error *err)
{
    mr_messenger *messenger = worker->lane->messenger;
    worker->dropped += mr_doc_is_dropped(doc);
    mr_run_trace(
        worker->lane->run,
        (mr_step){mr_doc_is_dropped(doc) ? MR_STEP_DROPPED : MR_STEP_FINISHED, .doc = doc});
    mr_failure failure;
    mr_status status = messenger->add_result(messenger, &worker->encoder, doc, worker->item,
                                             worker->part, &failure, err);
    if (status == MR_ERR_DOCUMENT)
        return add_failure(&worker->publisher, &failure, err);
    return status == MR_OK ? send_part_if_full(worker, err) : status;
}

static mr_status finish_document(void *owner, mr_doc *doc, mr_error *err)
{
    mr_worker *worker = owner;
    bool is_dropped = mr_doc_is_dropped(doc);
    bool is_last = !worker->segment->cut;
    if (MR_UNLIKELY(worker->lane->messenger->add_result != NULL) && is_last)
        return finish_for_messenger(worker, doc, err);
    bool is_passed_on = worker->lane->messenger->wants_documents || !(is_last || is_dropped);
    if (is_passed_on)
        mr_packet_add(worker->part, MR_ITEM_DOCUMENT, worker->item)->doc =
            mr_doc_copy(worker->part->arena, doc);
    if (is_dropped && (is_last || !is_passed_on)) {
        worker->dropped++;
        mr_run_observe(worker->lane->run, (mr_step){MR_STEP_DROPPED, .doc = doc});
    }
    if (is_dropped || !is_last)
        return send_part_if_full(worker, err);
    mr_run_observe(worker->lane->run, (mr_step){MR_STEP_FINISHED, .doc = doc});
    mr_failure failure;
    mr_status status = mr_encode(&worker->encoder, doc, worker->item, worker->part, &failure, err);
    if (MR_UNLIKELY(status == MR_ERR_DOCUMENT))
        return add_failure(&worker->publisher, &failure, err);
    return status == MR_OK ? send_part_if_full(worker, err) : status;
}

static MR_NOINLINE mr_status fail_document(mr_worker *worker, const mr_doc *input, size_t entry,
                                           mr_error *err)
{
    const mr_instance *culprit = g_steal_pointer(&worker->chain.culprit);
    mr_str stage = culprit ? culprit->plan->name : MR_STR_NONE;
    if (err->status != MR_ERR_DOCUMENT)
        return culprit ? mr_error_prefix(err, "stage '%s'", stage.ptr) : err->status;
    mr_failure failure = {
        .phase = "pipeline", .stage = stage, .id = input->id, .cause = err->message, .doc = input};
    if (entry > 0)
        failure.resume_at = worker->lane->pipeline->stages[entry].name;
    return add_failure(&worker->publisher, &failure, err);
}

static mr_status run_stages(mr_worker *worker, mr_doc *doc, mr_error *err)
{
    mr_chain *chain = &worker->chain;
    mr_segment *segment = worker->segment;
    size_t entry = CLAMP(doc->first_stage, segment->first_stage, segment->end_stage);
    const mr_doc *input = entry < segment->end_stage ? mr_doc_snapshot(doc) : doc;
    worker->is_in_stages = true;
    if (MR_UNLIKELY(worker->lane->messenger->keeps_run_ids) && entry < segment->end_stage)
        chain->run_id = mr_doc_get(doc, MR_FIELD_RUN_ID);
    mr_status status = mr_chain_run(chain, chain->first + (entry - segment->first_stage), doc, err);
    mr_log_thread.doc_id = MR_STR_NONE;
    if (MR_UNLIKELY(status != MR_OK))
        status = fail_document(worker, input, entry, err);
    worker->is_in_stages = false;
    return status;
}

static MR_NOINLINE mr_status run_unless_unchanged(mr_worker *worker, mr_doc *doc, mr_error *err)
{
    bool is_unchanged = false;
    MR_TRY(mr_tracker_admit(worker->tracker, doc, worker->item, &worker->scratch, worker->part,
                            &is_unchanged, err));
    worker->unchanged += is_unchanged;
    if (is_unchanged) {
        mr_run_trace(worker->lane->run, (mr_step){MR_STEP_UNCHANGED, .doc = doc});
        return MR_OK;
    }
    mr_doc_put(doc, MR_FIELD_RUN_ID, &worker->run_id);
    return run_stages(worker, doc, err);
}

/* Stops the connector once a preview has its documents; those already on their way are passed over.
 */
static MR_NOINLINE bool admit_observed(mr_worker *worker, mr_doc *doc)
{
    mr_run *run = worker->lane->run;
    uint64_t admitted = worker->lane->counts->published + worker->published;
    uint64_t most = run->observer.preview_documents;
    if (most && admitted >= most)
        return false;
    if (admitted + 1 == most)
        mr_cancel_set(&run->stopping, true);
    mr_run_observe(run, (mr_step){MR_STEP_PUBLISHED, .doc = doc});
    return true;
}

static mr_status take_published(mr_publisher *publisher, mr_doc *doc, mr_error *err)
{
    mr_worker *worker = (mr_worker *)publisher;
    if (MR_UNLIKELY(mr_run_is_aborted(worker->lane->run)))
        return mr_stopped(err);
    if (MR_UNLIKELY(worker->lane->run->observer.step != NULL) && !admit_observed(worker, doc))
        return MR_OK;
    mr_run_trace(worker->lane->run, (mr_step){MR_STEP_PUBLISHED, .doc = doc});
    worker->published++;
    if (worker->tracker)
        return run_unless_unchanged(worker, doc, err);
    if (MR_LIKELY(!worker->lane->messenger->keeps_run_ids))
        mr_doc_put(doc, MR_FIELD_RUN_ID, &worker->run_id);
    return run_stages(worker, doc, err);
}

static mr_status decode_record(mr_publisher *publisher, mr_source *source, const mr_record *record,
                               mr_error *err)
{
    mr_worker *worker = (mr_worker *)publisher;
    const char *outer_source = worker->source;
    uint64_t outer_line = worker->line;
    worker->source = source->name;
    worker->line = record->line;

    mr_status status =
        mr_decode(publisher, source, source->local_count > 1 ? worker->index : 0, record, err);

    worker->source = outer_source;
    worker->line = outer_line;
    return status;
}

static mr_status work_on_item(mr_worker *worker, mr_source *source, const mr_item *item,
                              mr_error *err)
{
    mr_publisher *publisher = &worker->publisher;
    worker->item = item;
    switch (item->kind) {
    case MR_ITEM_RECORD:
        return decode_record(publisher, source, &(mr_record){item->bytes, item->line, item->number},
                             err);
    case MR_ITEM_DOCUMENT: {
        mr_doc *doc = mr_doc_clone(publisher->arena, item->doc);
        if (worker->segment == worker->lane->segments)
            return mr_publish(publisher, doc, err);
        if (mr_run_is_aborted(worker->lane->run))
            return mr_stopped(err);
        return worker->tracker ? run_unless_unchanged(worker, doc, err)
                               : run_stages(worker, doc, err);
    }
    default:
        if (item->kind == MR_ITEM_FAILURE && worker->lane->tracker &&
            worker->segment == worker->lane->segments)
            mr_tracker_mark_unreadable(item, worker->part);
        mr_packet_add_copy(worker->part, item);
        return MR_OK;
    }
}

static mr_status work_on_packet(mr_worker *worker, const mr_packet *packet, mr_error *err)
{
    int64_t started = mr_now();
    worker->busy_since = started;
    int64_t work_items = 0;
    worker->blocked_nanoseconds = 0;
    worker->part = mr_packet_new();
    worker->part->number = packet->number;
    for (size_t i = 0; i < packet->count; i++) {
        MR_TRY(work_on_item(worker, packet->source, &packet->items[i], err));
        mr_arena_reset(worker->publisher.arena);
        work_items += packet->items[i].kind <= MR_ITEM_DOCUMENT;
    }
    int64_t spent = mr_now() - started - worker->blocked_nanoseconds;
    worker->segment->gauge->nanoseconds += spent;
    if (work_items)
        worker->segment->item_nanoseconds = 1 + spent / work_items;
    worker->part->is_last_part = true;
    return MR_OK;
}

void *mr_worker_thread(void *argument)
{
    mr_worker *worker = argument;
    mr_segment *segment = worker->segment;
    for (mr_packet *packet; (packet = segment->in->take_packet(segment->in));) {
        mr_error err;
        mr_status status = work_on_packet(worker, packet, &err);
        mr_packet_free(packet);
        if (status != MR_OK) {
            mr_run_abort(worker->lane->run, "Worker failed:", &err);
            break;
        }
        send_part(worker);
        worker->busy_since = 0;
    }
    if (--segment->working == 0)
        segment->out->end_parts(segment->out);
    return NULL;
}

mr_worker *mr_worker_new(mr_segment *segment, size_t index)
{
    mr_lane *lane = segment->lane;
    mr_worker *worker = mr_alloc_apart(sizeof *worker);
    worker->publisher =
        (mr_publisher){lane, mr_arena_new(), NULL, take_published, decode_record, add_failure};
    worker->lane = lane;
    worker->segment = segment;
    worker->index = index;
    worker->tracker = segment == lane->segments + lane->connector->collapse ? lane->tracker : NULL;
    worker->run_id =
        (mr_value){.kind = MR_STRING, .text = lane->run->id, .len = strlen(lane->run->id)};
    mr_encoder_init(&worker->encoder, lane->run);

    size_t count = segment->end_stage - segment->first_stage;
    mr_instance *instances = mr_alloc_apart(count * sizeof *instances);
    worker->chain = (mr_chain){lane->run,       instances, instances + count, &worker->run_id,
                               finish_document, worker,    &worker->publisher};
    for (size_t i = 0; i < count; i++) {
        mr_instance_init(&instances[i], &lane->pipeline->stages[segment->first_stage + i]);
        instances[i].chain = &worker->chain;
    }
    return worker;
}

mr_status mr_worker_start(mr_worker *worker, mr_error *err)
{
    for (mr_instance *instance = worker->chain.first; instance < worker->chain.end; instance++)
        MR_TRY(mr_instance_start(instance, worker->lane->run, worker->index, err));
    return MR_OK;
}

void mr_worker_free(mr_worker *worker)
{
    for (mr_instance *instance = worker->chain.first; instance < worker->chain.end; instance++)
        mr_instance_clear(instance, worker->lane->run);
    free(worker->chain.first);
    mr_packet_free(worker->part);
    mr_buf_free(&worker->scratch);
    mr_arena_free(worker->publisher.arena);
    free(worker);
}

int64_t mr_worker_busy_since(const mr_worker *worker)
{
    return worker->busy_since;
}

const mr_item *mr_worker_item(const mr_publisher *publisher)
{
    return ((const mr_worker *)publisher)->item;
}
