/* Running a config from a program: a registry of components, a job, and its run. */
#ifndef MILLRACE_RUN_H
#define MILLRACE_RUN_H

#include "millrace/component.h"

/* The components that a config can name. */
typedef struct mr_registry mr_registry;

MR_API mr_registry *mr_registry_new(void);
/* One that starts with the built-in components. */
MR_API mr_registry *mr_registry_new_built_in(void);
MR_API void mr_registry_free(mr_registry *registry);
/* `components` ends with NULL. Refuses another ABI version, and a name that is taken. */
MR_API mr_status mr_registry_add(mr_registry *registry, const mr_component *const *components,
                                 mr_error *err);
/* Adds a plugin's components. It stays loaded until the process ends. */
MR_API mr_status mr_registry_load(mr_registry *registry, const char *path, mr_error *err);
MR_API size_t mr_registry_count(const mr_registry *registry);
MR_API const mr_component *mr_registry_at(const mr_registry *registry, size_t index);

/* A loaded and validated config. Making one writes nothing and connects to nothing. */
typedef struct mr_job mr_job;

/* `overrides` are "key=value". Plugins that the config needs are added to the registry. */
MR_API mr_job *mr_job_load(mr_registry *registry, const char *path, mr_str_list overrides);
/* The same for HOCON text, which `name` stands for in messages. */
MR_API mr_job *mr_job_parse(mr_registry *registry, mr_str text, const char *name);
/* Downloads the dictionaries, scripts and the like that a valid job has in object stores, and
   prepares it again with them, which may add errors. mr_run_new does this if it is still to do. */
MR_API void mr_job_fetch(mr_job *job);
MR_API void mr_job_free(mr_job *job);
MR_API size_t mr_job_error_count(const mr_job *job);
/* Every error and warning, a line each. */
MR_API mr_str mr_job_problems(const mr_job *job);

typedef enum {
    MR_RUN_SUCCEEDED,
    MR_RUN_HAD_FAILED_DOCUMENTS,
    MR_RUN_FAILED,
    MR_RUN_INTERRUPTED,
} mr_run_result;

/* A job can be run once. The run of one with errors fails without doing anything. */
MR_API mr_run *mr_run_new(mr_job *job);
MR_API void mr_run_free(mr_run *run);
/* The program must ignore SIGPIPE, which libcurl can raise when a server hangs up. */
MR_API mr_run_result mr_run_execute(mr_run *run);
/* From any thread: stops the source, and lets what it has published drain. */
MR_API void mr_run_interrupt(mr_run *run);
/* After mr_run_execute. */
MR_API void mr_run_write_summary(const mr_run *run, mr_buf *out);

#endif
