/* Looking at a lane's queues: how deep they are, and whom the run is waiting for. */
#include "engine/lane/lane.h"

/* Producers sleep until a full queue is half empty, so one that is backed up stays above this. */
#define BACKED_UP 0.25

static void note_depth(mr_queue_gauge *gauge, const mr_queue_state *queue)
{
    gauge->items = queue->load.items;
    gauge->bytes = queue->load.bytes;
    gauge->fill = queue->fill;
}

static bool is_source_held_back(mr_lane *lane)
{
    int64_t most = lane->run->job->settings.publisher.max_pending;
    return most > 0 && mr_pending_records(&lane->pending) >= (uint64_t)most;
}

/* Nothing is queued, so the work in hand is the first that has not been finished. */
static _Atomic int64_t *first_unfinished(mr_lane *lane)
{
    mr_gauges *gauges = lane->gauges;
    for (size_t i = 0; i < lane->segment_count; i++) {
        mr_segment *segment = &lane->segments[i];
        bool has_all_input = segment->in->look_at_packets(segment->in).has_ended;
        if (!has_all_input && i > 0)
            return &gauges->segments[i - 1].out.held_up;
        if (!has_all_input && is_source_held_back(lane))
            break;
        if (!has_all_input)
            return &gauges->held_up_by_source;
        if (segment->working)
            return &gauges->segments[i].in.held_up;
    }
    return &gauges->segments[lane->segment_count - 1].out.held_up;
}

/* A slow step backs up every queue before it, so the last such queue points at it. */
void mr_lane_sample(mr_lane *lane, int64_t nanoseconds)
{
    _Atomic int64_t *culprit = NULL;
    for (size_t i = 0; i < lane->segment_count; i++) {
        mr_segment *segment = &lane->segments[i];
        mr_queue_state in = segment->in->look_at_packets(segment->in);
        mr_queue_state out = segment->out->look_at_parts(segment->out);
        note_depth(&segment->gauge->in, &in);
        note_depth(&segment->gauge->out, &out);
        if (in.fill >= BACKED_UP)
            culprit = &segment->gauge->in.held_up;
        if (out.fill >= BACKED_UP && out.is_first_due)
            culprit = &segment->gauge->out.held_up;
    }
    if (!lane->run->is_paused)
        *(culprit ? culprit : first_unfinished(lane)) += nanoseconds;
}
