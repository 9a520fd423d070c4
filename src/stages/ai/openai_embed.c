/* OpenAIEmbed: vectors from OpenAI, or from any server that speaks its protocol. */
#include <glib.h>

#include "millrace/json.h"
#include "millrace/text.h"
#include "stages/ai/openai_client.h"
#include "stages/ai/token_limit.h"

#define OPENAI_URL "https://api.openai.com/v1"

typedef struct {
    mr_embed_stage base;
    mr_str api_key;
    mr_str base_url;
    mr_str api_version;
    mr_str model_name;
    int64_t dimensions;
    int encoding;
    int64_t batch_size;
    int64_t max_request_tokens;
    int64_t concurrency;
    int64_t retry_timeout;
    mr_token_limit limit;
    mr_http_settings http;
    mr_openai_client *client;
    mr_str identity;
    mr_run *run;
} openai_embed;

static const char *const encodings[] = {"base64", "float", NULL};

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = mr_embed_options, .offset = offsetof(openai_embed, base)},
    {.name = "embedDocument",
     .type = MR_OPT_BOOL,
     .required = true,
     .help = "Embed the document's own text.",
     .offset = offsetof(openai_embed, base.embed_document)},
    {.name = "embedChildren",
     .type = MR_OPT_BOOL,
     .required = true,
     .help = "Embed the text of each attached child.",
     .offset = offsetof(openai_embed, base.embed_children)},
    {.name = "apiKey",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The key. For OpenAI itself it is required, unless OPENAI_API_KEY is set.",
     .offset = offsetof(openai_embed, api_key)},
    {.name = "modelName",
     .type = MR_OPT_STRING,
     .default_value = "text-embedding-3-small",
     .non_empty = true,
     .help = "The model, as the server names it.",
     .offset = offsetof(openai_embed, model_name)},
    {.name = "dimensions",
     .type = MR_OPT_INT,
     .min = "1",
     .help = "The length of vector to ask for, from a model that can shorten its own.",
     .offset = offsetof(openai_embed, dimensions)},
    {.name = "baseUrl",
     .type = MR_OPT_STRING,
     .default_value = "\"" OPENAI_URL "\"",
     .help = "The server's URL, up to /embeddings.",
     .offset = offsetof(openai_embed, base_url)},
    {.name = "apiVersion",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "Azure's api-version, for the URL of a deployment. The key is then sent as 'api-key'.",
     .offset = offsetof(openai_embed, api_version)},
    {.name = "encodingFormat",
     .type = MR_OPT_CHOICE,
     .choices = encodings,
     .default_value = "base64",
     .tuning = true,
     .help = "The form to ask for vectors in. Either is read.",
     .offset = offsetof(openai_embed, encoding)},
    {.name = "batchSize",
     .type = MR_OPT_INT,
     .default_value = "128",
     .min = "1",
     .max = "2048",
     .tuning = true,
     .help = "The most texts in a request.",
     .offset = offsetof(openai_embed, batch_size)},
    {.name = "maxRequestTokens",
     .type = MR_OPT_INT,
     .default_value = "300000",
     .min = "1",
     .tuning = true,
     .help = "The most tokens in a request of several texts.",
     .offset = offsetof(openai_embed, max_request_tokens)},
    {.name = "concurrency",
     .type = MR_OPT_INT,
     .default_value = "4",
     .min = "1",
     .max = "256",
     .tuning = true,
     .help = "The most requests in flight, across all workers.",
     .offset = offsetof(openai_embed, concurrency)},
    {.name = "retryTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "\"5 m\"",
     .min = "0",
     .tuning = true,
     .help = "The run stops when no request has succeeded for this long.",
     .offset = offsetof(openai_embed, retry_timeout)},
    {.type = MR_OPT_GROUP,
     .options = mr_token_limit_options,
     .offset = offsetof(openai_embed, limit)},
    {.type = MR_OPT_GROUP, .options = mr_http_options, .offset = offsetof(openai_embed, http)},
    {0},
};

/* Lucille takes these three in any letter case, and OpenAI does not. */
static mr_str name_to_send(mr_str written)
{
    static const char *const known[] = {"text-embedding-3-small", "text-embedding-3-large",
                                        "text-embedding-ada-002"};
    for (size_t i = 0; i < MR_COUNT(known); i++) {
        if (mr_str_equal_nocase(written, mr_str_from(known[i])))
            return mr_str_from(known[i]);
    }
    return written;
}

static void authenticate(const openai_embed *stage, mr_setup *setup, mr_http *http)
{
    bool is_openai = g_str_equal(mr_http_url(http), OPENAI_URL);
    /* The environment's key is OpenAI's, so no other server gets it. */
    mr_str key =
        stage->api_key.ptr || !is_openai ? stage->api_key : mr_str_from(g_getenv("OPENAI_API_KEY"));
    if (key.ptr ? mr_text_is_blank(key) : is_openai)
        mr_setup_error(setup, "apiKey",
                       stage->api_key.ptr ? "'apiKey' must not be blank"
                                          : "'apiKey' is required, unless OPENAI_API_KEY is set");
    else if (key.ptr && stage->api_version.ptr)
        mr_http_add_header(http, setup, "api-key", key, true);
    else if (key.ptr)
        mr_http_add_header(
            http, setup, "Authorization",
            mr_arena_concat(mr_setup_arena(setup), MR_STR("Bearer "), mr_text_trim(key)), true);
}

static mr_str body_start(const openai_embed *stage, mr_arena *arena)
{
    mr_buf out = {0};
    mr_buf_append(&out, MR_STR("{\"model\":"));
    mr_json_write_string(&out, stage->model_name);
    if (stage->dimensions)
        mr_buf_printf(&out, ",\"dimensions\":%" G_GINT64_FORMAT, stage->dimensions);
    mr_buf_printf(&out, ",\"encoding_format\":\"%s\",\"input\":", encodings[stage->encoding]);
    mr_str text = mr_arena_copy(arena, mr_buf_str(&out));
    mr_buf_free(&out);
    return text;
}

static void prepare_client(openai_embed *stage, mr_setup *setup, mr_http *http)
{
    mr_arena *arena = mr_setup_arena(setup);
    stage->client = mr_arena_alloc(arena, sizeof *stage->client);
    *stage->client = (mr_openai_client){
        .http = http,
        .path = stage->api_version.ptr ? mr_arena_printf(arena, "/embeddings?api-version=%s",
                                                         mr_url_escape(arena, stage->api_version))
                                             .ptr
                                       : "/embeddings",
        .body_start = body_start(stage, arena),
        .dimensions = (size_t)stage->dimensions,
        .retry_timeout = stage->retry_timeout,
    };
}

static const mr_value *settings_of(const openai_embed *stage, mr_arena *arena)
{
    mr_builder keys = {arena};
    mr_builder_add_member(&keys, MR_STR("baseUrl"),
                          mr_value_string(arena, mr_str_from(mr_http_url(stage->client->http))));
    mr_builder_add_member(&keys, MR_STR("modelName"), mr_value_string(arena, stage->model_name));
    if (stage->dimensions)
        mr_builder_add_member(&keys, MR_STR("dimensions"), mr_value_int(arena, stage->dimensions));
    if (stage->api_version.ptr)
        mr_builder_add_member(&keys, MR_STR("apiVersion"),
                              mr_value_string(arena, stage->api_version));
    if (stage->encoding)
        mr_builder_add_member(&keys, MR_STR("encodingFormat"),
                              mr_value_string(arena, mr_str_from(encodings[stage->encoding])));
    return mr_builder_object(&keys);
}

static mr_status open_model(void *self, mr_run *run, mr_error *err)
{
    openai_embed *stage = self;
    stage->run = run;
    stage->client->cancel = mr_run_cancel(run);
    return MR_OK;
}

static mr_status measure(void *self, mr_embed_text *text, mr_arena *arena, mr_error *err)
{
    const openai_embed *stage = self;
    return mr_token_limit_apply(&stage->limit, stage->run, text, err);
}

static mr_status embed(void *self, mr_embed_call *call, mr_error *err)
{
    return mr_openai_embed(((openai_embed *)self)->client, call, err);
}

static void prepare(void *self, mr_setup *setup)
{
    enum {
        LARGEST_REPLY = 256 << 20 /* 2,048 vectors of 4,096 numbers in decimal. */
    };
    openai_embed *stage = self;
    mr_arena *arena = mr_setup_arena(setup);
    stage->model_name = name_to_send(stage->model_name);
    mr_token_limit_prepare(&stage->limit, setup, stage->http.proxy);
    if (!stage->http.max_reply_size)
        stage->http.max_reply_size = LARGEST_REPLY;
    mr_http *http =
        mr_setup_http(setup, "baseUrl", "the embedding server", stage->base_url, &stage->http);
    if (!http)
        return;
    if (g_str_has_suffix(mr_http_url(http), "/embeddings"))
        mr_setup_error(setup, "baseUrl", "'baseUrl' must stop before /embeddings");
    authenticate(stage, setup, http);
    prepare_client(stage, setup, http);
    stage->identity = mr_arena_printf(arena, "%s\n%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                                      mr_http_url(http), stage->dimensions, stage->limit.max_tokens,
                                      stage->model_name.ptr);
    mr_setup_embedding(setup, &stage->base,
                       &(mr_embed_model){.open = open_model,
                                         .measure = measure,
                                         .embed = embed,
                                         .identity = &stage->identity,
                                         .settings = settings_of(stage, arena),
                                         .concurrency = (size_t)stage->concurrency,
                                         .max_texts = (size_t)stage->batch_size,
                                         .max_tokens = (size_t)stage->max_request_tokens,
                                         .tokens_label = "tokens sent"});
}

const mr_stage_def mr_stage_openai_embed = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "OpenAIEmbed",
            .summary =
                "Embed text with OpenAI or a compatible server, such as Azure, Ollama or vLLM.",
            .example = "source: text, embedDocument: false, embedChildren: true, "
                       "baseUrl: \"http://localhost:11434/v1\", modelName: nomic-embed-text",
            .options = options,
            .size = sizeof(openai_embed),
            .prepare = prepare,
        },
    MR_EMBED_STAGE,
};
