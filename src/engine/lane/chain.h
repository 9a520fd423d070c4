/* A chain: one worker's private instances of a segment's stages. */
#ifndef MR_ENGINE_LANE_CHAIN_H
#define MR_ENGINE_LANE_CHAIN_H

#include "engine/lane/lane.h"

typedef struct mr_chain mr_chain;

/* Reading the clock costs as much as a quick stage, so only some calls are timed. */
typedef struct {
    uint32_t countdown;
    uint32_t stride; /* The calls that the next sample stands for. */
    bool is_running;
    uint64_t emitted;
    int64_t resumed_at;
    int64_t elapsed;
} mr_sampler;

typedef struct {
    const mr_stage_plan *plan;
    void *self;
    bool is_started;
    mr_chain *chain;
    mr_arena *children;
    mr_sampler sampler;
    /* Since the last mr_chain_report. */
    uint64_t documents;
    uint64_t errors;
    uint64_t emitted;
    int64_t nanoseconds;
} mr_instance;

struct mr_chain {
    mr_run *run;
    mr_instance *first;
    mr_instance *end;
    const mr_value *run_id;
    /* Takes each document that reaches the end, dropped ones too. */
    mr_status (*finish)(void *owner, mr_doc *doc, mr_error *err);
    void *owner;
    mr_publisher *publisher;    /* The worker's. */
    const mr_instance *culprit; /* Where the last error arose; the caller resets it. */
};

/* A copy of the prepared stage, for one worker or for a batch stage's cut. */
void mr_instance_init(mr_instance *instance, const mr_stage_plan *plan);
mr_status mr_instance_start(mr_instance *instance, mr_run *run, size_t worker, mr_error *err);
/* Stops it if it was started; an error from that fails the run. */
void mr_instance_clear(mr_instance *instance, mr_run *run);

/* Runs the stages from `from` on. */
mr_status mr_chain_run(mr_chain *chain, mr_instance *from, mr_doc *doc, mr_error *err);
/* Adds the instances' counts to `stats`, and their children to `counts`. */
void mr_chain_report(mr_chain *chain, mr_stage_stats *stats, mr_counts *counts);

#endif
