#include "stages/ai/token_limit.h"

#include <glib.h>
#include <pthread.h>

#include "stages/ai/cl100k.h"

#define RANKS_URL "https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken"
#define RANKS_SHA256 "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"

typedef struct mr_tokenizer_source {
    mr_http *http;
    pthread_mutex_t lock;
    bool has_tried;
    mr_cl100k *tokenizer; /* NULL if it could not be had. */
} tokenizer_source;

const mr_option mr_token_limit_options[] = {
    {.name = "maxTokens",
     .type = MR_OPT_INT,
     .default_value = "8191",
     .min = "0",
     .max = "1000000",
     .help = "Each text is cut to this many cl100k_base tokens; 0 sends it whole.",
     .offset = offsetof(mr_token_limit, max_tokens)},
    {.name = "tokenizerPath",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "A copy of cl100k_base.tiktoken, in place of the download.",
     .offset = offsetof(mr_token_limit, path)},
    {.name = "tokenizerUrl",
     .type = MR_OPT_STRING,
     .default_value = "\"" RANKS_URL "\"",
     .tuning = true,
     .help = "Where that file is downloaded from, once, when a text first has more than maxTokens "
             "bytes.",
     .offset = offsetof(mr_token_limit, url)},
    {0},
};

static void free_source(void *source)
{
    mr_cl100k_free(((tokenizer_source *)source)->tokenizer);
}

void mr_token_limit_prepare(mr_token_limit *limit, mr_setup *setup, mr_str proxy)
{
    tokenizer_source *source = limit->source =
        mr_arena_alloc(mr_setup_arena(setup), sizeof *source);
    *source =
        (tokenizer_source){.lock = PTHREAD_MUTEX_INITIALIZER, .has_tried = limit->path.ptr != NULL};
    mr_setup_defer(setup, free_source, source);
    mr_str ranks;
    mr_error err;
    if (!limit->path.ptr)
        source->http = mr_setup_http(setup, "tokenizerUrl", "the tokenizer's server", limit->url,
                                     &(mr_http_settings){.proxy = proxy, .max_redirects = 5});
    else if (mr_setup_read_text(setup, "tokenizerPath", limit->path, &ranks) &&
             mr_cl100k_new(ranks, &source->tokenizer, &err) != MR_OK)
        mr_setup_error(setup, "tokenizerPath", "'%s' is not a .tiktoken file: %s", limit->path.ptr,
                       err.message);
}

static bool is_genuine(mr_str ranks)
{
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)ranks.ptr, ranks.len);
    return g_str_equal(hash, RANKS_SHA256);
}

static mr_status download(mr_http *http, mr_run *run, mr_arena *arena, mr_str *ranks, mr_error *err)
{
    mr_http_reply reply;
    MR_TRY(mr_http_send(http, &(mr_http_call){"GET", "", .cancel = mr_run_cancel(run)}, arena,
                        &reply, err));
    *ranks = reply.body;
    return is_genuine(*ranks)
               ? MR_OK
               : mr_fail(err, MR_ERR_FATAL, "%s does not have the SHA-256 of cl100k_base.tiktoken",
                         mr_http_url(http));
}

static mr_status load(tokenizer_source *source, mr_run *run, mr_arena *arena, mr_error *err)
{
    const char *folder = mr_arena_printf(arena, "%s/millrace", g_get_user_cache_dir()).ptr;
    const char *path = mr_arena_printf(arena, "%s/cl100k_base.tiktoken", folder).ptr;
    g_autofree char *kept = NULL;
    mr_str ranks = MR_STR_NONE;
    ranks.ptr = g_file_get_contents(path, &kept, &ranks.len, NULL) ? kept : NULL;
    if (!ranks.ptr || !is_genuine(ranks)) {
        MR_TRY(download(source->http, run, arena, &ranks, err));
        /* If it cannot be kept, the next run fetches it again. */
        if (!mr_run_is_preview(run) && g_mkdir_with_parents(folder, 0700) == 0)
            g_file_set_contents(path, ranks.ptr, (gssize)ranks.len, NULL);
    }
    return mr_cl100k_new(ranks, &source->tokenizer, err);
}

static const mr_cl100k *tokenizer_of(tokenizer_source *source, mr_run *run)
{
    pthread_mutex_lock(&source->lock);
    if (!source->has_tried) {
        mr_arena *arena = mr_arena_new();
        mr_error err;
        if (load(source, run, arena, &err) != MR_OK && err.status != MR_ERR_STOPPED)
            mr_log(MR_LOG_WARN, "OpenAIEmbed",
                   "Long texts are sent whole, and fail if the server refuses them, since the "
                   "tokenizer cannot be downloaded (tokenizerPath names a copy): %s",
                   err.message);
        mr_arena_free(arena);
    }
    source->has_tried = true;
    pthread_mutex_unlock(&source->lock);
    return source->tokenizer;
}

mr_status mr_token_limit_apply(const mr_token_limit *limit, mr_run *run, mr_embed_text *text,
                               mr_error *err)
{
    /* No token is shorter than a byte. */
    text->tokens = text->text.len;
    size_t most = (size_t)limit->max_tokens;
    const mr_cl100k *tokenizer =
        most && text->text.len > most ? tokenizer_of(limit->source, run) : NULL;
    if (!tokenizer)
        return MR_OK;
    MR_TRY(mr_cl100k_cut(tokenizer, most, &text->text, &text->tokens, err));
    return text->text.len
               ? MR_OK
               : mr_fail(err, MR_ERR_DOCUMENT, "the text's first character is more than maxTokens");
}
