/* For stages that make up values: the `seed` option, and the numbers that follow from it. */
#ifndef MR_STAGES_RANDOM_H
#define MR_STAGES_RANDOM_H

#include "millrace/stage.h"

/* Part of a stage's `self`, so each worker has its own. */
typedef struct {
    int64_t seed;
    bool is_seeded;
    uint64_t key; /* Of the seed and the stage. */
    uint64_t state;
} mr_random;

#define MR_SEED_OPTION(member_offset)                                                              \
    {                                                                                              \
        .name = "seed", .type = MR_OPT_INT,                                                        \
        .help = "Makes runs repeatable: values then follow from the seed, this stage's options "   \
                "and the document's id.",                                                          \
        .offset = (member_offset) + offsetof(mr_random, seed)                                      \
    }

#define MR_RANDOM_FIELD_OPTION(member_offset)                                                      \
    {                                                                                              \
        .name = "fieldName", .type = MR_OPT_FIELD, .default_value = "data",                        \
        .help = "Field to write.", .offset = (member_offset)                                       \
    }

/* Call from `prepare`. Stages that differ in `kind` or `field` draw apart under one seed. */
void mr_random_prepare(mr_random *random, mr_setup *setup, const char *kind, mr_str field);
/* Stages that are prepared from now on, and have no seed, use this one. NULL ends that. */
void mr_random_lend_seed(mr_random *random, mr_setup *setup);
/* A number that follows from the seed, if any, the stage and `id`. */
uint64_t mr_random_hash(const mr_random *random, mr_str id);
/* Call before drawing the values of a document. */
void mr_random_begin(mr_random *random, mr_str id);

/* SplitMix64. */
static inline uint64_t mr_random_bits(mr_random *random)
{
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* From `start` to just below `end`; `start` when they are equal. */
static inline int64_t mr_random_between(mr_random *random, int64_t start, int64_t end)
{
    __uint128_t scaled = (__uint128_t)mr_random_bits(random) * ((uint64_t)end - (uint64_t)start);
    return (int64_t)((uint64_t)start + (uint64_t)(scaled >> 64));
}

/* From 0 to just below 1. */
static inline double mr_random_fraction(mr_random *random)
{
    return (double)(int64_t)(mr_random_bits(random) >> 11) * 0x1p-53;
}

/* An inclusive range of counts. */
typedef struct {
    int64_t min, max;
} mr_random_count;

/* Call from `prepare`: both keys or neither must be given, and neither means `otherwise`. */
void mr_random_count_check(mr_random_count *count, mr_setup *setup, const char *min_key,
                           const char *max_key, int64_t otherwise);

static inline size_t mr_random_count_draw(mr_random *random, mr_random_count count)
{
    return (size_t)mr_random_between(random, count.min, count.max + 1);
}

#endif
