/* The distinct words of one field of one document, in lower case, and where each occurs. */
#ifndef MR_STAGES_QUERY_WORD_INDEX_H
#define MR_STAGES_QUERY_WORD_INDEX_H

#include "millrace/value.h"

typedef struct mr_occurrence {
    int64_t position; /* Words of different values are further apart than any phrase can reach. */
    struct mr_occurrence *next;
} mr_occurrence;

typedef struct mr_word {
    mr_str text;
    uint64_t hash;
    mr_occurrence first;
    mr_occurrence *last;
    struct mr_word *next; /* Links all the words of the index. */
} mr_word;

typedef struct {
    mr_word *words;
    mr_word **slots;
    size_t slot_count; /* A power of two; 0 until the index is built. */
    size_t word_count;
} mr_word_index;

void mr_word_index_build(mr_word_index *index, const mr_value *values, mr_arena *arena);
uint64_t mr_word_hash(mr_str word);
/* NULL when the field lacks the word. */
const mr_word *mr_word_index_find(const mr_word_index *index, mr_str word, uint64_t hash);

#endif
