/* Seeding the random-data stages. */
#include "stages/random/random.h"

#include <glib.h>
#include <xxhash.h>

static void **lender(mr_setup *setup)
{
    return mr_setup_shared(setup, "random seed lender");
}

void mr_random_lend_seed(mr_random *random, mr_setup *setup)
{
    *lender(setup) = random && random->is_seeded ? random : NULL;
}

void mr_random_prepare(mr_random *random, mr_setup *setup, const char *kind, mr_str field)
{
    const mr_random *outer = *lender(setup);
    bool has_own = mr_setup_has(setup, "seed");
    random->is_seeded = has_own || outer;
    /* Not the stage's name, which changes when a stage is added before an unnamed one. */
    uint64_t seed = outer && !has_own ? outer->key : (uint64_t)random->seed;
    random->key = XXH3_64bits_withSeed(kind, strlen(kind), seed);
    random->key = mr_random_hash(random, field);
}

uint64_t mr_random_hash(const mr_random *random, mr_str id)
{
    return XXH3_64bits_withSeed(id.ptr, id.len, random->key);
}

void mr_random_begin(mr_random *random, mr_str id)
{
    if (random->is_seeded)
        random->state = mr_random_hash(random, id);
    else if (MR_UNLIKELY(!random->state))
        random->state = (uint64_t)g_random_int() << 32 | g_random_int();
}

void mr_random_count_check(mr_random_count *count, mr_setup *setup, const char *min_key,
                           const char *max_key, int64_t otherwise)
{
    bool has_min = mr_setup_has(setup, min_key);
    if (has_min != mr_setup_has(setup, max_key))
        mr_setup_error(setup, has_min ? min_key : max_key, "give both %s and %s, or neither",
                       min_key, max_key);
    else if (!has_min)
        *count = (mr_random_count){otherwise, otherwise};
    else if (count->min > count->max)
        mr_setup_error(setup, min_key, "%s must not be above %s", min_key, max_key);
}
