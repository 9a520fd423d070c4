/* The state of a run, which all of its threads share. */
#ifndef MR_ENGINE_RUN_H
#define MR_ENGINE_RUN_H

#include <stdatomic.h>

#include "base/cancel.h"
#include "engine/causes.h"
#include "engine/job/job.h"
#include "engine/observe/gauges.h"
#include "engine/observe/trace.h"

/* Documents, children included. */
typedef struct {
    _Atomic uint64_t published;
    _Atomic uint64_t collapsed; /* Merged into the one before. */
    _Atomic uint64_t children;
    _Atomic uint64_t succeeded;
    _Atomic uint64_t failed;
    _Atomic uint64_t dropped;
} mr_counts;

typedef enum {
    MR_CONNECTOR_SKIPPED,
    MR_CONNECTOR_COMPLETE,
    MR_CONNECTOR_FAILED
} mr_connector_state;

typedef struct {
    _Atomic mr_connector_state state;
    mr_counts counts;
    _Atomic uint64_t unsettled; /* Published records whose fate the run has not seen. */
    _Atomic int64_t started_at;
    _Atomic int64_t ended_at;
    mr_gauges *_Atomic gauges;      /* NULL until its threads are made. */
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
    mr_causes *causes;
    mr_tracker *tracker; /* While a ledger is open. */
    mr_sync_result sync;
    bool indexer_is_open;

    mr_trace *trace; /* Borrowed; may be set before mr_run_execute. */
    GPtrArray *gauges;
    const char *backend_name;
    mr_backend_gauge backend;
    _Atomic int64_t started_at;
    _Atomic int64_t ended_at;
    atomic_bool is_ready;  /* Its stages have started and its backend has answered. */
    atomic_bool is_stuck;  /* A worker is past worker.maxProcessingSecs. */
    atomic_bool is_paused; /* Any thread may set it: the source waits, and the rest drains. */
    atomic_bool has_ended;
    mr_run_result result;

    atomic_bool interrupted;
    mr_cancel aborted;
    mr_cancel stopping; /* Also when a preview has seen enough of the current connector. */
    pthread_mutex_t lock;
    struct mr_lane *lane; /* The current connector's threads, for an abort to wake. */
    mr_error failure;     /* The first one. */
};

/* mr_run_new, with an id that the caller chose. */
mr_run *mr_run_new_with_id(mr_job *job, const char *id);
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

static inline bool mr_run_traces(const mr_run *run, mr_str id)
{
    return MR_UNLIKELY(run->trace != NULL) && mr_trace_follows(run->trace, id);
}

static inline void mr_run_trace(const mr_run *run, mr_step step)
{
    if (MR_UNLIKELY(run->trace != NULL))
        mr_trace_step(run->trace, &step);
}

static inline void mr_run_observe(const mr_run *run, mr_step step)
{
    if (MR_UNLIKELY(run->observer.step != NULL))
        run->observer.step(run->observer.data, &step);
    mr_run_trace(run, step);
}

#endif
