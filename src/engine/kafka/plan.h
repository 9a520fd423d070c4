/* Planning a job for Kafka: which part of the work this process does, and on which topics. */
#ifndef MR_ENGINE_KAFKA_PLAN_H
#define MR_ENGINE_KAFKA_PLAN_H

#include "engine/kafka/codec.h"
#include "engine/run.h"

typedef enum {
    MR_ROLE_RUNNER,         /* connectors -> source topic */
    MR_ROLE_EXTERNAL,       /* The same, with a worker and an indexer in this process. */
    MR_ROLE_WORKER,         /* source topic -> stages -> dest topic */
    MR_ROLE_INDEXER,        /* dest topic -> backend */
    MR_ROLE_WORKER_INDEXER, /* source topic -> stages -> backend */
} mr_role;

struct mr_kafka_plan {
    mr_role role;
    const mr_kafka_block *block;
    mr_codec serializer;
    mr_decoding decoding;
};

/* Checks the `kafka` block beyond what a local run does. Like the next two, it adds to the job's
   problems. */
mr_kafka_plan *mr_kafka_check(mr_job *job);
void mr_kafka_plan_runner(mr_job *job, mr_role role);
/* Puts a reader of its topic in place of the job's connectors. `pipeline` may be NULL. */
void mr_kafka_plan_service(mr_job *job, mr_role role, const char *pipeline);

/* For the files of this folder. */

/* NULL after reporting that there is no such pipeline, or no obvious one. */
const mr_pipeline_plan *mr_kafka_choose_pipeline(mr_job *job, const char *name);
/* Changes a valid job, or a shallow copy of one. What is new goes in `arena`. */
void mr_kafka_assign_service(mr_job *job, mr_role role, const mr_pipeline_plan *pipeline,
                             mr_arena *arena);

/* Topic names. The caller frees them. */
char *mr_source_topic(const mr_kafka_block *block, mr_str pipeline);
char *mr_dest_topic(mr_str pipeline);
char *mr_fail_topic(mr_str pipeline);
char *mr_journal_topic(mr_str pipeline);
/* `run_id` may be absent. */
char *mr_event_topic(const mr_kafka_block *block, mr_str pipeline, mr_str run_id);

#endif
