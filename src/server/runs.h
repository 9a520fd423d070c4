/* The server's runs, each in a process of its own, and what is remembered of those that ended. */
#ifndef MR_SERVER_RUNS_H
#define MR_SERVER_RUNS_H

#include "server/channel.h"
#include "server/launcher.h"

typedef struct {
    double seconds;
    uint64_t done;
    uint64_t failed;
} mr_run_sample;

/* The lock of `mr_runs` guards every member that changes. */
typedef struct {
    GList link;
    char *id;
    char *config_id;
    int64_t start_time; /* Microseconds since 1970. */
    int64_t end_time;   /* 0 until it ends. */
    mr_wish wish;
    mr_cancel killed;
    /* As of its last answer. */
    char status[16];
    uint64_t succeeded;
    uint64_t failed;
    uint64_t dropped;
    char *report; /* JSON; NULL before the first answer. */
    char *dead_letter_path;
    char *summary;
    GArray *samples; /* Evenly spread, but for the last, which is the latest. */
    double sample_seconds;
} mr_served_run;

typedef struct {
    const char *status;
    uint64_t count;
} mr_run_total;

typedef struct {
    mr_launcher *launcher;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GHashTable *by_id;
    GQueue all; /* Newest first. */
    size_t active;
    size_t ended_bytes;
    bool is_closed;
    mr_run_total totals[4]; /* Of all that ever ended. */
} mr_runs;

void mr_runs_init(mr_runs *runs, mr_launcher *launcher);
/* Cancels those that are active, and returns when they have ended. */
void mr_runs_close(mr_runs *runs);
void mr_runs_clear(mr_runs *runs);

/* The rest need the lock. */

/* Fails with MR_ERR_SERVICE and the HTTP status that says why. */
mr_status mr_runs_start(mr_runs *runs, const char *config_id, mr_config_source source,
                        mr_served_run **run, mr_error *err);
/* For its supervisor: it has ended, with this status and summary. */
void mr_runs_note_end(mr_runs *runs, mr_served_run *run);

/* supervisor.c: starts the process, and a thread that keeps `run` current until it ends. */
mr_status mr_supervise(mr_runs *runs, mr_served_run *run, mr_config_source source, mr_error *err);

#endif
