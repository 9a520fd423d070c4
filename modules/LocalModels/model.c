/* What LocalEmbed and RecognizeEntities share: finding, opening and running a model. */
#include "model.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "encoder.h"
#include "files.h"
#include "hub.h"
#include "settings.h"

const mr_component *const mr_plugin_components[] = {&local_embed_stage.component,
                                                    &recognize_entities_stage.component, NULL};

const mr_option model_options[] = {
    {.name = "model",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "A model's folder, or its name on Hugging Face as owner/name.",
     .offset = offsetof(model_source, name)},
    {.name = "revision",
     .type = MR_OPT_STRING,
     .default_value = "main",
     .non_empty = true,
     .help = "Branch, tag or commit to download.",
     .offset = offsetof(model_source, revision)},
    {.name = "pathToStoreModel",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .tuning = true,
     .help =
         "Folder that keeps downloaded models. By default, millrace/models in the user's cache.",
     .offset = offsetof(model_source, store)},
    {.name = "onnxFile",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "File of the model to run, such as onnx/model_quantized.onnx. By default "
             "onnx/model.onnx, model.onnx or model.safetensors.",
     .offset = offsetof(model_source, onnx_file)},
    {.name = "maxTokens",
     .type = MR_OPT_INT,
     .min = "8",
     .help = "Most tokens that the model reads at once. By default, its own setting, or 128 "
             "for entities.",
     .offset = offsetof(model_source, max_tokens)},
    {0},
};

/* Preparing */

static mr_str kept(mr_arena *arena, char *allocated)
{
    mr_str copy = mr_arena_copy(arena, mr_str_from(allocated));
    g_free(allocated);
    return copy;
}

/* NULL when the folder has none. */
static const char *find_network(const model_source *source)
{
    static const char *const usual[] = {ONNX_FILES, WEIGHTS_FILE};
    if (source->onnx_file.ptr)
        return model_has_file(source->folder, source->onnx_file.ptr) ? source->onnx_file.ptr : NULL;
    for (size_t i = 0; i < MR_COUNT(usual); i++) {
        if (model_has_file(source->folder, usual[i]))
            return usual[i];
    }
    return NULL;
}

static mr_status lacks_network(const model_source *source, mr_error *err)
{
    return mr_fail(err, MR_ERR_CONFIG, "%s has no %s", source->folder,
                   source->onnx_file.ptr ? source->onnx_file.ptr
                                         : "onnx/model.onnx, model.onnx or " WEIGHTS_FILE);
}

/* By content, not by time, so that copies on several machines agree. */
static void fingerprint_file(mr_setup *setup, const char *path)
{
    char piece[1 << 16];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return;
    for (size_t length = sizeof piece; length == sizeof piece;) {
        length = fread(piece, 1, sizeof piece, file);
        mr_setup_fingerprint(setup, (mr_str){piece, length});
    }
    (void)fclose(file);
}

static void prepare_folder(model_source *source, mr_setup *setup)
{
    const char *path = mr_setup_local_path(setup, "model", source->name);
    if (!path)
        return;
    source->folder = kept(mr_setup_arena(setup), g_canonicalize_filename(path, NULL)).ptr;
    const char *network = find_network(source);
    mr_error err;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        mr_setup_error(setup, "model", "'%s' is neither a folder nor a name like owner/name", path);
    } else if (!network) {
        lacks_network(source, &err);
        mr_setup_error(setup, "model", "%s", err.message);
    } else {
        g_autofree char *file = g_build_filename(path, network, NULL);
        fingerprint_file(setup, file);
    }
}

/* The plain form is the one that Lucille's JlamaEmbed uses. */
static char *stored_name(const model_source *source)
{
    GString *name = g_string_new(source->name.ptr);
    g_strdelimit(name->str, "/", '_');
    if (!g_str_equal(source->revision.ptr, "main"))
        g_string_append_uri_escaped(g_string_append_c(name, '@'), source->revision.ptr, NULL,
                                    false);
    if (source->onnx_file.ptr)
        g_string_append_uri_escaped(g_string_append_c(name, '+'), source->onnx_file.ptr, NULL,
                                    false);
    return g_string_free(name, false);
}

static void prepare_download(model_source *source, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    if (source->store.ptr)
        source->store = kept(arena, g_canonicalize_filename(source->store.ptr, NULL));
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "millrace", "models", NULL);
    g_autofree char *name = stored_name(source);
    source->folder =
        kept(arena, g_build_filename(source->store.ptr ? source->store.ptr : usual, name, NULL))
            .ptr;
    source->hub = hub_setup(setup);
}

void model_prepare(model_source *source, mr_setup *setup)
{
    source->onnx = mr_setup_module(setup, "onnx");
    const char *file = source->onnx_file.ptr;
    if (file && (strstr(file, "..") || !g_str_has_suffix(file, ".onnx")))
        mr_setup_error(setup, "onnxFile", "'%s' is not an .onnx file inside the model", file);
    else if (hub_is_model_name(source->name) && !g_file_test(source->name.ptr, G_FILE_TEST_IS_DIR))
        prepare_download(source, setup);
    else
        prepare_folder(source, setup);
}

static void describe_text(mr_builder *keys, mr_str key, mr_str text)
{
    if (text.ptr)
        mr_builder_add_member(keys, key, mr_value_string(keys->arena, text));
}

void model_describe(const model_source *source, mr_builder *keys)
{
    describe_text(keys, MR_STR("model"), source->hub ? source->name : mr_str_from(source->folder));
    describe_text(keys, MR_STR("revision"), source->revision);
    describe_text(keys, MR_STR("pathToStoreModel"), source->store);
    describe_text(keys, MR_STR("onnxFile"), source->onnx_file);
    if (source->max_tokens)
        mr_builder_add_member(keys, MR_STR("maxTokens"),
                              mr_value_int(keys->arena, source->max_tokens));
}

/* Opening */

static mr_status find_length(model *m, model_output output, mr_error *err)
{
    enum {
        USUAL = 512,
        TAGGING = 128,
        NO_REAL_LIMIT = 1 << 20
    };
    const char *folder = m->source->folder;
    const mr_value *sentence, *tokens;
    MR_TRY(model_read_json(m->arena, folder, "sentence_bert_config.json", &sentence, err));
    MR_TRY(model_read_json(m->arena, folder, "tokenizer_config.json", &tokens, err));
    int64_t positions = encoder_positions(m->config);
    int64_t length = setting_int(sentence, "max_seq_length",
                                 setting_int(tokens, "model_max_length", NO_REAL_LIMIT));
    if (length < 1 || length >= NO_REAL_LIMIT)
        length = positions > 0 ? positions : USUAL;
    /* Taggers learn from single sentences, and miss many names far into a long window. */
    if (output == GIVES_LABELS)
        length = MIN(length, TAGGING);
    if (positions > 0 && m->source->max_tokens > positions)
        return mr_fail(err, MR_ERR_CONFIG, "'maxTokens' is over its limit of %" G_GINT64_FORMAT,
                       positions);
    if (m->source->max_tokens)
        length = m->source->max_tokens;
    length = MIN(length, positions > 0 ? positions : NO_REAL_LIMIT);
    if ((size_t)length <= model_length(m, 0))
        return mr_fail(err, MR_ERR_CONFIG, "its special tokens leave no room for text");
    m->text_tokens = (size_t)length - model_length(m, 0);
    return MR_OK;
}

static mr_status open_network(model *m, model_output output, mr_error *err)
{
    if (!(m->network_file = find_network(m->source)))
        return lacks_network(m->source, err);
    /* The runtime refuses weights behind a link, which is how Hugging Face's cache keeps them. */
    g_autofree char *path = g_build_filename(m->source->folder, m->network_file, NULL);
    g_autofree char *real = realpath(path, NULL);
    if (!real || !g_str_equal(m->network_file, WEIGHTS_FILE))
        return m->source->onnx->open(&(onnx_source){path}, &m->session, err);

    g_autofree char *folder = g_path_get_dirname(real);
    onnx_source source = {folder};
    MR_TRY(encoder_graph(m->arena, m->config, real, output == GIVES_LABELS, &source.graph, err));
    return m->source->onnx->open(&source, &m->session, err);
}

/* So that a model which cannot run stops the run, and does not fail each document in turn. */
static mr_status try_out(model *m, mr_error *err)
{
    token_list word;
    onnx_batch batch;
    bool was_cut;
    MR_TRY(tokenize_start(m->tokenizer, m->arena, MR_STR("a"), 1, &word, &was_cut, err));
    MR_TRY(model_run(m, &(const token_list *){&word}, 1, m->arena, &batch, err));
    m->width = batch.width;
    return MR_OK;
}

mr_status model_open(model *m, const model_source *source, model_output output, mr_run *run,
                     mr_error *err)
{
    *m = (model){source, mr_arena_new()};
    if (source->hub && !model_has_file(source->folder, "config.json")) {
        const hub_request request = {source->hub, source->name.ptr, source->revision.ptr,
                                     source->onnx_file.ptr, run ? mr_run_cancel(run) : NULL};
        MR_TRY(hub_download(&request, source->folder, err));
    }
    MR_TRY(model_read_json(m->arena, source->folder, "config.json", &m->config, err));
    if (!m->config)
        return mr_fail(err, MR_ERR_CONFIG, "%s has no config.json", source->folder);
    MR_TRY(tokenizer_load(source->folder, &m->tokenizer, err));
    MR_TRY(find_length(m, output, err));
    MR_TRY(open_network(m, output, err));
    return try_out(m, err);
}

void model_close(model *m)
{
    if (m->session)
        m->source->onnx->close(m->session);
    g_clear_pointer(&m->tokenizer, tokenizer_free);
    mr_arena_free(m->arena);
    *m = (model){0};
}

mr_status model_refuse(const model_source *source, mr_error *err)
{
    if (err->status == MR_ERR_STOPPED)
        return err->status;
    err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "model '%s'", source->name.ptr);
}

mr_str model_digest(const model *m)
{
    g_autofree char *outside_weights = g_strconcat(m->network_file, "_data", NULL);
    const char *const names[] = {m->network_file, outside_weights, "config.json", TOKENIZER_FILES};
    uint64_t digest = 0;
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        g_autofree char *path = g_build_filename(m->source->folder, names[i], NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
        if (file)
            digest = XXH3_64bits_withSeed(g_mapped_file_get_contents(file),
                                          g_mapped_file_get_length(file), digest);
    }
    return mr_arena_printf(m->arena, "%016" G_GINT64_MODIFIER "x", digest);
}

/* Running */

size_t model_length(const model *m, size_t tokens)
{
    const token_frame *frame = tokenizer_frame(m->tokenizer);
    return frame->before.count + tokens + frame->after.count;
}

static int64_t *put_ids(int64_t *out, const token_list *tokens)
{
    for (size_t i = 0; i < tokens->count; i++)
        *out++ = tokens->items[i].id;
    return out;
}

mr_status model_run(const model *m, const token_list *const *rows, size_t count, mr_arena *arena,
                    onnx_batch *batch, mr_error *err)
{
    const token_frame *frame = tokenizer_frame(m->tokenizer);
    *batch = (onnx_batch){.rows = count, .length = model_length(m, rows[0]->count)};
    if (!batch->length)
        return mr_fail(err, MR_ERR_DOCUMENT, "the text has no tokens");
    int64_t *out = batch->ids = mr_arena_alloc(arena, count * batch->length * sizeof *out);
    for (size_t i = 0; i < count; i++)
        out = put_ids(put_ids(put_ids(out, &frame->before), rows[i]), &frame->after);
    return m->source->onnx->run(m->session, batch, arena, err);
}
