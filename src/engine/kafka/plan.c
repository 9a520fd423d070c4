#include "engine/kafka/plan.h"

#include "clients/counter.h"
#include "clients/kafka/admin.h"
#include "engine/kafka/service.h"

#define ANY_RUN_ID "00000000-0000-0000-0000-000000000000"

char *mr_source_topic(const mr_kafka_block *block, mr_str pipeline)
{
    return block->source_topic.ptr ? g_strdup(block->source_topic.ptr)
                                   : g_strconcat(pipeline.ptr, "_source", NULL);
}

char *mr_dest_topic(mr_str pipeline)
{
    return g_strconcat(pipeline.ptr, "_dest", NULL);
}

char *mr_fail_topic(mr_str pipeline)
{
    return g_strconcat(pipeline.ptr, "_fail", NULL);
}

char *mr_journal_topic(mr_str pipeline)
{
    return g_strconcat(pipeline.ptr, "_journal", NULL);
}

char *mr_event_topic(const mr_kafka_block *block, mr_str pipeline, mr_str run_id)
{
    if (block->event_topic.ptr)
        return g_strdup(block->event_topic.ptr);
    run_id = run_id.ptr ? run_id : MR_STR("null");
    return g_strdup_printf("%s_event_%.*s", pipeline.ptr, MR_STR_ARG(run_id));
}

static void check_topic_name(mr_setup *setup, const char *key, mr_str name)
{
    if (name.ptr && !mr_kafka_is_topic_name(name))
        mr_setup_error(setup, key,
                       "'%s' cannot be the name of a topic, which has up to 249 letters, digits, "
                       "dots, hyphens and underscores",
                       name.ptr);
}

static void check_counters(const mr_settings *settings, mr_setup *setup)
{
    if (!settings->redis_url.ptr)
        return;
    mr_counters *counters = mr_redis_counters_new(settings->redis_url.ptr);
    if (counters)
        counters->free(counters);
    else
        mr_setup_error(
            setup, "redis.url",
            "write it as redis://user:password@host:port/database; TLS is not supported");
    if (settings->zookeeper.ptr)
        mr_setup_error(setup, "redis.url", "give this or 'zookeeper.connectString', not both");
}

mr_kafka_plan *mr_kafka_check(mr_job *job)
{
    if (mr_job_error_count(job))
        return NULL;
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    mr_kafka_block *block = &job->settings.kafka;
    if (!block->client.bootstrap_servers.ptr) {
        mr_setup_error(&setup, "kafka", "'kafka.bootstrapServers' is required");
        return NULL;
    }
    for (mr_kafka_use use = 0; use < MR_KAFKA_USES && !mr_job_error_count(job); use++)
        mr_kafka_settings_prepare(&block->client, use, &setup);
    check_topic_name(&setup, "kafka.eventTopic", block->event_topic);
    check_counters(&job->settings, &setup);
    mr_kafka_plan *plan = mr_arena_zero(job->workspace.arena, sizeof *plan);
    plan->block = block;
    plan->serializer = mr_codec_find(&setup, "kafka.documentSerializer", block->serializer, true);
    mr_decoding_prepare(&plan->decoding, &setup, block->deserializer, block->tombstones);
    return mr_job_error_count(job) ? NULL : plan;
}

static void check_topics(mr_job *job, mr_role role, const mr_pipeline_plan *pipeline)
{
    const mr_kafka_block *block = &job->settings.kafka;
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    g_autofree char *longest = block->event_topic.ptr
                                   ? mr_journal_topic(pipeline->name)
                                   : mr_event_topic(block, pipeline->name, MR_STR(ANY_RUN_ID));
    if (!mr_kafka_is_topic_name(mr_str_from(longest)))
        mr_setup_error(
            &setup, "pipelines",
            "topics are named after '%s', so it can have only up to 200 letters, digits, "
            "dots, hyphens and underscores",
            pipeline->name.ptr);
    if (role != MR_ROLE_WORKER_INDEXER && role != MR_ROLE_INDEXER)
        check_topic_name(&setup, "kafka.sourceTopic", block->source_topic);
}

static const mr_pipeline_plan *without_stages(const mr_pipeline_plan *pipeline, mr_arena *arena)
{
    mr_pipeline_plan *bare = mr_arena_alloc(arena, sizeof *bare);
    *bare = *pipeline;
    bare->stage_count = 0;
    return bare;
}

static void plan_ledgers(mr_job *job, mr_role role)
{
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    const mr_indexer_def *backend = job->indexer.def;
    bool is_apart =
        (job->settings.sync.enabled &= job->indexer.send_enabled) && role == MR_ROLE_RUNNER;
    if (is_apart && !job->settings.kafka.events)
        mr_setup_error(&setup, "kafka.events", "'sync' needs events, to know what was indexed");
    if (is_apart && !backend->is_remote && backend->inspect)
        mr_setup_error(&setup, "sync",
                       "the runner checks the index and deletes from it, and a %s index is its "
                       "indexer's own file; use --mode external",
                       backend->component.name);
    for (size_t i = 0; i < job->connector_count && !job->indexer.send_enabled; i++)
        job->connectors[i].state = NULL;
}

void mr_kafka_plan_runner(mr_job *job, mr_role role)
{
    if (!(job->kafka = mr_kafka_check(job)))
        return;
    plan_ledgers(job, role);
    job->kafka->role = role;
    job->indexer.send_enabled &= role == MR_ROLE_EXTERNAL || job->settings.sync.enabled;
    /* Only events can tell it when to stop its own worker and indexer. */
    job->settings.kafka.events |= role == MR_ROLE_EXTERNAL;
    for (size_t i = 0; i < job->connector_count; i++) {
        mr_connector_plan *connector = &job->connectors[i];
        if (!connector->pipeline)
            continue;
        check_topics(job, role, connector->pipeline);
        connector->pipeline = without_stages(connector->pipeline, job->workspace.arena);
    }
}

const mr_pipeline_plan *mr_kafka_choose_pipeline(mr_job *job, const char *name)
{
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    mr_str chosen = name ? mr_str_from(name) : job->indexer.pipeline_name;
    chosen = chosen.ptr ? chosen : job->settings.worker.pipeline_name;
    if (job->pipeline_count == 1 && (!chosen.ptr || mr_str_equal(chosen, job->pipelines->name)))
        return job->pipelines;
    if (chosen.ptr)
        return mr_job_find_pipeline(job, &setup, NULL, chosen);
    mr_setup_error(&setup, "pipelines",
                   "name one after the config on the command line, or in 'worker.pipeline'");
    return NULL;
}

void mr_kafka_assign_service(mr_job *job, mr_role role, const mr_pipeline_plan *pipeline,
                             mr_arena *arena)
{
    mr_kafka_plan *plan = mr_arena_alloc(arena, sizeof *plan);
    *plan = *job->kafka;
    plan->role = role;
    if (role == MR_ROLE_INDEXER && !plan->serializer.def)
        plan->decoding.codec = (mr_codec){0};
    job->kafka = plan;
    job->connectors = mr_arena_alloc(arena, sizeof *job->connectors);
    *job->connectors = (mr_connector_plan){
        &mr_service_connector, mr_arena_zero(arena, mr_service_connector.component.size),
        .name = pipeline->name,
        .pipeline = role == MR_ROLE_INDEXER ? without_stages(pipeline, arena) : pipeline};
    job->connector_count = 1;
    job->is_service = true;
    job->indexer.send_enabled &= role != MR_ROLE_WORKER;
    job->settings.runner.connector_timeout = 0;
    job->settings.publisher.max_pending = -1;
}

void mr_kafka_plan_service(mr_job *job, mr_role role, const char *pipeline_name)
{
    if (!(job->kafka = mr_kafka_check(job)))
        return;
    const mr_pipeline_plan *pipeline = mr_kafka_choose_pipeline(job, pipeline_name);
    if (!pipeline)
        return;
    check_topics(job, role, pipeline);
    /* Nobody waits for its end, and its topic holds the records meanwhile. */
    if (!job->indexer.has_own_retry_timeout)
        job->indexer.retry_timeout = INT64_MAX;
    mr_kafka_assign_service(job, role, pipeline, job->workspace.arena);
}
