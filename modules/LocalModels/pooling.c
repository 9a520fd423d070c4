/* Reading a sentence-transformers model's own settings, and turning token states into a vector. */
#include "pooling.h"

#include <glib.h>
#include <math.h>

#include "millrace/text.h"
#include "settings.h"

static const char *const mode_names[] = {"model", "mean", "cls", "max", "lasttoken", NULL};

const mr_option pooling_options[] = {
    {.name = "pooling",
     .type = MR_OPT_CHOICE,
     .choices = mode_names,
     .default_value = "model",
     .help = "How the states of a text's tokens become one vector.",
     .offset = offsetof(pooling, mode)},
    {.name = "normalize",
     .type = MR_OPT_BOOL,
     .help = "Scale each vector to length 1. By default, as the model says.",
     .offset = offsetof(pooling, normalizes)},
    {.name = "documentPrefix",
     .type = MR_OPT_STRING,
     .help = "Put before each text, such as \"passage: \" for E5. By default, the model's prompt.",
     .offset = offsetof(pooling, document_prefix)},
    {.name = "queryPrefix",
     .type = MR_OPT_STRING,
     .help = "Put before the query of millrace search. By default, the model's prompt.",
     .offset = offsetof(pooling, query_prefix)},
    {0},
};

void pooling_prepare(pooling *p, mr_setup *setup)
{
    p->has_normalize = mr_setup_has(setup, "normalize");
}

void pooling_describe(const pooling *p, mr_builder *keys)
{
    mr_builder_add_member(keys, MR_STR("pooling"),
                          mr_value_string(keys->arena, mr_str_from(mode_names[p->mode])));
    if (p->has_normalize)
        mr_builder_add_member(keys, MR_STR("normalize"), mr_value_bool(p->normalizes));
    if (p->query_prefix.ptr)
        mr_builder_add_member(keys, MR_STR("queryPrefix"),
                              mr_value_string(keys->arena, p->query_prefix));
}

/* Newer files name the mode; older ones have a flag for each. */
static mr_str mode_in(mr_arena *arena, const mr_value *config)
{
    static const char *const flags[][2] = {
        {"pooling_mode_cls_token", "cls"},
        {"pooling_mode_max_tokens", "max"},
        {"pooling_mode_mean_tokens", "mean"},
        {"pooling_mode_mean_sqrt_len_tokens", "mean_sqrt_len_tokens"},
        {"pooling_mode_weightedmean_tokens", "weightedmean"},
        {"pooling_mode_lasttoken", "lasttoken"},
    };
    const mr_value *named = setting(config, "pooling_mode");
    mr_str modes = MR_STR("");
    for (size_t i = 0; i < mr_value_count(named); i++)
        modes = mr_arena_printf(arena, "%s+%.*s", modes.ptr,
                                MR_STR_ARG(text_of(mr_value_at(named, i))));
    for (size_t i = 0; !named && i < MR_COUNT(flags); i++) {
        if (setting_bool(config, flags[i][0], false))
            modes = mr_arena_printf(arena, "%s+%s", modes.ptr, flags[i][1]);
    }
    return mr_str_from(modes.len ? modes.ptr + 1 : "mean");
}

static mr_status load_mode(pooling *p, mr_arena *arena, const char *folder, mr_str path,
                           mr_error *err)
{
    const char *name = mr_arena_concat(arena, path, MR_STR("/config.json")).ptr;
    const mr_value *config;
    MR_TRY(model_read_json(arena, folder, name, &config, err));
    if (!setting_bool(config, "include_prompt", true) &&
        (p->document_prefix.len || p->query_prefix.len))
        return mr_fail(err, MR_ERR_CONFIG, "pooling that leaves out the prompt is not supported");
    if (p->mode != POOL_AS_MODEL)
        return MR_OK;
    if (!config)
        return mr_fail(err, MR_ERR_CONFIG, "modules.json names %s, which is missing", name);
    mr_str mode = mode_in(arena, config);
    for (p->mode = POOL_MEAN; mode_names[p->mode]; p->mode++) {
        if (g_str_equal(mode.ptr, mode_names[p->mode]))
            return MR_OK;
    }
    return mr_fail(err, MR_ERR_CONFIG, "its pooling, '%s', is not supported",
                   mr_text_excerpt(mode).text);
}

static mr_status load_modules(pooling *p, mr_arena *arena, const char *folder, mr_error *err)
{
    const mr_value *modules;
    MR_TRY(model_read_json(arena, folder, "modules.json", &modules, err));
    for (size_t i = 0; i < mr_value_count(modules); i++) {
        const mr_value *module = mr_value_at(modules, i);
        mr_str type = mr_arena_copy(arena, setting_text(module, "type"));
        if (g_str_has_suffix(type.ptr, ".Pooling"))
            MR_TRY(load_mode(p, arena, folder, setting_text(module, "path"), err));
        else if (g_str_has_suffix(type.ptr, ".Normalize"))
            p->normalizes |= !p->has_normalize;
        else if (!g_str_has_suffix(type.ptr, ".Transformer"))
            return mr_fail(err, MR_ERR_CONFIG, "its module '%s' is not supported",
                           mr_text_excerpt(type).text);
    }
    if (p->mode == POOL_AS_MODEL) {
        mr_log(MR_LOG_WARN, "models",
               "%s does not say how the model pools, so the mean is taken, as in "
               "sentence-transformers; set 'pooling' and 'normalize' from the model's card",
               folder);
        p->mode = POOL_MEAN;
    }
    return MR_OK;
}

/* The first of these prompts that is not empty, or else the default one. */
static mr_str prompt(const mr_value *config, const char *const *names)
{
    const mr_value *prompts = setting(config, "prompts");
    for (; *names; names++) {
        if (setting_text(prompts, *names).len)
            return setting_text(prompts, *names);
    }
    return text_of(mr_value_member(prompts, setting_text(config, "default_prompt_name")));
}

mr_status pooling_load(pooling *p, mr_arena *arena, const char *folder, mr_error *err)
{
    const mr_value *config, *sentence;
    MR_TRY(model_read_json(arena, folder, "config_sentence_transformers.json", &config, err));
    MR_TRY(model_read_json(arena, folder, "sentence_bert_config.json", &sentence, err));
    p->lowers_case = setting_bool(sentence, "do_lower_case", false);
    if (!p->document_prefix.ptr)
        p->document_prefix =
            prompt(config, (const char *[]){"document", "passage", "corpus", NULL});
    if (!p->query_prefix.ptr)
        p->query_prefix = prompt(config, (const char *[]){"query", NULL});
    return load_modules(p, arena, folder, err);
}

static void pool(pooling_mode mode, const float *states, size_t length, size_t width,
                 float *restrict vector)
{
    memcpy(vector, states + (mode == POOL_LAST ? length - 1 : 0) * width, width * sizeof *vector);
    if (mode != POOL_MEAN && mode != POOL_MAX)
        return;
    for (const float *row = states + width; row < states + length * width; row += width) {
        for (size_t i = 0; i < width; i++)
            vector[i] = mode == POOL_MEAN ? vector[i] + row[i] : MAX(vector[i], row[i]);
    }
    for (size_t i = 0; mode == POOL_MEAN && i < width; i++)
        vector[i] /= (float)length;
}

mr_status pooling_apply(const pooling *p, const float *states, size_t length, size_t width,
                        float *vector, mr_error *err)
{
    pool(p->mode, states, length, width, vector);
    double squares = 0;
    for (size_t i = 0; i < width; i++)
        squares += (double)vector[i] * vector[i];
    if (!isfinite(squares))
        return mr_fail(err, MR_ERR_DOCUMENT, "the model gave a vector that is not finite");
    float norm = (float)fmax(sqrt(squares), 1e-12);
    for (size_t i = 0; p->normalizes && i < width; i++)
        vector[i] /= norm;
    return MR_OK;
}
