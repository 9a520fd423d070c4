/* A set of 64-bit hashes, in about seven bytes each, whose size is known beforehand. */
#ifndef MR_ENGINE_SYNC_SET_H
#define MR_ENGINE_SYNC_SET_H

#include "millrace/base.h"

typedef struct mr_set mr_set;

/* What a member can be marked with. */
enum {
    MR_SET_SEEN = 1 << 0,
    MR_SET_BARRED = 1 << 1,
};

mr_set *mr_set_new(size_t most);
void mr_set_free(mr_set *set);
size_t mr_set_count(const mr_set *set);
/* Adds the hash if it is new, and gives it the marks. False when the set is full. */
bool mr_set_add(mr_set *set, uint64_t hash, unsigned marks);

/* These can be called from many threads at once. NULL is an empty set. */

bool mr_set_has(const mr_set *set, uint64_t hash);
bool mr_set_was_seen(const mr_set *set, uint64_t hash);
/* Marks it as seen and returns true, if it is a member that is not barred. */
bool mr_set_see(mr_set *set, uint64_t hash);

#endif
