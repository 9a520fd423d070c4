/* An open-addressed hash table of a field's words, in the document's arena. */
#include "stages/matching/query/word_index.h"

#include <xxhash.h>

#include "millrace/text.h"
#include "stages/matching/query/words.h"

enum {
    FIRST_SLOT_COUNT = 64,
    GROWTH = 4,
};
static const int64_t GAP_BETWEEN_VALUES = (int64_t)1 << 32;

uint64_t mr_word_hash(mr_str word)
{
    /* An address differs from run to run, so no text can be written to make its words collide. */
    return XXH3_64bits_withSeed(word.ptr, word.len, (uintptr_t)&GAP_BETWEEN_VALUES);
}

/* The slot that holds the word, or the empty one where it belongs. */
static mr_word **find_slot(const mr_word_index *index, mr_str text, uint64_t hash)
{
    for (uint64_t at = hash;; at++) {
        mr_word **slot = &index->slots[at & (index->slot_count - 1)];
        if (!*slot || ((*slot)->hash == hash && mr_str_equal((*slot)->text, text)))
            return slot;
    }
}

const mr_word *mr_word_index_find(const mr_word_index *index, mr_str word, uint64_t hash)
{
    return *find_slot(index, word, hash);
}

static void resize(mr_word_index *index, size_t slot_count, mr_arena *arena)
{
    index->slot_count = slot_count;
    index->slots = mr_arena_zero(arena, slot_count * sizeof(void *));
    for (mr_word *word = index->words; word; word = word->next)
        *find_slot(index, word->text, word->hash) = word;
}

static void add(mr_word_index *index, mr_str text, int64_t position, mr_arena *arena)
{
    uint64_t hash = mr_word_hash(text);
    mr_word **slot = find_slot(index, text, hash);
    mr_word *word = *slot;
    if (word) {
        word->last = word->last->next = mr_arena_alloc(arena, sizeof *word->last);
        *word->last = (mr_occurrence){position};
        return;
    }
    word = mr_arena_alloc(arena, sizeof *word);
    *word = (mr_word){text, hash, {position}, &word->first, index->words};
    index->words = *slot = word;
    if (++index->word_count > index->slot_count / 2)
        resize(index, index->slot_count * GROWTH, arena);
}

void mr_word_index_build(mr_word_index *index, const mr_value *values, mr_arena *arena)
{
    resize(index, FIRST_SLOT_COUNT, arena);
    int64_t position = 0;
    for (size_t i = 0; i < mr_value_count(values); i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), arena);
        if (!text.len)
            continue;
        text = mr_text_lower_each(arena, text);
        for (mr_str word; mr_next_word(&text, &word);)
            add(index, word, position++, arena);
        position += GAP_BETWEEN_VALUES;
    }
}
