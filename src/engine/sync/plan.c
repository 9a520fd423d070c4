/* `millrace plan`: a synced run in which nothing is sent, and the ledger's changes are undone. */
#include <inttypes.h>

#include "engine/sync/sync.h"

enum {
    BYTES_PER_TOKEN = 4 /* Usual for English prose. */
};

/* It stands in for an embedding stage. */
typedef struct {
    const mr_embed_stage *embedding;
    mr_run *run;
} token_counter;

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    ((token_counter *)self)->run = run;
    return MR_OK;
}

static void count_text(const token_counter *counter, mr_doc *doc)
{
    size_t bytes = mr_doc_text(doc, counter->embedding->source).len;
    counter->run->sync.tokens += (bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN;
}

static mr_status count_tokens(void *self, mr_doc *doc, mr_error *err)
{
    const token_counter *counter = self;
    if (counter->embedding->embed_document)
        count_text(counter, doc);
    const mr_value *children = counter->embedding->embed_children ? mr_doc_children(doc) : NULL;
    for (size_t i = 0; i < mr_value_count(children); i++) {
        mr_doc *child;
        MR_TRY(mr_doc_from_object(mr_doc_arena(doc), mr_value_at(children, i), &child, err));
        count_text(counter, child);
    }
    return MR_OK;
}

/* Only the stages up to the last embedding matter. Those that wait on a service are left out. */
static void cut_down(mr_pipeline_plan *pipeline, mr_arena *arena)
{
    static const mr_stage_def counter_def = {
        .component = {MR_STAGE_ABI, .name = "TokenCounter", .size = sizeof(token_counter)},
        .start = start,
        .process = count_tokens};
    size_t count = 0;
    size_t needed = 0;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        mr_stage_plan stage = pipeline->stages[i];
        if (stage.embedding) {
            token_counter *counter = mr_arena_alloc(arena, sizeof *counter);
            *counter = (token_counter){stage.embedding};
            stage = (mr_stage_plan){&counter_def, counter, .name = stage.name,
                                    .conditions = stage.conditions};
            needed = count + 1;
        }
        if (!mr_stage_is_cut(&stage))
            pipeline->stages[count++] = stage;
    }
    pipeline->stage_count = needed;
}

void mr_plan_prepare(mr_job *job)
{
    job->settings.sync.only_plans = true;
    for (size_t i = 0; i < job->pipeline_count; i++)
        cut_down(&job->pipelines[i], job->workspace.arena);
    /* A feed or a topic might never end. */
    for (size_t i = 0; i < job->connector_count; i++) {
        if (!job->connectors[i].lists_source)
            job->connectors[i].pipeline = NULL;
    }
}

void mr_plan_write(const mr_run *run, mr_buf *out)
{
    const mr_sync_result *sync = &run->sync;
    if (sync->has_drifted)
        mr_buf_append(out, MR_STR("The index was dropped or replaced: all would be sent again.\n"));
    mr_buf_printf(out, "Add:       %" PRIu64 " documents\n", sync->added);
    mr_buf_printf(out, "Update:    %" PRIu64 " documents\n", sync->updated);
    mr_buf_printf(out, "Delete:    %" PRIu64 " documents%s%.*s\n", sync->lost,
                  sync->examples.len ? ": " : "", MR_STR_ARG(mr_buf_str(&sync->examples)));
    mr_buf_printf(out, "Unchanged: %" PRIu64 " files, and %" PRIu64 " other documents\n",
                  sync->unchanged_units, sync->unchanged);
    mr_buf_printf(out, "Embed:     about %" PRIu64 " tokens\n", sync->tokens);
    if (sync->withheld)
        mr_buf_printf(out, "%" PRIu64 " missing documents would be kept until all can be read.\n",
                      sync->withheld);
    if (sync->is_guarded)
        mr_buf_append(out, MR_STR("That is more than sync.maxDeleteFraction, so nothing would be "
                                  "deleted without --allow-deletes.\n"));
}
