/*
 * Embedding a batch. One pool thread finds the texts that need the model and divides them into
 * calls, any thread takes a call, and the one that ends the last hands the batch back. So even a
 * single document with many children keeps every thread busy.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "engine/embedding/embedder.h"

/* A text, once however many targets have it. */
typedef struct {
    mr_embed_result result; /* First, so that a pointer to its vector is one to the entry. */
    mr_embed_text text;
} entry;

typedef struct {
    mr_embed_stage *stage;
    mr_batch *batch;
    GArray *targets;
    GPtrArray *missing; /* Of entry: what the calls divide. */
    atomic_size_t holders;
    pthread_mutex_t lock; /* Once calls run, it guards these two. */
    mr_arena *arena;
    mr_error fatal;
} work;

typedef struct {
    work *work;
    entry **entries;
    size_t count;
} share;

static void release(work *w)
{
    if (--w->holders)
        return;
    if (w->fatal.status == MR_OK)
        mr_embed_store(w->stage, w->batch, w->targets);
    mr_batch_complete(w->batch, w->fatal.status == MR_OK ? NULL : &w->fatal);
    g_array_unref(w->targets);
    g_ptr_array_unref(w->missing);
    mr_arena_free(w->arena);
    g_free(w);
}

static bool fails_only_documents(mr_status status)
{
    return status == MR_ERR_DOCUMENT || status == MR_ERR_SERVICE;
}

static void record_failure(work *w, entry **entries, size_t count, const mr_error *cause)
{
    pthread_mutex_lock(&w->lock);
    const char *message = mr_arena_copy(w->arena, mr_str_from(cause->message)).ptr;
    for (size_t i = 0; i < count; i++)
        entries[i]->result.failure = message;
    if (!fails_only_documents(cause->status) && w->fatal.status == MR_OK)
        w->fatal = *cause;
    pthread_mutex_unlock(&w->lock);
}

static void record_vectors(work *w, entry **entries, const mr_embed_call *call)
{
    pthread_mutex_lock(&w->lock);
    for (size_t i = 0; i < call->count; i++) {
        size_t size = call->texts[i].dimensions * sizeof(float);
        mr_keyed_vector *vector = &entries[i]->result.vector;
        vector->numbers = memcpy(mr_arena_alloc(w->arena, size), call->texts[i].vector, size);
        vector->dimensions = call->texts[i].dimensions;
    }
    pthread_mutex_unlock(&w->lock);
    mr_counter_add(w->stage->embedder->texts, call->count);
    mr_counter_add(w->stage->embedder->tokens, call->tokens);
}

static mr_status call_model(work *w, entry **entries, size_t count, size_t thread, mr_error *err)
{
    mr_embed_call call = {.count = count, .thread = thread, .arena = mr_arena_new()};
    call.texts = mr_arena_alloc(call.arena, count * sizeof *call.texts);
    for (size_t i = 0; i < count; i++) {
        call.texts[i] = entries[i]->text;
        call.tokens += call.texts[i].tokens;
    }
    mr_status status = mr_embed_checked(w->stage, &call, err);
    if (status == MR_OK)
        record_vectors(w, entries, &call);
    mr_arena_free(call.arena);
    return status;
}

static bool is_given_up(work *w)
{
    pthread_mutex_lock(&w->lock);
    if (w->fatal.status == MR_OK && mr_run_is_aborted(w->stage->embedder->run))
        mr_stopped(&w->fatal);
    bool is_over = w->fatal.status != MR_OK;
    pthread_mutex_unlock(&w->lock);
    return is_over;
}

static void embed_or_halve(work *w, entry **entries, size_t count, size_t thread)
{
    mr_error err;
    if (is_given_up(w) || call_model(w, entries, count, thread, &err) == MR_OK)
        return;
    if (err.status == MR_ERR_DOCUMENT && count > 1) {
        embed_or_halve(w, entries, count / 2, thread);
        embed_or_halve(w, entries + count / 2, count - count / 2, thread);
    } else {
        record_failure(w, entries, count, &err);
    }
}

static void run_share(void *task, size_t thread)
{
    share *s = task;
    embed_or_halve(s->work, s->entries, s->count, thread);
    mr_vector_cache_put(s->work->stage->embedder->cache, (mr_keyed_vector **)s->entries, s->count);
    release(s->work);
    g_free(s);
}

static guint hash_key(const void *key)
{
    guint hash;
    memcpy(&hash, key, sizeof hash);
    return hash;
}

static gboolean keys_are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(mr_vector_key)) == 0;
}

static GPtrArray *distinct_entries(work *w)
{
    const mr_str *identity = w->stage->embedder->model.identity;
    GPtrArray *entries = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_key, keys_are_equal);
    for (guint i = 0; i < w->targets->len; i++) {
        mr_embed_target *target = &g_array_index(w->targets, mr_embed_target, i);
        mr_vector_key key = mr_vector_key_of(*identity, target->text);
        entry *found = g_hash_table_lookup(by_key, &key);
        if (!found) {
            found = mr_arena_alloc(w->arena, sizeof *found);
            *found = (entry){.result.vector.key = key, .text.text = target->text};
            g_hash_table_insert(by_key, &found->result.vector.key, found);
            g_ptr_array_add(entries, found);
        }
        target->result = &found->result;
    }
    return entries;
}

static void find_missing(work *w)
{
    mr_embedder *embedder = w->stage->embedder;
    g_autoptr(GPtrArray) entries = distinct_entries(w);
    mr_vector_cache_get(embedder->cache, (mr_keyed_vector **)entries->pdata, entries->len,
                        w->arena);
    size_t hits = w->targets->len;
    for (guint i = 0; i < entries->len && !is_given_up(w); i++) {
        entry *e = entries->pdata[i];
        mr_error err;
        if (e->result.vector.numbers)
            continue;
        hits--;
        if (!embedder->model.measure ||
            embedder->model.measure(w->stage, &e->text, w->arena, &err) == MR_OK)
            g_ptr_array_add(w->missing, e);
        else
            record_failure(w, &e, 1, &err);
    }
    if (!is_given_up(w))
        mr_counter_add(embedder->cache_hits, hits);
}

static int longest_first(const void *a, const void *b)
{
    size_t first = (*(entry *const *)a)->text.tokens;
    size_t second = (*(entry *const *)b)->text.tokens;
    return (first < second) - (first > second);
}

static size_t count_that_fits(const mr_embed_model *model, entry *const *entries, size_t left)
{
    size_t count = 1;
    for (size_t tokens = entries[0]->text.tokens; count < MIN(left, model->max_texts); count++) {
        tokens += entries[model->pads_texts ? 0 : count]->text.tokens;
        if (model->max_tokens && tokens > model->max_tokens)
            break;
    }
    return count;
}

static void divide(void *task, size_t thread)
{
    work *w = task;
    const mr_embedder *embedder = w->stage->embedder;
    w->targets = mr_embed_gather(w->stage, w->batch);
    find_missing(w);
    if (embedder->model.pads_texts)
        g_ptr_array_sort(w->missing, longest_first);
    for (size_t done = 0; done < w->missing->len;) {
        entry **entries = (entry **)w->missing->pdata + done;
        share *s = g_new(share, 1);
        *s =
            (share){w, entries, count_that_fits(&embedder->model, entries, w->missing->len - done)};
        done += s->count;
        w->holders++;
        mr_thread_pool_add(embedder->pool, run_share, s);
    }
    release(w);
}

void mr_embed_submit(void *self, mr_batch *batch)
{
    work *w = g_new(work, 1);
    *w = (work){.stage = self,
                .batch = batch,
                .missing = g_ptr_array_new(),
                .holders = 1,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .arena = mr_arena_new()};
    mr_thread_pool_add(w->stage->embedder->pool, divide, w);
}
