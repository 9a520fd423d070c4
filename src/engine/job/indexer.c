/* Planning the indexer. */
#include "config/keys.h"
#include "document/document.h"
#include "engine/job/job.h"
#include "millrace/json.h"

enum {
    DEFAULT_BATCH_SIZE = 100,
    MOST_DEFINITION_DEPTH = 200,
};

void mr_setup_keep_run_id(mr_setup *setup)
{
    const mr_setup_scope *scope = setup->engine;
    scope->job->indexer.include_run_id = true;
}

bool mr_setup_need_field(mr_setup *setup, mr_str field)
{
    const mr_setup_scope *scope = setup->engine;
    mr_field_filter *filter = &scope->job->indexer.filter;
    size_t count = filter->whitelist.count;
    if (count) {
        mr_str *names = mr_arena_alloc(mr_setup_arena(setup), (count + 1) * sizeof *names);
        memcpy(names, filter->whitelist.items, count * sizeof *names);
        names[count] = field;
        filter->whitelist = (mr_str_list){names, count + 1};
    }
    return mr_filter_keeps(filter, field);
}

void mr_setup_backend(mr_setup *setup, const mr_backend_facts *facts)
{
    const mr_setup_scope *scope = setup->engine;
    mr_indexer_plan *indexer = &scope->job->indexer;
    indexer->facts = *facts;
    if (facts->children_field.ptr)
        indexer->children_field = facts->children_field;
    if (facts->max_operations)
        indexer->batch_size = MIN(indexer->batch_size, (int64_t)facts->max_operations);
    if (facts->max_request_bytes)
        indexer->batch_bytes = MIN(indexer->batch_bytes, (int64_t)facts->max_request_bytes);
}

const mr_value *mr_setup_index_definition(const mr_setup *setup)
{
    const mr_setup_scope *scope = setup->engine;
    return scope->job->indexer.definition;
}

bool mr_setup_sends_versions(const mr_setup *setup)
{
    const mr_indexer_plan *indexer = &((const mr_setup_scope *)setup->engine)->job->indexer;
    return indexer->version_type != MR_VERSION_INTERNAL && indexer->version_field.ptr;
}

bool mr_setup_is_synced(const mr_setup *setup)
{
    const mr_job *job = ((const mr_setup_scope *)setup->engine)->job;
    return job->is_service ? mr_config_get(job->root, "sync") != NULL : job->settings.sync.enabled;
}

bool mr_indexer_retries(const mr_indexer_plan *plan, int http_status)
{
    for (size_t i = 0; i < mr_value_count(plan->retryable_codes); i++) {
        if (mr_value_as_int(mr_value_at(plan->retryable_codes, i)) == http_status)
            return true;
    }
    return !plan->retryable_codes && mr_http_status_is_transient(http_status);
}

/* With no backend named, the block of another one shows that the embedded index is not meant. */
static void refuse_stray_block(const mr_job *job, mr_setup *setup, const char *name)
{
    const mr_config *block = name ? mr_config_get(job->root, name) : NULL;
    if (block && mr_config_kind_of(block) == MR_CONFIG_OBJECT)
        mr_problems_error(
            &setup->workspace->problems, mr_config_place(block),
            "the config has a '%s' block but no 'indexer.type' to choose that backend", name);
}

static const mr_component *embedded_backend(mr_job *job, mr_setup *setup)
{
    const mr_component *embedded = NULL;
    mr_error err;
    if (mr_registry_find(job->registry, MR_INDEXER, MR_STR(MR_EMBEDDED_INDEXER), &embedded, &err) !=
        MR_OK)
        mr_setup_error(setup, NULL, "%s", err.message);
    for (size_t i = 0; i < mr_registry_count(job->registry); i++) {
        const mr_component *other = mr_registry_at(job->registry, i);
        if (other->abi.kind != MR_INDEXER || other == embedded)
            continue;
        refuse_stray_block(job, setup, ((const mr_indexer_def *)other)->block);
        refuse_stray_block(job, setup, ((const mr_indexer_def *)other)->block_alias);
    }
    return embedded;
}

static const mr_component *choose_backend(mr_job *job, mr_setup *setup)
{
    if (job->indexer.class_name.ptr)
        return mr_job_find_component(setup, MR_INDEXER, "class");
    if (job->indexer.type.ptr)
        return mr_job_find_component(setup, MR_INDEXER, "type");
    return embedded_backend(job, setup);
}

static void require_both(mr_setup *setup, const char *one, const char *other)
{
    if (mr_setup_has(setup, one) != mr_setup_has(setup, other))
        mr_setup_error(setup, mr_setup_has(setup, one) ? one : other,
                       "'%s' and '%s' must be given together", one, other);
}

static void require_ability(mr_setup *setup, const mr_indexer_def *def, unsigned ability,
                            const char *key)
{
    if (mr_setup_has(setup, key) && !(def->abilities & ability))
        mr_setup_error(setup, key, "the %s indexer cannot honour '%s'", def->component.name, key);
}

static void plan_retries(mr_indexer_plan *indexer, mr_setup *setup)
{
    indexer->has_own_retry_timeout = mr_setup_has(setup, "retryTimeout");
    if (!mr_setup_has(setup, "maxRetries"))
        indexer->max_retries = -1;
    for (size_t i = 0; i < mr_value_count(indexer->retryable_codes); i++) {
        int64_t code = mr_value_as_int(mr_value_at(indexer->retryable_codes, i));
        if (code != MR_NO_REPLY && (code < 300 || code > 599))
            mr_setup_error(
                setup, "retryableStatusCodes",
                "item %zu of 'retryableStatusCodes' must be -1, or a status from 300 to 599",
                i + 1);
    }
}

static void plan_versions(mr_indexer_plan *indexer, mr_setup *setup)
{
    indexer->version_type = MIN(indexer->version_choice, MR_VERSION_EXTERNAL_GTE);
    if (indexer->version_field.ptr && !mr_setup_has(setup, "versionType"))
        mr_setup_error(setup, "versionField", "'versionField' needs 'versionType'");
    if (indexer->version_type != MR_VERSION_INTERNAL && !indexer->version_field.ptr)
        mr_setup_warn(setup, "versionType", "without 'versionField', no version is sent");
}

static void read_definition(mr_indexer_plan *indexer, mr_setup *setup)
{
    mr_str text;
    if (!indexer->definition_path.ptr ||
        !mr_setup_read_text(setup, "createIndex", indexer->definition_path, &text))
        return;
    mr_json_scan scan = {.max_depth = MOST_DEFINITION_DEPTH};
    const mr_value *definition;
    mr_error err;
    if (mr_json_parse(mr_setup_arena(setup), text, &scan, &definition, &err) != MR_OK)
        mr_setup_error(setup, "createIndex", "%s: %s", indexer->definition_path.ptr, err.message);
    else if (mr_value_kind(definition) != MR_OBJECT || scan.offset < text.len)
        mr_setup_error(setup, "createIndex", "%s must hold one JSON object",
                       indexer->definition_path.ptr);
    else
        indexer->definition = definition;
}

static const mr_config *find_block(mr_job *job, const mr_indexer_def *def)
{
    const mr_config *block = def->block ? mr_config_get(job->root, def->block) : NULL;
    if (block || !def->block_alias || !(block = mr_config_get(job->root, def->block_alias)))
        return block;
    mr_problems_warn(&job->workspace.problems, mr_config_place(block),
                     "'%s' is an old spelling of '%s'", def->block_alias, def->block);
    return block;
}

static void plan_backend(mr_job *job, mr_setup *common)
{
    mr_indexer_plan *indexer = &job->indexer;
    const mr_indexer_def *def = indexer->def;
    require_ability(common, def, MR_CAN_ROUTE_INDEX, "indexOverrideField");
    require_ability(common, def, MR_CAN_DELETE, "deletionMarkerField");
    require_ability(common, def, MR_CAN_DELETE_BY_FIELD, "deleteByFieldField");
    require_ability(common, def, MR_CAN_ROUTE_SHARD, "routingField");
    require_ability(common, def, MR_CAN_VERSION, "versionType");
    require_ability(common, def, MR_CAN_CREATE_INDEX, "createIndex");
    if (!indexer->batch_size && mr_setup_has(common, "batchByteSize"))
        indexer->batch_size = INT64_MAX;
    if (!indexer->batch_size)
        indexer->batch_size =
            def->default_batch_size ? def->default_batch_size : DEFAULT_BATCH_SIZE;

    mr_setup setup = mr_job_setup(common->engine, find_block(job, def), def->block);
    if (common->block)
        setup.fallback = mr_config_place(common->block);
    if (mr_job_bind_component(&setup, &def->component, (mr_binding){0}, &indexer->self))
        mr_job_prepare_component(&setup, &def->component, indexer->self);
    mr_setup_fingerprint(&setup,
                         (mr_str){(const char *)&common->fingerprint, sizeof common->fingerprint});
    indexer->fingerprint = setup.fingerprint;
}

void mr_job_plan_indexer(mr_job *job)
{
    mr_indexer_plan *indexer = &job->indexer;
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->settings.indexer, "indexer");
    bool run_id_is_needed = indexer->include_run_id;
    mr_setup_bind(&setup, &(mr_binding){mr_common_indexer_options, indexer}, 1, 0);
    indexer->include_run_id |=
        run_id_is_needed || mr_str_list_has(indexer->filter.whitelist, MR_FIELD_RUN_ID);
    require_both(&setup, "deletionMarkerField", "deletionMarkerFieldValue");
    require_both(&setup, "deleteByFieldField", "deleteByFieldValue");
    plan_retries(indexer, &setup);
    plan_versions(indexer, &setup);
    read_definition(indexer, &setup);

    indexer->def = (const mr_indexer_def *)choose_backend(job, &setup);
    if (indexer->def)
        plan_backend(job, &setup);
}
