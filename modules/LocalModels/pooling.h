/* What sentence-transformers does around the network: prompts, pooling and normalisation. */
#ifndef MR_MODELS_POOLING_H
#define MR_MODELS_POOLING_H

#include "millrace/options.h"

typedef enum {
    POOL_AS_MODEL,
    POOL_MEAN,
    POOL_CLS,
    POOL_MAX,
    POOL_LAST
} pooling_mode;

typedef struct {
    pooling_mode mode;
    bool normalizes;
    mr_str document_prefix;
    mr_str query_prefix;
    bool has_normalize; /* The user chose. */
    bool lowers_case;
} pooling;

/* For an MR_OPT_GROUP row. */
extern const mr_option pooling_options[];
void pooling_prepare(pooling *p, mr_setup *setup);
/* Adds the keys that the user gave. */
void pooling_describe(const pooling *p, mr_builder *keys);
/* Fills in what the user left to the model. */
mr_status pooling_load(pooling *p, mr_arena *arena, const char *folder, mr_error *err);
/* Makes a vector of `width` from `length` rows of that width. Fails with MR_ERR_DOCUMENT. */
mr_status pooling_apply(const pooling *p, const float *states, size_t length, size_t width,
                        float *vector, mr_error *err);

#endif
