/* The command line: what was asked for, and the commands. */
#ifndef MR_CLI_CLI_H
#define MR_CLI_CLI_H

#include <glib.h>

#include "base/log.h"
#include "millrace/run.h"

enum {
    MR_EXIT_OK = 0,
    MR_EXIT_FAILED = 1,
    MR_EXIT_USAGE = 2,
    MR_EXIT_FAILED_DOCUMENTS = 3,
    MR_EXIT_SIGNAL = 128,
};

/* The rows of syntax.c fill the members after `operands`. */
typedef struct {
    mr_registry *registry;
    GPtrArray *operands;
    mr_str_list overrides; /* "key=value" */
    const char *mode;
    const char *junit_path;
    const char *config_path;
    const char *output_path;
    const char *encoding;
    int64_t limit;
    bool watch;
    bool rebuild;
    bool allow_deletes;
    bool json;
    bool markdown;
    bool show_secrets;
    /* For watching a run. */
    const char *log_format;
    const char *metrics_bind;
    int64_t metrics_port;
    const char *traced_id;
    const char *report_path;
    /* For `serve`. */
    const char *bind;
    int64_t port;
    const char *tls_certificate;
    const char *tls_key;
    const char *config_folder;
    mr_str_list allowed_variables;
    int64_t most_runs;
    bool one_run_per_config;
    bool no_password;
    /* For the commands that it starts. */
    bool is_posted; /* The config is on standard input, and the operand only names it. */
    const char *served_run_id;
} mr_invocation;

/* Each returns the exit status. The config's path is the first operand. */
int mr_command_init(const mr_invocation *invocation);
int mr_command_run(const mr_invocation *invocation);
int mr_command_plan(const mr_invocation *invocation);
int mr_command_replay(const mr_invocation *invocation);
int mr_command_worker(const mr_invocation *invocation);
int mr_command_indexer(const mr_invocation *invocation);
int mr_command_worker_indexer(const mr_invocation *invocation);
int mr_command_serve(const mr_invocation *invocation);
int mr_command_validate(const mr_invocation *invocation);
int mr_command_render(const mr_invocation *invocation);
int mr_command_preview(const mr_invocation *invocation);
int mr_command_test(const mr_invocation *invocation);
int mr_command_list(const mr_invocation *invocation);
int mr_command_describe(const mr_invocation *invocation);
int mr_command_search(const mr_invocation *invocation);
int mr_command_complete(const mr_invocation *invocation);
int mr_command_man(const mr_invocation *invocation);

/* Prints "millrace: <message>" and returns `status`. */
int mr_complain(int status, const char *format, ...) MR_PRINTF(2, 3);
/* Writes and empties the buffer. main reports a failure of standard output. */
void mr_print(mr_buf *text);
/* Ends a line that has reached column `indent` with `text`, folded to `width`. */
void mr_write_wrapped(mr_buf *out, const char *text, size_t indent, size_t width);
/* Of the config that this operand names. */
mr_job *mr_load_job(const mr_invocation *invocation, guint operand);
mr_job *mr_load_job_without_connectors(const mr_invocation *invocation);
/* Prints the job's errors and warnings; true if there are no errors. */
bool mr_report_problems(const mr_job *job);
bool mr_show_problems(mr_str lines, size_t errors);
/* The job, planned for the command line's --mode. */
mr_job *mr_load_job_for_run(const mr_invocation *invocation);
/* Gives a valid job the command line's sync flags, or complains that it cannot honour them. */
int mr_apply_sync_flags(mr_job *job, const mr_invocation *invocation);
/* Runs it, prints the summary and frees it. */
int mr_run_job(mr_job *job, const mr_invocation *invocation);
/* Frees the run and its job, and returns `status`; or exits with it, if a thread is stuck. */
int mr_end_run(mr_run *run, int status);
/* `run --watch`. It frees the job. */
int mr_watch(mr_job *job, const mr_invocation *invocation);

/* From here on, the first SIGINT or SIGTERM is only noted. */
void mr_catch_signals(void);
void mr_wait_for_signal(void);
/* The signal that has asked the program to end, or 0. */
int mr_signal_received(void);
/* Executes with SIGINT and SIGTERM handled, and returns the exit status. */
int mr_execute(mr_run *run);

/* Empties /proc/PID/environ, and keeps the process's memory from all but root, since a posted
   config runs as the same user. Call it before any thread starts. */
void mr_hide_environment(void);

/* Around any command: sets the log's format, and opens the metrics port. */
int mr_start_observing(const mr_invocation *invocation);
void mr_stop_observing(void);
/* mr_execute, in view of the metrics port, a trace and the server that started it. */
int mr_execute_observed(mr_run *run, const mr_invocation *invocation);
/* Prints the summary and writes the report. Returns `status`, unless that fails. */
int mr_conclude(const mr_run *run, const mr_invocation *invocation, int status);
mr_log_format mr_format_log_as_json;

#endif
