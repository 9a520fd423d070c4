/*
 * A lane: the threads that carry one connector's documents.
 *
 *   connector -> segment [-> cut -> segment ...] -> delivery
 *
 * A segment is a run of stages, with workers that take packets in any order. A cut, like delivery,
 * sees their output in order again: it is a batch stage, or the collapsing of equal ids.
 */
#ifndef MR_ENGINE_LANE_LANE_H
#define MR_ENGINE_LANE_LANE_H

#include "engine/run.h"
#include "messaging/messenger.h"

typedef struct mr_lane mr_lane;
typedef struct mr_worker mr_worker;
typedef struct mr_packer mr_packer;
typedef struct mr_delivery mr_delivery;

typedef struct {
    mr_lane *lane;
    size_t first_stage;
    size_t end_stage;
    mr_messenger *in;
    mr_messenger *out;
    mr_worker **workers;
    mr_segment_gauge *gauge;
    atomic_size_t working;
    _Atomic int64_t item_nanoseconds; /* What an item lately cost; 0 until one is done. */
    /* The cut that follows, unless this is the last segment. */
    void *cut;
    mr_status (*start_cut)(void *cut, mr_error *err); /* May be NULL. */
    void (*spawn_cut)(void *cut);
    void (*free_cut)(void *cut);
} mr_segment;

struct mr_lane {
    mr_run *run;
    const mr_connector_plan *connector;
    const mr_pipeline_plan *pipeline;
    mr_connector_result *result;
    mr_counts *counts;
    mr_gauges *gauges;
    size_t worker_count;
    mr_segment *segments;
    size_t segment_count;
    mr_messenger *messenger;
    mr_pending pending;
    mr_packer *packer;
    mr_delivery *delivery;
    mr_tracker *tracker; /* NULL without a ledger. */
    _Atomic uint64_t reported_failures;
    /* For the time left, in the connector's own units. */
    _Atomic uint64_t work_total;
    _Atomic uint64_t work_done;
    GArray *threads;
};

mr_lane *mr_lane_new(mr_run *run, const mr_connector_plan *connector, mr_connector_result *result);
/* Stops the stages that were started. */
void mr_lane_free(mr_lane *lane);
mr_status mr_lane_start_stages(mr_lane *lane, mr_error *err);
/* Executes the connector and returns when all it published has settled, or the run is aborted. */
void mr_lane_run(mr_lane *lane);
void mr_lane_abort(mr_lane *lane);

/* For the threads of a lane. */

/* Aborts the run if the thread cannot be made. */
void mr_lane_spawn(mr_lane *lane, const char *name, void *(*body)(void *), void *argument);
/* Logs the failure and returns its dead letter, in `arena`. */
mr_str mr_lane_report(mr_lane *lane, const mr_failure *failure, mr_arena *arena);

/* Returns once all has settled or the run is aborted, meanwhile watching time and progress. */
void mr_lane_watch(mr_lane *lane);
/* Takes in the receipts that have settled by the deadline. False when there will be no more. */
bool mr_lane_settle(mr_lane *lane, int64_t deadline);
/* Notes the queues' depths, and charges so much time to whoever is holding the run up. */
void mr_lane_sample(mr_lane *lane, int64_t nanoseconds);
void mr_lane_log_metrics(const mr_lane *lane);
/* Each sets up the cut after `segment`. */
void mr_collapser_attach(mr_segment *segment);
void mr_batcher_attach(mr_segment *segment);

#endif
