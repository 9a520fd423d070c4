/* Planning the indexer. */
#include "document/document.h"
#include "engine/job/job.h"

#define EMBEDDED_INDEXER "SQLite"

enum {
    DEFAULT_BATCH_SIZE = 100
};

const mr_option mr_common_indexer_options[] = {
    {.name = "type",
     .type = MR_OPT_STRING,
     .help = "The backend; by default " EMBEDDED_INDEXER ".",
     .offset = offsetof(mr_indexer_plan, type)},
    {.name = "class",
     .type = MR_OPT_STRING,
     .help = "The backend, by Lucille's class name. It wins over type.",
     .offset = offsetof(mr_indexer_plan, class_name)},
    {.name = "batchSize",
     .type = MR_OPT_INT,
     .min = "1",
     .help = "The most documents in a batch. By default 100 (SQLite: 10000), or no limit if only "
             "batchByteSize is set.",
     .offset = offsetof(mr_indexer_plan, batch_size)},
    {.name = "batchByteSize",
     .type = MR_OPT_SIZE,
     .default_value = "8MiB",
     .min = "1",
     .help = "The most encoded bytes in a batch. A larger document travels alone.",
     .offset = offsetof(mr_indexer_plan, batch_bytes)},
    {.name = "batchTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "100",
     .min = "0",
     .help = "The longest that a batch waits after its first document.",
     .offset = offsetof(mr_indexer_plan, batch_timeout)},
    {.name = "sendEnabled",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "With false, nothing is opened or sent, and every document counts as indexed.",
     .offset = offsetof(mr_indexer_plan, send_enabled)},
    {.name = "idOverrideField",
     .type = MR_OPT_FIELD,
     .help = "A field whose value is sent as the document's id.",
     .offset = offsetof(mr_indexer_plan, id_override_field)},
    {.name = "indexOverrideField",
     .type = MR_OPT_FIELD,
     .help = "A field that names the document's index. Each index is batched apart.",
     .offset = offsetof(mr_indexer_plan, index_override_field)},
    {.name = "whitelist",
     .type = MR_OPT_STRING_LIST,
     .help = "The only fields to send, of attached children too.",
     .offset = offsetof(mr_indexer_plan, filter.whitelist)},
    {.name = "blacklist",
     .type = MR_OPT_STRING_LIST,
     .help = "Fields not to send.",
     .offset = offsetof(mr_indexer_plan, filter.blacklist)},
    {.name = "includeRunId",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Send the run_id field. It is also sent when the whitelist or a CSV column names it.",
     .offset = offsetof(mr_indexer_plan, include_run_id)},
    {.name = "childDocumentsField",
     .type = MR_OPT_FIELD,
     .default_value = "children",
     .help = "The field under which attached children are sent.",
     .offset = offsetof(mr_indexer_plan, children_field)},
    {.name = "deletionMarkerField",
     .type = MR_OPT_FIELD,
     .help = "A document is a deletion when this field has deletionMarkerFieldValue.",
     .offset = offsetof(mr_indexer_plan, deletion_marker_field)},
    {.name = "deletionMarkerFieldValue",
     .type = MR_OPT_STRING,
     .help = "The value that marks a deletion.",
     .offset = offsetof(mr_indexer_plan, deletion_marker_value)},
    {.name = "deleteByFieldField",
     .type = MR_OPT_FIELD,
     .help = "In a deletion, the field that names the indexed field to match. Without it, the "
             "deletion is by id.",
     .offset = offsetof(mr_indexer_plan, delete_by_field_field)},
    {.name = "deleteByFieldValue",
     .type = MR_OPT_FIELD,
     .help = "In a deletion, the field that holds the value to match.",
     .offset = offsetof(mr_indexer_plan, delete_by_value_field)},
    {.name = "pipeline",
     .type = MR_OPT_STRING,
     .help = "For Lucille's standalone indexers. A local run does not use it.",
     .offset = offsetof(mr_indexer_plan, pipeline_name)},
    {.name = "logRate",
     .type = MR_OPT_NUMBER,
     .help = "Accepted, as in Lucille, and not used.",
     .offset = offsetof(mr_indexer_plan, log_rate)},
    {0},
};

void mr_setup_keep_run_id(mr_setup *setup)
{
    const mr_setup_scope *scope = setup->engine;
    scope->job->indexer.include_run_id = true;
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
    if (mr_registry_find(job->registry, MR_INDEXER, MR_STR(EMBEDDED_INDEXER), &embedded, &err) !=
        MR_OK)
        mr_setup_error(setup, NULL, "%s", err.message);
    for (size_t i = 0; i < mr_registry_count(job->registry); i++) {
        const mr_component *other = mr_registry_at(job->registry, i);
        if (other->abi.kind == MR_INDEXER && other != embedded)
            refuse_stray_block(job, setup, ((const mr_indexer_def *)other)->block);
    }
    static const char *const lucille_blocks[] = {"opensearch", "elasticsearch", "elastic",
                                                 "solr",       "pinecone",      "weaviate"};
    for (size_t i = 0; i < MR_COUNT(lucille_blocks); i++)
        refuse_stray_block(job, setup, lucille_blocks[i]);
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

static void plan_backend(mr_job *job, mr_setup *common)
{
    mr_indexer_plan *indexer = &job->indexer;
    const mr_indexer_def *def = indexer->def;
    require_ability(common, def, MR_CAN_ROUTE_INDEX, "indexOverrideField");
    require_ability(common, def, MR_CAN_DELETE, "deletionMarkerField");
    require_ability(common, def, MR_CAN_DELETE_BY_FIELD, "deleteByFieldField");
    if (!indexer->batch_size && mr_setup_has(common, "batchByteSize"))
        indexer->batch_size = INT64_MAX;
    if (!indexer->batch_size)
        indexer->batch_size =
            def->default_batch_size ? def->default_batch_size : DEFAULT_BATCH_SIZE;

    mr_setup setup = mr_job_setup(
        common->engine, def->block ? mr_config_get(job->root, def->block) : NULL, def->block);
    if (common->block)
        setup.fallback = mr_config_place(common->block);
    if (mr_job_bind_component(&setup, &def->component, (mr_binding){0}, &indexer->self))
        mr_job_prepare_component(&setup, &def->component, indexer->self);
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

    indexer->def = (const mr_indexer_def *)choose_backend(job, &setup);
    if (indexer->def)
        plan_backend(job, &setup);
}
