/* An embedding stage's options, and its life from `prepare` to `stop`. */
#include "engine/embedding/embedder.h"

#include <math.h>

#include "engine/job/job.h"
#include "millrace/json.h"

static const mr_option cache_options[] = {
    {.name = "enabled",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .tuning = true,
     .help = "Keep vectors on disk, so that no text is embedded twice.",
     .offset = offsetof(struct mr_embed_cache_settings, enabled)},
    {.name = "path",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .tuning = true,
     .help = "The cache's file. By default millrace/embeddings.db in $XDG_CACHE_HOME or ~/.cache.",
     .offset = offsetof(struct mr_embed_cache_settings, path)},
    {.name = "maxSize",
     .type = MR_OPT_SIZE,
     .default_value = "\"2 GiB\"",
     .min = "\"64 KiB\"",
     .tuning = true,
     .help = "Past this size, the vectors that have gone unused longest make way.",
     .offset = offsetof(struct mr_embed_cache_settings, max_size)},
    {0},
};

const mr_option mr_embed_options[] = {
    {.name = "source",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first text is embedded. Without text there, no vector is made.",
     .offset = offsetof(mr_embed_stage, source)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .default_value = "embeddings",
     .help = "Field for the vector, replacing any value it has.",
     .offset = offsetof(mr_embed_stage, dest)},
    {.name = "cache",
     .type = MR_OPT_OBJECT,
     .options = cache_options,
     .tuning = true,
     .help = "The embedding cache.",
     .offset = offsetof(mr_embed_stage, cache)},
    {0},
};

static const char *plan_cache(mr_setup *setup, const struct mr_embed_cache_settings *cache)
{
    if (!cache->enabled)
        return NULL;
    const char *path = cache->path.ptr
                           ? mr_setup_local_path(setup, "cache.path", cache->path)
                           : mr_arena_printf(mr_setup_arena(setup), "%s/millrace/embeddings.db",
                                             g_get_user_cache_dir())
                                 .ptr;
    if (path)
        mr_setup_writes(setup, "cache.path", path);
    return path;
}

static void record_model(mr_embedder *embedder, mr_arena *arena, const char *class_name)
{
    const mr_value *own =
        embedder->model.settings ? embedder->model.settings : mr_value_empty_object();
    embedder->model.settings = mr_value_with_member(
        arena, own, MR_STR("class"), mr_value_string(arena, mr_str_from(class_name)));
    mr_buf json = {0};
    mr_json_write_value(&json, embedder->model.settings);
    embedder->record = mr_arena_copy(arena, mr_buf_str(&json));
    mr_buf_free(&json);
}

void mr_setup_embedding(mr_setup *setup, mr_embed_stage *stage, const mr_embed_model *model)
{
    if (!stage->embed_document && !stage->embed_children)
        mr_setup_error(
            setup, "embedDocument",
            "'embedDocument' and 'embedChildren' are both false, so nothing would be embedded");
    if (mr_field_is_reserved(stage->dest))
        mr_setup_error(setup, "dest", "'%s' is a reserved field", stage->dest.ptr);

    mr_embedder *embedder = stage->embedder =
        mr_arena_zero(mr_setup_arena(setup), sizeof *embedder);
    embedder->model = *model;
    embedder->model.concurrency = MAX(model->concurrency, 1);
    embedder->model.max_texts = MAX(model->max_texts, 1);
    embedder->cache_path = plan_cache(setup, &stage->cache);
    embedder->texts = mr_setup_counter(setup, "texts embedded");
    embedder->tokens =
        mr_setup_counter(setup, model->tokens_label ? model->tokens_label : "tokens embedded");
    embedder->cache_hits = mr_setup_counter(setup, "cache hits");
    embedder->textless = mr_setup_counter(setup, "docs without text");

    /* One batch more than there are threads, so that none waits for the next to be gathered. */
    mr_setup_batching(setup, MAX(model->window, model->max_texts), embedder->model.concurrency + 1);
    mr_stage_plan *plan = ((const mr_setup_scope *)setup->engine)->stage;
    plan->batch_counts_children = stage->embed_children;
    plan->embedding = stage;
    record_model(embedder, mr_setup_arena(setup), plan->def->component.name);
}

static void close_model(mr_embed_stage *stage)
{
    if (stage->embedder->model.close)
        stage->embedder->model.close(stage);
}

mr_status mr_embed_start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    mr_embed_stage *stage = self;
    mr_embedder *embedder = stage->embedder;
    embedder->run = run;
    if (embedder->model.open)
        MR_TRY(embedder->model.open(self, run, err));
    if (mr_thread_pool_new("embedder", embedder->model.concurrency, &embedder->pool, err) !=
        MR_OK) {
        close_model(stage);
        return err->status;
    }
    if (embedder->cache_path && !mr_run_is_preview(run))
        embedder->cache = mr_vector_cache_open(embedder->cache_path, stage->cache.max_size);
    return MR_OK;
}

mr_status mr_embed_stop(void *self, mr_error *err)
{
    mr_embed_stage *stage = self;
    mr_thread_pool_free(stage->embedder->pool);
    mr_vector_cache_close(g_steal_pointer(&stage->embedder->cache));
    close_model(stage);
    return MR_OK;
}

mr_status mr_embed_checked(mr_embed_stage *stage, mr_embed_call *call, mr_error *err)
{
    MR_TRY(stage->embedder->model.embed(stage, call, err));
    for (const mr_embed_text *text = call->texts; text < call->texts + call->count; text++) {
        int is_finite = 1;
        for (size_t i = 0; i < text->dimensions; i++)
            is_finite &= isfinite(text->vector[i]) != 0;
        if (!text->dimensions || !is_finite)
            return mr_fail(err, MR_ERR_DOCUMENT, "the model gave a vector %s",
                           is_finite ? "that is empty" : "with a number that is not finite");
    }
    return MR_OK;
}
