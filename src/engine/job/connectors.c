/* Planning connectors. */
#include "engine/job/job.h"

const mr_option mr_common_connector_options[] = {
    {.name = "class",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "The connector: its short name, or Lucille's full class name.",
     .offset = offsetof(mr_connector_plan, class_name)},
    {.name = "name",
     .type = MR_OPT_STRING,
     .help = "Its name in the summary; by default connector_1, connector_2 and so on.",
     .offset = offsetof(mr_connector_plan, name)},
    {.name = "pipeline",
     .type = MR_OPT_STRING,
     .help = "The pipeline for its documents. Not needed when the config has no pipelines list.",
     .offset = offsetof(mr_connector_plan, pipeline_name)},
    {.name = "docIdPrefix",
     .type = MR_OPT_STRING,
     .help = "Text to put before every document id.",
     .offset = offsetof(mr_connector_plan, id_prefix)},
    {.name = "collapse",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Merge consecutive documents that share an id, turning their fields into lists.",
     .offset = offsetof(mr_connector_plan, collapse)},
    {.type = MR_OPT_GROUP,
     .options = mr_store_block_options,
     .offset = offsetof(mr_connector_plan, stores)},
    {0},
};

static const mr_pipeline_plan *choose_pipeline(const mr_job *job,
                                               const mr_connector_plan *connector, mr_setup *setup)
{
    mr_str name = connector->pipeline_name;
    if (!job->settings.pipelines && (job->settings.stages || !name.ptr))
        return &job->pipelines[0];
    if (!name.ptr) {
        if (connector->def && !connector->def->pipeline_optional)
            mr_setup_error(setup, NULL, "'pipeline' is missing, so its documents would go nowhere");
        return NULL;
    }
    return mr_job_find_pipeline(job, setup, "pipeline", name);
}

static void plan_connector(mr_job *job, const mr_config *block)
{
    mr_connector_plan *connector = &job->connectors[job->connector_count];
    mr_str name = mr_job_block_name(job, block, "connector", job->connector_count + 1);
    mr_setup_scope scope = {job, .connector = connector};
    mr_setup setup = mr_job_setup(
        &scope, block, mr_arena_printf(job->workspace.arena, "connector '%s'", name.ptr).ptr);

    const mr_component *component = mr_job_find_component(&setup, MR_CONNECTOR, "class");
    bool is_bound = mr_job_bind_component(
        &setup, component, (mr_binding){mr_common_connector_options, connector}, &connector->self);
    mr_job_plan_stores(&setup, &connector->stores);
    if (is_bound) {
        connector->name = name;
        scope.id_prefix = connector->id_prefix;
        mr_job_prepare_component(&setup, component, connector->self);
    }
    connector->fingerprint = setup.fingerprint;
    connector->def = (const mr_connector_def *)component;
    connector->name = name;
    connector->pipeline = choose_pipeline(job, connector, &setup);
    for (size_t i = 0; i < job->connector_count; i++) {
        if (mr_str_equal(job->connectors[i].name, name))
            mr_setup_error(&setup, "name", "there is already a connector of this name");
    }
    job->connector_count++;
}

void mr_job_plan_connectors(mr_job *job)
{
    size_t count = mr_job_list_count(job, job->settings.connectors, "connectors");
    job->connectors = mr_arena_zero(job->workspace.arena, count * sizeof *job->connectors);
    for (size_t i = 0; i < count; i++)
        plan_connector(job, mr_config_at(job->settings.connectors, i));
}
