/* Which fields a job's embedding stages write, and with which models. */
#include "engine/embedding/embedder.h"
#include "engine/job/job.h"

GPtrArray *mr_job_embedding_stages(const mr_job *job)
{
    GPtrArray *stages = g_ptr_array_new();
    for (size_t c = 0; c < job->connector_count; c++) {
        const mr_pipeline_plan *pipeline = job->connectors[c].pipeline;
        for (size_t i = 0; pipeline && i < pipeline->stage_count; i++) {
            if (pipeline->stages[i].embedding)
                g_ptr_array_add(stages, pipeline->stages[i].embedding);
        }
    }
    return stages;
}

mr_embedded_fields mr_setup_embedded_fields(mr_setup *setup)
{
    g_autoptr(GPtrArray) stages =
        mr_job_embedding_stages(((const mr_setup_scope *)setup->engine)->job);
    mr_embedded_field *fields = mr_arena_alloc(mr_setup_arena(setup), stages->len * sizeof *fields);
    size_t count = 0;
    for (guint i = 0; i < stages->len; i++) {
        const mr_embed_stage *stage = stages->pdata[i];
        size_t at = 0;
        while (at < count && !mr_str_equal(fields[at].name, stage->dest))
            at++;
        if (at == count)
            fields[count++] =
                (mr_embedded_field){stage->dest, stage->source, stage->embedder->record};
        else if (!mr_str_equal(fields[at].model, stage->embedder->record))
            mr_setup_error(setup, NULL,
                           "two models write their vectors to '%s', so no query could be "
                           "compared with them all; give each its own 'dest'",
                           stage->dest.ptr);
    }
    return (mr_embedded_fields){fields, count};
}
