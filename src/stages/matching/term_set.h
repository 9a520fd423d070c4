/* The terms of some dictionaries, made ready to be searched for. Workers share one set. */
#ifndef MR_STAGES_TERM_SET_H
#define MR_STAGES_TERM_SET_H

#include "stages/matching/dictionary_file.h"
#include "stages/matching/trie.h"

typedef enum {
    MR_CASE_KEPT,
    MR_CASE_FOLDED,  /* By character. Terms that differ only in case remain separate terms. */
    MR_CASE_LOWERED, /* As whole strings. Terms that differ only in case are duplicates. */
} mr_term_case;

typedef struct {
    uint32_t row;             /* An offset into the rows of all the files, one after another. */
    uint32_t key_length : 31; /* In bytes, as it is searched for. */
    uint32_t has_variant : 1; /* The next term has the same key. */
} mr_term;

typedef struct {
    const mr_dictionary_file *const *files;
    mr_term_case letter_case;
    mr_trie trie;
    const mr_term *terms; /* By the trie's key index. */
} mr_term_set;

/* Of duplicates the first wins. Both report an error at `key` and return NULL on failure. */
const mr_term_set *mr_term_set_load(mr_setup *setup, const char *key, mr_str_list locations,
                                    mr_term_case letter_case);
const mr_term_set *mr_term_set_of(mr_setup *setup, const char *key, mr_str_list terms,
                                  mr_term_case letter_case);

/* A text in the form that is compared with the set's keys. */
mr_str mr_term_set_key(const mr_term_set *set, mr_str text, mr_arena *arena);
/* The term as its dictionary spells it. */
mr_str mr_term_spelling(const mr_term_set *set, const mr_term *term);
/* Absent when the row has none. */
mr_str mr_term_payload(const mr_term_set *set, const mr_term *term);
/* Java's String.compareTo of two spellings. */
int mr_term_compare(const mr_term_set *set, const mr_term *a, const mr_term *b);

#endif
