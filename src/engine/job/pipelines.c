/* Planning pipelines and their stages. */
#include <xxhash.h>

#include "engine/job/job.h"

enum {
    DEFAULT_BATCH_SIZE = 64
};

const mr_option mr_pipeline_options[] = {
    {.name = "name",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "What connectors call it.",
     .offset = offsetof(mr_pipeline_plan, name)},
    {.name = "stages",
     .type = MR_OPT_CONFIG,
     .help = "The list of stages that each document goes through, in order.",
     .offset = offsetof(mr_pipeline_plan, stage_list)},
    {.name = "threads",
     .type = MR_OPT_INT,
     .min = "1",
     .max = "1024",
     .help = "Its number of workers, in place of worker.threads.",
     .offset = offsetof(mr_pipeline_plan, threads)},
    {0},
};

const mr_option mr_common_stage_options[] = {
    {.name = "class",
     .type = MR_OPT_STRING,
     .required = true,
     .tuning = true,
     .help = "The stage: its short name, or Lucille's full class name.",
     .offset = offsetof(mr_stage_plan, class_name)},
    {.name = "name",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "Its name in logs and dead letters; by default stage_1, stage_2 and so on.",
     .offset = offsetof(mr_stage_plan, name)},
    {.name = "enabled",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "A disabled stage is validated but does not run.",
     .offset = offsetof(mr_stage_plan, enabled)},
    {.type = MR_OPT_GROUP,
     .options = mr_condition_options,
     .offset = offsetof(mr_stage_plan, conditions)},
    {.type = MR_OPT_GROUP,
     .options = mr_store_block_options,
     .offset = offsetof(mr_stage_plan, stores)},
    {0},
};

void mr_setup_batching(mr_setup *setup, size_t max_documents, size_t concurrency)
{
    const mr_setup_scope *scope = setup->engine;
    scope->stage->batch_size = MAX(max_documents, 1);
    scope->stage->batch_concurrency = MAX(concurrency, 1);
}

void mr_setup_overlap(mr_setup *setup, size_t threads)
{
    const mr_setup_scope *scope = setup->engine;
    scope->stage->own_threads = MAX(threads, 1);
}

void mr_setup_batching_by_worker(mr_setup *setup, size_t max_documents)
{
    const mr_setup_scope *scope = setup->engine;
    mr_setup_batching(setup, max_documents, 1);
    mr_setup_overlap(setup, 1); /* The number of workers is not yet known. */
    scope->stage->batches_by_worker = true;
}

static bool has_stage_named(const mr_pipeline_plan *pipeline, mr_str name)
{
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        if (mr_str_equal(pipeline->stages[i].name, name))
            return true;
    }
    return false;
}

static void plan_stage(mr_job *job, mr_pipeline_plan *pipeline, const mr_config *block)
{
    mr_stage_plan *stage = &pipeline->stages[pipeline->stage_count];
    *stage =
        (mr_stage_plan){.enabled = true, .batch_size = DEFAULT_BATCH_SIZE, .batch_concurrency = 1};
    mr_str name = mr_job_block_name(job, block, "stage", pipeline->stage_count + 1);
    mr_setup_scope scope = {job, .stage = stage};
    mr_setup setup = mr_job_setup(
        &scope, block, mr_arena_printf(job->workspace.arena, "stage '%s'", name.ptr).ptr);

    const mr_component *component = mr_job_find_component(&setup, MR_STAGE, "class");
    stage->def = (const mr_stage_def *)component;
    bool is_bound = mr_job_bind_component(
        &setup, component, (mr_binding){mr_common_stage_options, stage}, &stage->self);
    mr_job_plan_stores(&setup, &stage->stores);
    if (is_bound)
        mr_job_prepare_component(&setup, component, stage->self);
    mr_conditions_prepare(&stage->conditions, &setup);
    stage->name = name;
    if (!stage->enabled)
        return;
    if (has_stage_named(pipeline, name))
        mr_setup_error(&setup, "name", "pipeline '%.*s' already has a stage of this name",
                       MR_STR_ARG(pipeline->name));
    pipeline->fingerprint =
        XXH3_64bits_withSeed(&setup.fingerprint, sizeof setup.fingerprint, pipeline->fingerprint);
    pipeline->stage_count++;
}

static int64_t default_threads(const mr_job *job, const mr_pipeline_plan *pipeline)
{
    if (job->settings.worker.threads)
        return job->settings.worker.threads;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        if (pipeline->stages[i].def && pipeline->stages[i].def->prefers_one_worker)
            return 1;
    }
    return mr_usable_cores();
}

static void plan_stages(mr_job *job, mr_pipeline_plan *pipeline)
{
    size_t count = mr_job_list_count(job, pipeline->stage_list, "stages");
    pipeline->stages = mr_arena_zero(job->workspace.arena, count * sizeof *pipeline->stages);
    for (size_t i = 0; i < count; i++)
        plan_stage(job, pipeline, mr_config_at(pipeline->stage_list, i));
    if (!pipeline->threads)
        pipeline->threads = default_threads(job, pipeline);
}

static void plan_pipeline(mr_job *job, const mr_config *block)
{
    mr_pipeline_plan *pipeline = &job->pipelines[job->pipeline_count];
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, block, "pipeline");
    mr_setup_bind(&setup, &(mr_binding){mr_pipeline_options, pipeline}, 1, MR_BIND_ALLOW_UNKNOWN);
    for (size_t i = 0; i < job->pipeline_count; i++) {
        if (pipeline->name.ptr && mr_str_equal(job->pipelines[i].name, pipeline->name))
            mr_setup_error(&setup, "name", "there is already a pipeline named '%s'",
                           pipeline->name.ptr);
    }
    plan_stages(job, pipeline);
    job->pipeline_count++;
}

void mr_job_plan_pipelines(mr_job *job)
{
    const mr_settings *settings = &job->settings;
    size_t count = mr_job_list_count(job, settings->pipelines, "pipelines");
    job->pipelines = mr_arena_zero(job->workspace.arena, (count + 1) * sizeof *job->pipelines);
    for (size_t i = 0; i < count; i++)
        plan_pipeline(job, mr_config_at(settings->pipelines, i));
    /* Beside `pipelines`, a top-level `stages` is just a value for substitutions. */
    if (!settings->pipelines) {
        job->pipelines[0] =
            (mr_pipeline_plan){.name = MR_STR("main"), .stage_list = settings->stages};
        plan_stages(job, &job->pipelines[job->pipeline_count++]);
    }
}

const mr_pipeline_plan *mr_job_find_pipeline(const mr_job *job, mr_setup *setup, const char *key,
                                             mr_str name)
{
    mr_suggestion suggestion = {name};
    for (size_t i = 0; job->settings.pipelines && i < job->pipeline_count; i++) {
        if (!job->pipelines[i].name.ptr)
            continue;
        if (mr_str_equal(job->pipelines[i].name, name))
            return &job->pipelines[i];
        mr_suggestion_offer(&suggestion, job->pipelines[i].name.ptr);
    }
    mr_setup_error(setup, key, "there is no pipeline named '%s'%s", name.ptr,
                   mr_suggestion_text(&suggestion, mr_setup_arena(setup)));
    return NULL;
}
