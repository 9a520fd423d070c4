/* The steps from a block of config to a prepared component, which all four kinds share. */
#include "engine/job/job.h"

mr_setup mr_job_setup(mr_setup_scope *scope, const mr_config *block, const char *label)
{
    return (mr_setup){.workspace = &scope->job->workspace,
                      .block = block,
                      .fallback = mr_config_place(scope->job->root),
                      .label = label,
                      .engine = scope};
}

size_t mr_job_list_count(mr_job *job, const mr_config *list, const char *key)
{
    if (!list || mr_config_kind_of(list) == MR_CONFIG_LIST)
        return mr_config_count(list);
    mr_problems_error(&job->workspace.problems, mr_config_place(list),
                      "'%s' must be a list: write %s: [{ ... }]", key, key);
    return 0;
}

mr_str mr_job_block_name(mr_job *job, const mr_config *block, const char *kind, size_t number)
{
    mr_str name = mr_config_text(mr_config_get(block, "name"));
    return name.ptr ? name : mr_arena_printf(job->workspace.arena, "%s_%zu", kind, number);
}

const mr_component *mr_job_find_component(mr_setup *setup, mr_component_kind kind, const char *key)
{
    const mr_setup_scope *scope = setup->engine;
    mr_str name = mr_config_text(mr_config_get(setup->block, key));
    const mr_component *component = NULL;
    mr_error err;
    if (!name.ptr)
        return NULL; /* Binding reports that it is missing. */
    if (mr_registry_find(scope->job->registry, kind, name, &component, &err) != MR_OK)
        mr_setup_error(setup, key, "%s", err.message);
    else if (setup->label)
        setup->label =
            mr_arena_printf(mr_setup_arena(setup), "%s (%s)", setup->label, component->name).ptr;
    return component;
}

bool mr_job_bind_component(mr_setup *setup, const mr_component *component, mr_binding common,
                           void **self)
{
    if (!component) {
        mr_setup_bind(setup, &common, 1, MR_BIND_ALLOW_UNKNOWN);
        return false;
    }
    *self = mr_arena_zero(mr_setup_arena(setup), component->size);
    mr_setup_fingerprint(setup, mr_str_from(component->name));
    const mr_binding bindings[] = {common, {component->options, *self}};
    return mr_setup_bind(setup, bindings, MR_COUNT(bindings), 0);
}

void mr_job_prepare_component(mr_setup *setup, const mr_component *component, void *self)
{
    if (component->prepare)
        component->prepare(self, setup);
}

mr_str mr_setup_id_prefix(const mr_setup *setup)
{
    const mr_setup_scope *scope = setup->engine;
    return scope->id_prefix.ptr ? scope->id_prefix : MR_STR("");
}
