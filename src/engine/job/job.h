/* A job: a config, validated and bound, with every component prepared. */
#ifndef MR_ENGINE_JOB_JOB_H
#define MR_ENGINE_JOB_JOB_H

#include "config/setup.h"
#include "engine/job/conditions.h"
#include "engine/job/registry.h"
#include "engine/kafka/options.h"
#include "engine/sync/settings.h"
#include "millrace/connector.h"
#include "millrace/embed.h"
#include "millrace/http.h"
#include "millrace/indexer.h"
#include "millrace/stage.h"
#include "millrace/store.h"

struct mr_counter {
    const char *label;
    _Atomic uint64_t total;
    mr_counter *next;
};

/* What mr_store_block_options binds. */
typedef struct {
    const mr_config *s3;
    const mr_config *gcp;
    const mr_config *azure;
    const mr_config *others;
} mr_store_blocks;

typedef struct {
    const mr_stage_def *def;
    void *self;
    mr_str class_name;
    mr_str name;
    bool enabled;
    mr_conditions conditions;
    mr_store_blocks stores;
    size_t batch_size;
    size_t batch_concurrency;
    size_t own_threads;         /* See mr_setup_overlap. */
    bool batches_by_worker;     /* See mr_setup_batching_by_worker. */
    bool batch_counts_children; /* Attached children count towards `batch_size`. */
    mr_counter *counters;
    mr_embed_stage *embedding; /* Its `self`, if it is an embedding stage. */
} mr_stage_plan;

/* Whether the stage runs apart from the workers, and so cuts the pipeline. */
static inline bool mr_stage_is_cut(const mr_stage_plan *stage)
{
    return !stage->def->process || stage->own_threads;
}

typedef struct {
    mr_str name;
    const mr_config *stage_list;
    int64_t threads;
    mr_stage_plan *stages; /* The enabled ones. */
    size_t stage_count;
    uint64_t fingerprint; /* Changes with anything that can change the pipeline's results. */
} mr_pipeline_plan;

typedef struct {
    const mr_connector_def *def;
    void *self;
    mr_str class_name;
    mr_str name;
    mr_str pipeline_name;
    mr_str id_prefix;
    bool collapse;
    mr_store_blocks stores;
    const mr_pipeline_plan *pipeline; /* May be NULL. */
    uint64_t fingerprint;
    bool lists_source;
    const mr_state *state; /* May be NULL. */
    mr_ledger_place state_place;
    bool hides_documents; /* They are not for a replay, so dead letters go without them. */
} mr_connector_plan;

typedef struct {
    const mr_indexer_def *def;
    void *self;
    mr_str class_name;
    mr_str type;
    int64_t batch_size;
    int64_t batch_bytes;
    int64_t batch_timeout;
    bool send_enabled;
    bool include_run_id;
    mr_str id_override_field;
    mr_str index_override_field;
    mr_str children_field;
    mr_field_filter filter;
    mr_str deletion_marker_field;
    mr_str deletion_marker_value;
    mr_str delete_by_field_field;
    mr_str delete_by_value_field;
    mr_str pipeline_name;
    double log_rate;
    mr_str routing_field;
    mr_str version_field;
    mr_version_type version_type;
    int version_choice;
    int64_t concurrency;
    int64_t max_retries; /* Negative for no limit. */
    int64_t retry_timeout;
    bool has_own_retry_timeout;
    mr_backoff backoff;
    const mr_value *retryable_codes;
    mr_str definition_path;
    const mr_value *definition;
    bool refresh;
    mr_backend_facts facts;
    uint64_t fingerprint; /* Of where documents go, and in what shape. */
} mr_indexer_plan;

/* Whether a failure with this status is worth another attempt. */
bool mr_indexer_retries(const mr_indexer_plan *plan, int http_status);

typedef struct {
    mr_str name;
    mr_str pipeline_name;
    const mr_value *input;
    const mr_value *expected;
    mr_str_list dropped;
    mr_str_map failed;
    mr_str_list ignored_fields;
    const mr_pipeline_plan *pipeline;
} mr_test_case;

/* The top-level keys. */
typedef struct {
    const mr_config *connectors;
    const mr_config *pipelines;
    const mr_config *stages;
    const mr_config *indexer;
    mr_kafka_block kafka;
    mr_str zookeeper;
    mr_str redis_url;
    mr_object_list tests; /* Of mr_test_case. */
    mr_str_list plugins;
    struct mr_runner_settings {
        int64_t connector_timeout;
        int metrics_level;
    } runner;
    struct mr_publisher_settings {
        int64_t queue_capacity;
        int64_t max_pending;
    } publisher;
    struct mr_worker_settings {
        int64_t threads;
        int64_t max_processing_seconds;
        bool exit_on_timeout;
        bool heartbeat;
        mr_str pipeline_name;
        int64_t max_retries;
    } worker;
    struct mr_log_settings {
        int64_t seconds;
        int level;
    } log;
    struct mr_dead_letter_settings {
        mr_str path;
    } dead_letter;
    mr_limits limits;
    mr_sync_settings sync;
} mr_settings;

struct mr_job {
    mr_workspace workspace;
    mr_registry *registry;
    const mr_config *root;    /* NULL when the config did not load. */
    size_t load_problems_len; /* How much of the problems' text came from loading. */
    mr_settings settings;
    mr_pipeline_plan *pipelines;
    size_t pipeline_count;
    mr_connector_plan *connectors;
    size_t connector_count;
    mr_indexer_plan indexer;
    const char *dead_letter_path; /* NULL for the default, in MR_DEAD_LETTER_FOLDER. */
    GSList *watched_paths;        /* In the arena. */
    mr_kafka_plan *kafka;         /* NULL for a local run. */
    bool is_service;              /* It reads a topic, and its config's connectors do not run. */
    bool lacks_remote_files;
    mr_job *offline; /* What it was before mr_job_fetch, which still holds the config. */
    bool is_replay;
    bool has_stuck_threads; /* They may still use it, so it is never freed. */
};

/* mr_job_load, but leaving out the connectors, whose files may be on another machine. */
mr_job *mr_job_load_service(mr_registry *registry, const char *path, mr_str_list overrides);

/* mr_job_parse, by the rules of mr_config_parse_posted. */
mr_job *mr_job_parse_posted(mr_registry *registry, mr_str text, const char *name,
                            mr_str_list allowed);

#define MR_EMBEDDED_INDEXER "SQLite"
#define MR_DEAD_LETTER_FOLDER "failed"

/* The keys that the engine reads, for `describe`. */
extern const mr_option mr_top_level_options[];
extern const mr_option mr_pipeline_options[];
extern const mr_option mr_test_options[];
extern const mr_option mr_common_connector_options[];
extern const mr_option mr_common_handler_options[];
extern const mr_option mr_common_stage_options[];
extern const mr_option mr_common_indexer_options[];
extern const mr_option mr_store_block_options[];

/* For the files of this folder. */

/* What a setup's `engine` points to. */
typedef struct {
    mr_job *job;
    mr_str id_prefix;
    mr_stage_plan *stage;
    const mr_stores *stores;
    mr_connector_plan *connector;
} mr_setup_scope;

mr_setup mr_job_setup(mr_setup_scope *scope, const mr_config *block, const char *label);
/* Reports an error and returns 0 if `list` is something else. */
size_t mr_job_list_count(mr_job *job, const mr_config *list, const char *key);
/* The block's `name`, or "<kind>_<number>". */
mr_str mr_job_block_name(mr_job *job, const mr_config *block, const char *kind, size_t number);
/* The component that the block's `key` names, which it adds to the label. Reports a failure. */
const mr_component *mr_job_find_component(mr_setup *setup, mr_component_kind kind, const char *key);
/* Binds `common`, and the component's options into a new `*self`. With no component, `common` is
   still checked. Returns true if there is a component to prepare. */
bool mr_job_bind_component(mr_setup *setup, const mr_component *component, mr_binding common,
                           void **self);
void mr_job_prepare_component(mr_setup *setup, const mr_component *component, void *self);

/* Before the component is prepared, for mr_setup_stores. */
void mr_job_plan_stores(mr_setup *setup, const mr_store_blocks *blocks);
/* A workspace's `download`. */
bool mr_job_download(mr_setup *setup, const char *key, mr_str location, size_t limit, mr_buf *out);
void mr_job_plan_pipelines(mr_job *job);
/* Reports an error at `key`, and returns NULL, if there is none of that name. */
const mr_pipeline_plan *mr_job_find_pipeline(const mr_job *job, mr_setup *setup, const char *key,
                                             mr_str name);
void mr_job_plan_tests(mr_job *job);
void mr_job_plan_connectors(mr_job *job);
void mr_job_plan_indexer(mr_job *job);

#endif
