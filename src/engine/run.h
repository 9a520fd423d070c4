/* The state of a run, which all of its threads share. */
#ifndef MR_ENGINE_RUN_H
#define MR_ENGINE_RUN_H

#include <stdatomic.h>

#include "base/cancel.h"
#include "engine/causes.h"
#include "engine/job/job.h"

/* Documents, children included. */
typedef struct {
    _Atomic uint64_t published;
    _Atomic uint64_t collapsed; /* Merged into the one before. */
    _Atomic uint64_t children;
    _Atomic uint64_t succeeded;
    _Atomic uint64_t failed;
    _Atomic uint64_t dropped;
} mr_counts;

typedef struct {
    enum {
        MR_CONNECTOR_SKIPPED,
        MR_CONNECTOR_COMPLETE,
        MR_CONNECTOR_FAILED
    } state;
    mr_counts counts;
    uint64_t unsettled; /* Records that were published but whose fate the run did not see. */
    int64_t nanoseconds;
    const char *_Atomic fail_topic; /* Set if failed documents go there. */
} mr_connector_result;

typedef struct mr_tracker mr_tracker;

/* What sync did, or would do. Documents are the source's, so children are not counted. */
typedef struct {
    bool has_run;
    bool is_unfinished;
    bool is_repairing; /* In a second pass. */
    bool has_read_stream;
    bool has_drifted;
    bool is_guarded;
    uint64_t unchanged_units;
    _Atomic uint64_t unchanged;
    uint64_t withheld;
    uint64_t shared;
    mr_connector_result deletions;
    /* For a plan, or the guard's message. */
    _Atomic uint64_t added;
    _Atomic uint64_t updated;
    _Atomic uint64_t tokens;
    uint64_t lost;
    mr_buf examples;
} mr_sync_result;

typedef struct {
    const char *connector;
    uint64_t done;
    uint64_t failed;
    double rate;         /* Documents a second, lately. */
    double seconds_left; /* Negative when unknown. */
} mr_progress;

typedef enum {
    MR_STEP_PUBLISHED,
    MR_STEP_PROCESSED,
    MR_STEP_BYPASSED, /* Its conditions did not hold. */
    MR_STEP_EMITTED,
    MR_STEP_FAILED,
    MR_STEP_DROPPED,
    MR_STEP_FINISHED, /* It left the pipeline, for the indexer. */
    MR_STEP_INDEXED,
} mr_step_kind;

/* One thing that happened to a document. Members that do not apply are NULL. */
typedef struct {
    mr_step_kind kind;
    const mr_stage_plan *stage;
    mr_doc *before;
    mr_doc *doc;
    mr_str text; /* The cause of a failure, or the operation that would be sent. */
    mr_str id;   /* Of what failed. */
} mr_step;

/* Set these before mr_run_execute. */
typedef struct {
    void *data;
    /* Called a few times a second, and with NULL when a connector ends. */
    void (*progress)(void *data, const mr_progress *progress);
    /* Called from several threads. The run then has one worker, and writes no dead letters. */
    void (*step)(void *data, const mr_step *step);
    uint64_t preview_documents; /* Makes the run a preview of so many from each connector. */
} mr_observer;

struct mr_run {
    mr_job *job;
    char *id;
    mr_observer observer;
    mr_packet *recording; /* Makes the run a test, which like a preview leaves no trace. */
    mr_connector_result *results;
    mr_dead_letters dead_letters;
    mr_causes causes;
    mr_tracker *tracker; /* While a ledger is open. */
    mr_sync_result sync;
    bool indexer_is_open;
    int64_t nanoseconds;

    atomic_bool interrupted;
    mr_cancel aborted;
    mr_cancel stopping; /* Also when a preview has seen enough of the current connector. */
    pthread_mutex_t lock;
    struct mr_lane *lane; /* The current connector's threads, for an abort to wake. */
    mr_error failure;     /* The first one. */
};

/* Fails the run, from any thread. `what` is the summary's text; `cause` may be NULL. */
void mr_run_abort(mr_run *run, const char *what, const mr_error *cause);
/* After a connector: false if the run has ended, else it is no longer stopping. */
bool mr_run_goes_on(mr_run *run);
void mr_run_set_lane(mr_run *run, struct mr_lane *lane);
/* Aborts the run unless `status` is MR_OK, or only echoes the run's own stop. True for MR_OK. */
bool mr_run_check(mr_run *run, const char *what, mr_status status, const mr_error *err);

/* Whether somebody is shown what happens to each document, failures included. */
static inline bool mr_run_is_observed(const mr_run *run)
{
    return run->observer.step || run->recording || run->job->settings.sync.only_plans;
}

static inline void mr_run_observe(const mr_run *run, mr_step step)
{
    if (MR_UNLIKELY(run->observer.step != NULL))
        run->observer.step(run->observer.data, &step);
}

#endif
