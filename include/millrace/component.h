/* What stages, connectors, file handlers and indexers have in common, and how plugins list them. */
#ifndef MILLRACE_COMPONENT_H
#define MILLRACE_COMPONENT_H

#include "millrace/options.h"

/* Changes only when old plugins cannot work. Definitions grow at the end, by their `size`. */
#define MR_ABI_VERSION 1

typedef enum {
    MR_CONNECTOR,
    MR_HANDLER,
    MR_STAGE,
    MR_INDEXER,
    MR_STORE,
    MR_CODEC,
} mr_component_kind;

/*
 * The first member of every definition. The engine allocates `size` zeroed bytes (the component's
 * `self`), binds the options into them and, if all were valid, calls `prepare`.
 */
typedef struct {
    struct {
        uint32_t version;
        uint32_t definition_size;
        mr_component_kind kind;
    } abi; /* Set by MR_STAGE_ABI and its like. */
    const char *name;
    const char *alias; /* Another class name that it answers to. */
    const char *summary;
    const char *example; /* Its keys in HOCON, without braces. A test validates it. */
    const mr_option *options;
    size_t size;
    void (*prepare)(void *self, mr_setup *setup);
    const void *reserved[4];
} mr_component;

#define MR_COMPONENT_ABI(definition, kind) .abi = {MR_ABI_VERSION, sizeof(definition), kind}

/* A plugin is a shared library that defines this list, ended by NULL. */
MR_API extern const mr_component *const mr_plugin_components[];

/* From `prepare`: loads an optional module and returns its `mr_module_interface`. If the build
   lacks it, reports how to add it and returns NULL. */
MR_API const void *mr_setup_module(mr_setup *setup, const char *name);

/* A run in progress. All of these can be called from any thread. */
typedef struct mr_run mr_run;

MR_API const char *mr_run_id(const mr_run *run);
/* True once sources should stop: on a signal, a timeout or a fatal error. */
MR_API bool mr_run_is_stopping(const mr_run *run);
/* True once work in hand should be abandoned too: on a timeout or a fatal error. */
MR_API bool mr_run_is_aborted(const mr_run *run);
/* The same, for calls that wait. */
MR_API mr_cancel *mr_run_cancel(mr_run *run);
/* mr_run_is_stopping, for the calls that a source waits in. */
MR_API mr_cancel *mr_run_stop_signal(mr_run *run);
/* A preview, or a pipeline test, must leave no trace: write nothing, move nothing. */
MR_API bool mr_run_is_preview(const mr_run *run);
/* A replay, like an indexer that reads from Kafka, adds to what an earlier run wrote. */
MR_API bool mr_run_is_replay(const mr_run *run);
/* Ends early, with MR_ERR_STOPPED, when the run is stopping. */
MR_API mr_status mr_run_sleep(mr_run *run, int64_t milliseconds, mr_error *err);
/* Whether the run writes to this absolute path, given without symbolic links. */
MR_API bool mr_run_writes_to(const mr_run *run, const char *real_path);

#endif
