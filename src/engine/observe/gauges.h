/* What a connector's threads measure of themselves. Any thread may read it, during the run or
   after, so nothing that reports on a run ever touches its queues or locks. */
#ifndef MR_ENGINE_OBSERVE_GAUGES_H
#define MR_ENGINE_OBSERVE_GAUGES_H

#include "engine/job/job.h"

typedef struct {
    _Atomic uint64_t documents;
    _Atomic uint64_t errors;
    _Atomic uint64_t children;
    _Atomic int64_t nanoseconds; /* Estimated from samples, and summed over workers. */
} mr_stage_stats;

typedef struct {
    _Atomic uint64_t items;
    _Atomic uint64_t bytes;
    _Atomic double fill;     /* From 0 to 1, of the nearest of its limits. */
    _Atomic int64_t held_up; /* The nanoseconds for which the run waited for its taker. */
} mr_queue_gauge;

/* See lane.h. The cut after a segment is the stage at `end_stage`, unless it collapses. */
typedef struct {
    size_t first_stage;
    size_t end_stage;
    bool collapses;
    _Atomic int64_t nanoseconds; /* Its workers', in stages and around them. */
    mr_queue_gauge in;
    mr_queue_gauge out;
} mr_segment_gauge;

typedef struct {
    const mr_pipeline_plan *pipeline;
    size_t workers;
    mr_stage_stats *stages;
    mr_segment_gauge *segments;
    size_t segment_count;
    _Atomic int64_t held_up_by_source;
} mr_gauges;

typedef struct {
    _Atomic uint64_t requests;
    _Atomic uint64_t retries;
    _Atomic uint64_t bytes;
    _Atomic int64_t nanoseconds;
    _Atomic int64_t failing_since; /* 0 while it makes progress. */
} mr_backend_gauge;

static inline void mr_backend_gauge_add(mr_backend_gauge *gauge, size_t bytes, int64_t nanoseconds)
{
    gauge->requests++;
    gauge->bytes += bytes;
    gauge->nanoseconds += nanoseconds;
}

mr_gauges *mr_gauges_new(const mr_pipeline_plan *pipeline, size_t workers, size_t segment_count);
void mr_gauges_free(void *gauges);

typedef struct {
    enum {
        MR_BOTTLENECK_UNKNOWN, /* The connector ran too briefly to tell. */
        MR_BOTTLENECK_SOURCE,
        MR_BOTTLENECK_PARSING,
        MR_BOTTLENECK_STAGE,
        MR_BOTTLENECK_BACKEND,
    } kind;
    const mr_stage_plan *stage;
    double share; /* Of the connector's time. */
} mr_bottleneck;

/* What the connector has waited for longest. Takes NULL. */
mr_bottleneck mr_gauges_bottleneck(const mr_gauges *gauges);

#endif
