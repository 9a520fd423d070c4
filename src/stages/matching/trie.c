/* Building a trie: a radix sort of its keys writes each node as it comes to it. */
#include "stages/matching/trie.h"

#include <glib.h>

enum {
    FEW_KEYS = 24, /* Up to here, insertion beats counting. */
    RANKS = 257,
};

/* Keys that agree in their first `depth` bytes, and whose node is yet to be written. */
typedef struct {
    size_t first;
    size_t count;
    size_t depth;
    size_t referrer; /* Where the node's state is to be noted; 0 for the root. */
} key_range;

typedef struct {
    mr_buf *out;
    mr_trie_key *keys;
    mr_trie_key *spare;
    GArray *pending;
} builder;

/* 0 for a key that has ended, which sorts first. */
static unsigned rank_at(const mr_trie_key *key, size_t depth)
{
    return depth < key->length ? (uint8_t)key->text[depth] + 1U : 0;
}

static void sort_few(mr_trie_key *keys, size_t count, size_t depth)
{
    for (size_t i = 1; i < count; i++) {
        mr_trie_key key = keys[i];
        unsigned rank = rank_at(&key, depth);
        size_t at = i;
        for (; at > 0 && rank_at(&keys[at - 1], depth) > rank; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

static void sort_many(mr_trie_key *keys, size_t count, size_t depth, mr_trie_key *spare)
{
    size_t starts[RANKS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[rank_at(&keys[i], depth) + 1]++;
    for (size_t rank = 1; rank < RANKS; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t i = 0; i < count; i++)
        spare[starts[rank_at(&keys[i], depth)]++] = keys[i];
    memcpy(keys, spare, count * sizeof *keys);
}

/* The first depth at which the keys differ or end. */
static size_t end_of_agreement(const mr_trie_key *keys, size_t count, size_t depth)
{
    if (count == 1)
        return keys->length;
    for (; depth < keys->length; depth++) {
        for (size_t i = 1; i < count; i++) {
            if (rank_at(&keys[i], depth) != rank_at(keys, depth))
                return depth;
        }
    }
    return depth;
}

static void put_number(char *at, size_t number)
{
    uint32_t narrow = (uint32_t)number;
    memcpy(at, &narrow, sizeof narrow);
}

/* The range is sorted by its next byte, which every key has. */
static void write_branch(builder *b, key_range range)
{
    mr_buf_put(b->out, (char)MR_TRIE_BRANCH);
    mr_buf_put(b->out, 0);
    size_t labels = b->out->len;
    guint first_child = b->pending->len;
    for (size_t at = range.first, end = at + range.count; at < end;) {
        key_range child = {.first = at, .depth = range.depth + 1};
        char label = b->keys[at].text[range.depth];
        while (at < end && b->keys[at].text[range.depth] == label)
            at++;
        child.count = at - child.first;
        mr_buf_put(b->out, label);
        g_array_append_val(b->pending, child);
    }
    b->out->data[labels - 1] = (char)(b->out->len - labels);
    for (guint i = first_child; i < b->pending->len; i++) {
        g_array_index(b->pending, key_range, i).referrer = b->out->len;
        mr_buf_reserve(b->out, sizeof(uint32_t));
        b->out->len += sizeof(uint32_t);
    }
}

static void write_node(builder *b, key_range range)
{
    mr_trie_key *keys = b->keys + range.first;
    if (range.referrer)
        put_number(b->out->data + range.referrer, b->out->len);
    size_t depth = end_of_agreement(keys, range.count, range.depth);
    mr_buf_append(b->out, mr_str_between(keys->text + range.depth, keys->text + depth));
    if (range.count <= FEW_KEYS)
        sort_few(keys, range.count, depth);
    else
        sort_many(keys, range.count, depth, b->spare);

    size_t ended = 0;
    while (ended < range.count && keys[ended].length == depth)
        ended++;
    if (ended) {
        mr_buf_put(b->out, (char)MR_TRIE_KEY);
        put_number(mr_buf_reserve(b->out, sizeof(uint32_t)), range.first);
        b->out->len += sizeof(uint32_t);
    }
    if (ended == range.count)
        mr_buf_put(b->out, (char)MR_TRIE_LEAF);
    else
        write_branch(b, (key_range){range.first + ended, range.count - ended, depth});
}

void mr_trie_build(mr_trie *trie, mr_trie_key *keys, size_t count)
{
    *trie = (mr_trie){0};
    if (count == 0)
        return;
    mr_trie_key *spare = g_new(mr_trie_key, count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(key_range));
    builder b = {&trie->bytes, keys, spare, pending};
    write_node(&b, (key_range){.count = count});
    while (pending->len) {
        key_range range = g_array_index(pending, key_range, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        write_node(&b, range);
    }
    g_free(spare);
    for (unsigned byte = 0; byte < MR_TRIE_LEAF; byte++)
        trie->from_root[byte] = mr_trie_step(trie, 0, (char)byte);
}
