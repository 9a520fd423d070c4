/* The embedding cache: vectors on disk, which any number of threads and processes share. */
#ifndef MR_ENGINE_EMBEDDING_CACHE_H
#define MR_ENGINE_EMBEDDING_CACHE_H

#include "millrace/base.h"

typedef struct mr_vector_cache mr_vector_cache;

typedef struct {
    uint8_t bytes[16];
} mr_vector_key;

typedef struct {
    mr_vector_key key;
    const float *numbers; /* NULL until it is known. */
    size_t dimensions;
} mr_keyed_vector;

mr_vector_key mr_vector_key_of(mr_str model_identity, mr_str text);

/* The cache only saves work, so its failures are warnings, and after one it holds nothing. So does
   NULL, which all of these take. */
mr_vector_cache *mr_vector_cache_open(const char *path, int64_t max_size);
void mr_vector_cache_close(mr_vector_cache *cache);
/* Fills in those that it has, from `arena`. */
void mr_vector_cache_get(mr_vector_cache *cache, mr_keyed_vector *const *vectors, size_t count,
                         mr_arena *arena);
/* Passes over those that have no numbers. */
void mr_vector_cache_put(mr_vector_cache *cache, mr_keyed_vector *const *vectors, size_t count);

#endif
