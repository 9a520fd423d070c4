/* LocalEmbed: turn text into vectors with a sentence-transformers model on this machine. */
#include <stdatomic.h>

#include "hub.h"
#include "millrace/embed.h"
#include "millrace/text.h"
#include "model.h"
#include "pooling.h"

enum {
    BATCH_TOKENS = 512, /* More than this runs no faster, and outgrows a core's cache. */
    CALL_TOKENS = 4 * BATCH_TOKENS,
    WINDOW_TEXTS = 1024, /* Enough that most texts find others of their length. */
};

typedef struct {
    model model;
    pooling pooling;
    mr_str identity;
    atomic_size_t texts_cut;
} loaded_model;

typedef struct {
    mr_embed_stage base;
    model_source source;
    pooling pooling;
    int64_t threads;
    bool deletes_model;
    mr_str unused;
    loaded_model *loaded;
} local_embed;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = model_options, .offset = offsetof(local_embed, source)},
    {.type = MR_OPT_GROUP, .options = mr_embed_options, .offset = offsetof(local_embed, base)},
    {.name = "embedDocument",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Embed the document's own text.",
     .offset = offsetof(local_embed, base.embed_document)},
    {.name = "embedChildren",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Embed the text of each attached child.",
     .offset = offsetof(local_embed, base.embed_children)},
    {.type = MR_OPT_GROUP, .options = pooling_options, .offset = offsetof(local_embed, pooling)},
    {.name = "threads",
     .type = MR_OPT_INT,
     .min = "1",
     .max = "1024",
     .tuning = true,
     .help = "Batches to run at once. By default, one for each core.",
     .offset = offsetof(local_embed, threads)},
    {.name = "deleteModelAfter",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .tuning = true,
     .help = "Remove a downloaded model when the stage stops.",
     .offset = offsetof(local_embed, deletes_model)},
    {.name = "workingMemoryType",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "Ignored: the model's file decides the precision.",
     .offset = offsetof(local_embed, unused)},
    {.name = "workingQuantizationType",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "Ignored, likewise.",
     .offset = offsetof(local_embed, unused)},
    {0},
};

static mr_status load(const local_embed *stage, mr_run *run, mr_error *err)
{
    model *m = &stage->loaded->model;
    pooling *p = &stage->loaded->pooling;
    *p = stage->pooling;
    MR_TRY(model_open(m, &stage->source, GIVES_STATES, run, err));
    MR_TRY(pooling_load(p, m->arena, stage->source.folder, err));
    stage->loaded->identity = mr_arena_printf(
        m->arena, "local %s %zu %d %d %d %zu %.*s%.*s", model_digest(m).ptr, m->text_tokens,
        p->mode, p->normalizes, p->lowers_case, p->document_prefix.len,
        MR_STR_ARG(p->document_prefix), MR_STR_ARG(p->query_prefix));
    return MR_OK;
}

static mr_status open_model(void *self, mr_run *run, mr_error *err)
{
    const local_embed *stage = self;
    if (load(stage, run, err) == MR_OK)
        return MR_OK;
    model_close(&stage->loaded->model);
    return model_refuse(&stage->source, err);
}

static void close_model(void *self)
{
    const local_embed *stage = self;
    model *m = &stage->loaded->model;
    size_t cut = atomic_exchange(&stage->loaded->texts_cut, 0);
    if (cut)
        mr_log(MR_LOG_WARN, "LocalEmbed",
               "%s reads %zu tokens, so it saw only the start of %zu %s; ChunkText can make "
               "pieces that fit",
               stage->source.name.ptr, model_length(m, m->text_tokens), cut,
               cut == 1 ? "text" : "texts");
    model_close(m);
    if (stage->deletes_model && stage->source.hub)
        hub_remove(stage->source.folder);
}

static mr_status tokenize_text(loaded_model *loaded, mr_embed_text *text, mr_arena *scratch,
                               token_list *tokens, mr_error *err)
{
    const pooling *p = &loaded->pooling;
    mr_str prefix = text->is_query ? p->query_prefix : p->document_prefix;
    mr_str whole = prefix.len ? mr_arena_concat(scratch, prefix, text->text) : text->text;
    if (p->lowers_case)
        whole = mr_text_lower(scratch, whole);
    bool was_cut;
    MR_TRY(tokenize_start(loaded->model.tokenizer, scratch, whole, loaded->model.text_tokens,
                          tokens, &was_cut, err));
    loaded->texts_cut += was_cut;
    return MR_OK;
}

static mr_status measure(void *self, mr_embed_text *text, mr_arena *arena, mr_error *err)
{
    const local_embed *stage = self;
    mr_arena *scratch = mr_arena_new();
    token_list *tokens = text->data = mr_arena_zero(arena, sizeof *tokens);
    mr_status status = tokenize_text(stage->loaded, text, scratch, tokens, err);
    size_t size = tokens->count * sizeof(token);
    if (size)
        tokens->items = memcpy(mr_arena_alloc(arena, size), tokens->items, size);
    text->tokens = model_length(&stage->loaded->model, tokens->count);
    mr_arena_free(scratch);
    return status;
}

static mr_status embed_batch(const loaded_model *loaded, mr_embed_text *texts, size_t count,
                             mr_arena *arena, mr_error *err)
{
    const token_list **rows = mr_arena_alloc(arena, count * sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = texts[i].data;
    onnx_batch batch;
    MR_TRY(model_run(&loaded->model, rows, count, arena, &batch, err));
    for (size_t i = 0; i < count; i++) {
        float *vector = mr_arena_alloc(arena, batch.width * sizeof *vector);
        MR_TRY(pooling_apply(&loaded->pooling, batch.values + i * batch.length * batch.width,
                             batch.length, batch.width, vector, err));
        texts[i].vector = vector;
        texts[i].dimensions = batch.width;
    }
    return MR_OK;
}

/* The texts come sorted. A batch takes those of one length, so no work goes on padding. */
static mr_status embed(void *self, mr_embed_call *call, mr_error *err)
{
    const local_embed *stage = self;
    for (size_t first = 0, count; first < call->count; first += count) {
        mr_embed_text *texts = call->texts + first;
        count = 1;
        while (first + count < call->count && texts[count].tokens == texts[0].tokens &&
               count * texts[0].tokens < BATCH_TOKENS)
            count++;
        MR_TRY(embed_batch(stage->loaded, texts, count, call->arena, err));
    }
    return MR_OK;
}

static void prepare(void *self, mr_setup *setup)
{
    local_embed *stage = self;
    stage->loaded = mr_arena_zero(mr_setup_arena(setup), sizeof *stage->loaded);
    model_prepare(&stage->source, setup);
    pooling_prepare(&stage->pooling, setup);
    mr_builder keys = {mr_setup_arena(setup)};
    model_describe(&stage->source, &keys);
    pooling_describe(&stage->pooling, &keys);
    const mr_embed_model embedding = {
        .open = open_model,
        .close = close_model,
        .measure = measure,
        .embed = embed,
        .identity = &stage->loaded->identity,
        .settings = mr_builder_object(&keys),
        .concurrency = (size_t)(stage->threads ? stage->threads : mr_usable_cores()),
        .max_texts = WINDOW_TEXTS,
        .max_tokens = CALL_TOKENS,
        .pads_texts = true,
        .window = WINDOW_TEXTS,
    };
    mr_setup_embedding(setup, &stage->base, &embedding);
}

const mr_stage_def local_embed_stage = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "LocalEmbed",
            .alias = "JlamaEmbed",
            .summary = "Turn text into a vector with a model that runs on this machine.",
            .example = "model: \"Xenova/all-MiniLM-L6-v2\", source: text",
            .options = options,
            .size = sizeof(local_embed),
            .prepare = prepare,
        },
    MR_EMBED_STAGE,
};
