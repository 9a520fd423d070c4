/* What the engine keeps for an embedding stage. */
#ifndef MR_ENGINE_EMBEDDING_EMBEDDER_H
#define MR_ENGINE_EMBEDDING_EMBEDDER_H

#include <glib.h>

#include "base/thread_pool.h"
#include "engine/embedding/cache.h"
#include "millrace/embed.h"
#include "millrace/run.h"

typedef struct mr_embedder {
    mr_embed_model model;
    mr_str record;          /* As in mr_embedded_field. */
    const char *cache_path; /* NULL for no cache. */
    mr_counter *texts;
    mr_counter *tokens;
    mr_counter *cache_hits;
    mr_counter *textless;
    /* Between start and stop. */
    mr_run *run;
    mr_vector_cache *cache;
    mr_thread_pool *pool;
} mr_embedder;

/* The mr_embed_stage of each such stage that a connector's documents meet. */
GPtrArray *mr_job_embedding_stages(const mr_job *job);
/* The model's `embed`, and a check of what it gave. */
mr_status mr_embed_checked(mr_embed_stage *stage, mr_embed_call *call, mr_error *err);

/* The texts of a batch: one for each document or child that is to get a vector. */
typedef struct {
    size_t doc;
    size_t child; /* From 1; 0 for the document itself. */
    mr_str text;
    const struct mr_embed_result *result;
} mr_embed_target;

typedef struct mr_embed_result {
    mr_keyed_vector vector;
    const char *failure; /* Why it has no numbers. */
} mr_embed_result;

/* Returns an array of mr_embed_target, in order. */
GArray *mr_embed_gather(const mr_embed_stage *stage, mr_batch *batch);
/* Gives each document its vectors, or fails it. */
void mr_embed_store(const mr_embed_stage *stage, mr_batch *batch, const GArray *targets);

#endif
