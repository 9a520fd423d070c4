#include "engine/embedding/query.h"

#include "engine/embedding/embedder.h"
#include "engine/job/job.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    DEEPEST_SETTING = 8
};

static mr_status embed_one(mr_embed_stage *stage, mr_embed_text *text, mr_arena *arena,
                           mr_error *err)
{
    const mr_embed_model *model = &stage->embedder->model;
    if (model->measure)
        MR_TRY(model->measure(stage, text, arena, err));
    return mr_embed_checked(stage, &(mr_embed_call){text, 1, .arena = arena}, err);
}

static mr_status open_and_embed(mr_job *job, mr_embed_stage *stage, mr_embed_text *text,
                                mr_arena *arena, mr_error *err)
{
    const mr_embed_model *model = &stage->embedder->model;
    mr_run *run = mr_run_new(job);
    mr_status status = model->open ? model->open(stage, run, err) : MR_OK;
    if (status == MR_OK) {
        status = embed_one(stage, text, arena, err);
        if (model->close)
            model->close(stage);
    }
    mr_run_free(run);
    return status;
}

mr_status mr_embed_query_in_job(mr_job *job, const mr_embedded_field *field, mr_embed_text *text,
                                mr_arena *arena, mr_error *err)
{
    g_autoptr(GPtrArray) stages = mr_job_embedding_stages(job);
    for (guint i = 0; i < stages->len; i++) {
        mr_embed_stage *stage = stages->pdata[i];
        if (!mr_str_equal(stage->dest, field->name))
            continue;
        if (!mr_str_equal(stage->embedder->record, field->model))
            mr_log(MR_LOG_WARN, "Search",
                   "The config's model is %s, but the index was built with %s",
                   stage->embedder->record.ptr, field->model.ptr);
        return open_and_embed(job, stage, text, arena, err);
    }
    return mr_fail(err, MR_ERR_CONFIG, "the config has no embedding stage that writes '%s'",
                   mr_text_excerpt(field->name).text);
}

/* Written afresh from the parsed JSON, the config can hold no substitution or include. */
static mr_job *job_of(mr_registry *registry, const mr_value *settings, mr_arena *arena)
{
    settings = mr_value_with_member(arena, settings, MR_STR("source"),
                                    mr_value_string(arena, MR_STR("query")));
    settings = mr_value_with_member(arena, settings, MR_STR("embedDocument"), mr_value_bool(true));
    settings = mr_value_with_member(arena, settings, MR_STR("embedChildren"), mr_value_bool(false));
    mr_buf text = {0};
    mr_buf_append(&text, MR_STR("tests: [], stages: ["));
    mr_json_write_value(&text, settings);
    mr_buf_put(&text, ']');
    mr_job *job = mr_job_parse(registry, mr_arena_copy(arena, mr_buf_str(&text)), "recorded model");
    mr_buf_free(&text);
    return job;
}

/* An index may come from anywhere, so it can set only the keys that the stage itself records: not
   a proxy, say, through which the user's key would go. */
static mr_status check_stage(const mr_job *job, const mr_value *settings, mr_error *err)
{
    if (mr_job_error_count(job))
        return mr_fail(err, MR_ERR_CONFIG, "%.*s", MR_STR_ARG(mr_text_trim(mr_job_problems(job))));
    const mr_pipeline_plan *pipeline = &job->pipelines[0];
    const mr_embed_stage *stage = pipeline->stage_count ? pipeline->stages[0].embedding : NULL;
    if (!stage)
        return mr_fail(err, MR_ERR_CONFIG, "the recorded model is not an embedding stage");
    for (size_t i = 0; i < mr_value_member_count(settings); i++) {
        mr_str key = mr_value_member_name(settings, i);
        if (!mr_value_member(stage->embedder->model.settings, key))
            return mr_fail(err, MR_ERR_CONFIG,
                           "the recorded model has '%s', which an index cannot set",
                           mr_text_excerpt(key).text);
    }
    return MR_OK;
}

mr_status mr_embed_query(mr_registry *registry, const mr_embedded_field *field, mr_embed_text *text,
                         mr_arena *arena, mr_error *err)
{
    const mr_value *settings;
    if (mr_json_parse(arena, field->model, &(mr_json_scan){DEEPEST_SETTING}, &settings, err) !=
            MR_OK ||
        mr_value_kind(settings) != MR_OBJECT)
        return mr_fail(err, MR_ERR_CONFIG, "the recorded model is not a JSON object");
    mr_job *job = job_of(registry, settings, arena);
    mr_status status = check_stage(job, settings, err);
    if (status == MR_OK)
        status = open_and_embed(job, job->pipelines[0].stages[0].embedding, text, arena, err);
    mr_job_free(job);
    return status;
}
