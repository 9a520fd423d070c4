/* Laying out, starting and ending a lane. */
#include "engine/lane/lane.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "engine/delivery/delivery.h"
#include "engine/lane/packer.h"
#include "engine/lane/worker.h"
#include "engine/sync/tracker.h"

enum {
    STACK_BYTES = 16 << 20,  /* Ample for the deepest nesting that limits.maxDepth allows. */
    GRACE_SECONDS = 3,       /* How long threads get to notice an abort. */
    QUEUED_BYTES = 16 << 20, /* Shared out among all of a lane's queues. */
    MOST_LOGGED_FAILURES = 10,
};

static size_t count_segments(const mr_connector_plan *connector)
{
    size_t count = 1 + connector->collapse;
    for (size_t i = 0; i < connector->pipeline->stage_count; i++)
        count += mr_stage_is_cut(&connector->pipeline->stages[i]);
    return count;
}

static mr_messenger *new_messenger(const mr_lane *lane, mr_packet *recording)
{
    size_t items = (size_t)lane->run->job->settings.publisher.queue_capacity;
    size_t bytes = QUEUED_BYTES / (2 * count_segments(lane->connector));
    return recording ? mr_recording_messenger_new(lane->worker_count, items, bytes, recording)
                     : mr_memory_messenger_new(lane->worker_count, items, bytes);
}

/* Each segment but the last leads into a cut, through a messenger that the next one reads from. */
static mr_segment *add_segment(mr_lane *lane, size_t first_stage, size_t end_stage, bool is_last)
{
    mr_segment *segment = &lane->segments[lane->segment_count++];
    *segment = (mr_segment){.lane = lane,
                            .first_stage = first_stage,
                            .end_stage = end_stage,
                            .in = segment == lane->segments ? lane->messenger : segment[-1].out,
                            .out = is_last ? lane->messenger : new_messenger(lane, NULL),
                            .workers = g_new(mr_worker *, lane->worker_count),
                            .working = lane->worker_count};
    segment->gauge = &lane->gauges->segments[segment - lane->segments];
    for (size_t i = 0; i < lane->worker_count; i++)
        segment->workers[i] = mr_worker_new(segment, i);
    return segment;
}

static void lay_out(mr_lane *lane)
{
    const mr_pipeline_plan *pipeline = lane->pipeline;
    lane->segments = g_new0(mr_segment, count_segments(lane->connector));
    if (lane->connector->collapse)
        mr_collapser_attach(add_segment(lane, 0, 0, false));
    size_t first = 0;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        if (mr_stage_is_cut(&pipeline->stages[i])) {
            mr_batcher_attach(add_segment(lane, first, i, false));
            first = i + 1;
        }
    }
    add_segment(lane, first, pipeline->stage_count, true);
}

/* Sync may take a connector through again, which adds to the same figures. */
static mr_gauges *gauges_for(const mr_lane *lane)
{
    size_t segment_count = count_segments(lane->connector);
    mr_gauges *gauges = lane->result->gauges;
    if (gauges && gauges->pipeline == lane->pipeline && gauges->segment_count == segment_count)
        return gauges;
    gauges = mr_gauges_new(lane->pipeline, lane->worker_count, segment_count);
    g_ptr_array_add(lane->run->gauges, gauges);
    return gauges;
}

/* Other threads may read them from here on. */
static void publish_gauges(const mr_lane *lane)
{
    if (lane->result->gauges)
        return;
    for (size_t i = 0; i < lane->segment_count; i++)
        *lane->segments[i].gauge =
            (mr_segment_gauge){lane->segments[i].first_stage, lane->segments[i].end_stage,
                               .collapses = i == 0 && lane->connector->collapse};
    lane->result->gauges = lane->gauges;
}

mr_lane *mr_lane_new(mr_run *run, const mr_connector_plan *connector, mr_connector_result *result)
{
    mr_lane *lane = g_new0(mr_lane, 1);
    lane->run = run;
    lane->connector = connector;
    lane->pipeline = connector->pipeline;
    lane->result = result;
    lane->tracker = mr_tracker_for(run, connector);
    lane->counts = &result->counts;
    lane->worker_count = mr_run_is_observed(run) ? 1 : (size_t)lane->pipeline->threads;
    lane->gauges = gauges_for(lane);
    lane->messenger = new_messenger(lane, run->recording);
    lane->threads = g_array_new(FALSE, FALSE, sizeof(pthread_t));
    mr_pending_init(&lane->pending);
    lay_out(lane);
    publish_gauges(lane);
    lane->packer = mr_packer_new(lane);
    lane->delivery = mr_delivery_new(lane);
    mr_run_set_lane(run, lane);
    return lane;
}

void mr_lane_free(mr_lane *lane)
{
    mr_run_set_lane(lane->run, NULL);
    for (size_t s = 0; s < lane->segment_count; s++) {
        mr_segment *segment = &lane->segments[s];
        for (size_t i = 0; i < lane->worker_count; i++)
            mr_worker_free(segment->workers[i]);
        if (segment->cut)
            segment->free_cut(segment->cut);
        segment->out->free(segment->out);
        g_free(segment->workers);
    }
    mr_packer_free(lane->packer);
    mr_delivery_free(lane->delivery);
    g_array_unref(lane->threads);
    g_free(lane->segments);
    g_free(lane);
}

mr_status mr_lane_start_stages(mr_lane *lane, mr_error *err)
{
    for (size_t s = 0; s < lane->segment_count; s++) {
        mr_segment *segment = &lane->segments[s];
        for (size_t i = 0; i < lane->worker_count; i++)
            MR_TRY(mr_worker_start(segment->workers[i], err));
        if (segment->start_cut)
            MR_TRY(segment->start_cut(segment->cut, err));
    }
    return MR_OK;
}

void mr_lane_abort(mr_lane *lane)
{
    mr_pending_abort(&lane->pending);
    mr_delivery_wake(lane->delivery);
    for (size_t s = 0; s < lane->segment_count; s++)
        lane->segments[s].out->abort(lane->segments[s].out);
}

void mr_lane_spawn(mr_lane *lane, const char *name, void *(*body)(void *), void *argument)
{
    mr_thread thread = {STACK_BYTES};
    mr_error err;
    if (mr_run_check(lane->run,
                     "Runner failed:", mr_thread_start(&thread, name, body, argument, &err), &err))
        g_array_append_val(lane->threads, thread.id);
}

static void *execute_connector(void *argument)
{
    mr_lane *lane = argument;
    const mr_connector_plan *connector = lane->connector;
    mr_error err;
    mr_status status = connector->def->execute(connector->self, lane->run,
                                               mr_packer_publisher(lane->packer), &err);
    mr_run_check(lane->run, "Connector exception.", status, &err);
    mr_packer_finish(lane->packer);
    return NULL;
}

static void *measure_connector(void *argument)
{
    mr_lane *lane = argument;
    lane->work_total = lane->connector->def->measure(lane->connector->self, lane->run);
    return NULL;
}

/* A thread cannot be killed. One that outlasts an abort is left behind, with all it might touch. */
static void join_threads(mr_lane *lane)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += GRACE_SECONDS;
    bool aborted = mr_run_is_aborted(lane->run);
    for (guint i = 0; i < lane->threads->len; i++) {
        pthread_t thread = g_array_index(lane->threads, pthread_t, i);
        if ((aborted ? pthread_timedjoin_np(thread, NULL, &deadline)
                     : pthread_join(thread, NULL)) != 0) {
            pthread_detach(thread);
            lane->run->job->has_stuck_threads = true;
        }
    }
}

void mr_lane_run(mr_lane *lane)
{
    mr_lane_spawn(lane, "connector", execute_connector, lane);
    for (size_t s = 0; s < lane->segment_count; s++) {
        mr_segment *segment = &lane->segments[s];
        for (size_t i = 0; i < lane->worker_count; i++)
            mr_lane_spawn(lane, "worker", mr_worker_thread, segment->workers[i]);
        if (segment->cut)
            segment->spawn_cut(segment->cut);
    }
    mr_delivery_spawn(lane->delivery);
    if (lane->run->observer.progress && lane->connector->def->measure)
        mr_lane_spawn(lane, "measure", measure_connector, lane);

    mr_lane_watch(lane);
    join_threads(lane);
    mr_lane_settle(lane, 0); /* What was sent just as the run was aborted still counts. */
    mr_lane_sample(lane, 0);
    lane->result->unsettled = mr_pending_records(&lane->pending);
    if (!lane->run->job->has_stuck_threads)
        mr_pending_clear(&lane->pending);
    mr_lane_log_metrics(lane);
}

static void log_failure(mr_lane *lane, const mr_failure *failure)
{
    mr_buf text = {0};
    mr_failure_describe(&text, failure);
    mr_log_thread.doc_id = failure->id;
    if (mr_run_is_observed(lane->run))
        mr_run_observe(lane->run,
                       (mr_step){MR_STEP_FAILED, .text = mr_buf_str(&text), .id = failure->id});
    else
        mr_log(MR_LOG_ERROR, "Runner", "%.*s", MR_STR_ARG(mr_buf_str(&text)));
    mr_log_thread.doc_id = MR_STR_NONE;
    mr_buf_free(&text);
}

mr_str mr_lane_report(mr_lane *lane, const mr_failure *failure, mr_arena *arena)
{
    mr_causes_add(lane->run->causes, failure);
    mr_run_trace(lane->run,
                 (mr_step){MR_STEP_FAILED, .text = mr_str_from(failure->cause), .id = failure->id});
    uint64_t earlier = lane->reported_failures++;
    bool is_test = mr_run_is_observed(lane->run) && !mr_run_is_preview(lane->run);
    if (earlier < MOST_LOGGED_FAILURES || is_test)
        log_failure(lane, failure);
    else if (earlier == MOST_LOGGED_FAILURES && !mr_run_is_preview(lane->run))
        mr_log(MR_LOG_ERROR, "Runner", "More documents are failing; only %s lists them all.",
               lane->result->fail_topic ? lane->result->fail_topic : lane->run->dead_letters.path);

    mr_buf text = {0};
    mr_failure shown = *failure;
    if (lane->connector->hides_documents) {
        shown.doc = NULL;
        shown.json = MR_STR_NONE;
    }
    mr_failure_write_letter(&text, lane->run->id, lane->connector->name, &shown);
    mr_str letter = mr_arena_copy(arena, mr_buf_str(&text));
    mr_buf_free(&text);
    return letter;
}
