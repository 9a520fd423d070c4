/*
 * A trie of UTF-8 keys, packed into one string of bytes. A state is an offset into it, where there
 * stands an optional MR_TRIE_KEY with the index of the key that ends here, and then one of:
 *   - the only byte that leads on, to the state just after it;
 *   - MR_TRIE_BRANCH, a count, that many bytes, and the state that each leads to;
 *   - MR_TRIE_LEAF.
 * UTF-8 never uses these three markers. State 0 is the root, and also stands for "no state".
 */
#ifndef MR_STAGES_TRIE_H
#define MR_STAGES_TRIE_H

#include "millrace/simd.h"

enum {
    MR_TRIE_LEAF = 0xFD,
    MR_TRIE_KEY = 0xFE,
    MR_TRIE_BRANCH = 0xFF,
};

typedef struct {
    const char *text;
    uint32_t length; /* Never 0. */
    uint32_t tag;    /* The caller's own. */
} mr_trie_key;

typedef struct {
    mr_buf bytes;
    uint32_t from_root[256];
} mr_trie;

/* Sorts the keys, keeping equal ones in order. The trie holds the index of the first of those, and
   borrows nothing. Free its `bytes` when done. */
void mr_trie_build(mr_trie *trie, mr_trie_key *keys, size_t count);

static inline uint32_t mr_trie_number(const char *at)
{
    uint32_t number;
    memcpy(&number, at, sizeof number);
    return number;
}

static inline bool mr_trie_has_key(const mr_trie *trie, uint32_t state)
{
    return (uint8_t)trie->bytes.data[state] == MR_TRIE_KEY;
}

static inline uint32_t mr_trie_key_index(const mr_trie *trie, uint32_t state)
{
    return mr_trie_number(trie->bytes.data + state + 1);
}

static MR_ALWAYS_INLINE uint32_t mr_trie_step(const mr_trie *trie, uint32_t state, char byte)
{
    if (mr_trie_has_key(trie, state))
        state += 1 + sizeof(uint32_t);
    const char *node = trie->bytes.data + state;
    if ((uint8_t)*node != MR_TRIE_BRANCH)
        return *node == byte ? state + 1 : 0;
    const char *labels = node + 2;
    size_t count = (uint8_t)node[1];
    for (size_t at = 0; at < count; at += MR_BLOCK_SIZE) {
        uint32_t found = mr_block_equal(mr_block_load(labels + at, labels + count), byte);
        if (found)
            return mr_trie_number(labels + count + (at + mr_mask_first(found)) * sizeof(uint32_t));
    }
    return 0;
}

#endif
