/* The parts of a tokenizer: added tokens, normalizers, pre-tokenizers and the model. */
#ifndef MR_MODELS_TOKENIZER_PARTS_H
#define MR_MODELS_TOKENIZER_PARTS_H

#include <glib.h>

#include "../settings.h"
#include "millrace/regex.h"
#include "tokenizer.h"

/* Pieces */

/* A stretch of text on its way to tokens, which knows where each of its bytes came from. */
typedef struct {
    mr_str text;
    const span *origins;
} piece;

typedef struct {
    mr_arena *arena;
    piece *items;
    size_t count;
    size_t capacity;
} piece_list;

typedef struct {
    mr_arena *arena;
    char *bytes;
    span *origins;
    size_t len;
    size_t capacity;
} piece_writer;

piece piece_of_text(mr_arena *arena, mr_str text);
piece piece_slice(piece p, size_t start, size_t end);
/* Where the bytes from `start` to `end`, at least one, came from. */
span piece_origin(piece p, size_t start, size_t end);
/* The character at `*at`, which moves past it. */
uint32_t piece_next(piece p, size_t *at);
/* The first offset from `at` on, and the last from `at` back to `floor`, that is no white space. */
size_t piece_skip_space(piece p, size_t at);
size_t piece_skip_space_back(piece p, size_t at, size_t floor);
/* With room for a changed copy of `in`. */
piece_writer piece_writer_for(mr_arena *arena, piece in);
void piece_put(piece_writer *out, mr_str bytes, span origin);
void piece_put_char(piece_writer *out, uint32_t c, span origin);
void piece_put_slice(piece_writer *out, piece p, size_t start, size_t end);
piece piece_written(const piece_writer *out);
/* Leaves out an empty piece. */
void piece_list_add(piece_list *list, piece p);
void token_list_add(mr_arena *arena, token_list *list, int32_t id, span origin);
/* A character's general category, as a U_GC_*_MASK, in the tables that `tokenizers` has. */
uint32_t char_category(uint32_t c);

/* Steps: a normalizer turns a piece into one piece, a pre-tokenizer into any number. */

typedef struct step step;
struct step {
    mr_status (*apply)(const step *s, piece in, piece_list *out, mr_error *err);
    const mr_value *settings;
    mr_regex *pattern;
    mr_str table;
};

typedef struct {
    const char *type;
    mr_status (*apply)(const step *s, piece in, piece_list *out, mr_error *err);
    mr_status (*prepare)(step *s, mr_arena *arena, mr_error *err); /* Optional. */
} step_kind;

/* Both end with `{0}`. */
extern const step_kind normalizer_kinds[];
extern const step_kind pre_tokenizer_kinds[];

mr_status charsmap_prepare(step *s, mr_arena *arena, mr_error *err);
mr_status charsmap_apply(const step *s, piece in, piece_list *out, mr_error *err);
/* Compiles the step's `pattern` setting. */
mr_status step_prepare_pattern(step *s, mr_arena *arena, mr_error *err);
/* Adds the text before each match of the step's pattern, then the match, and last what is left.
   So matches have odd places in the list, and it has empty pieces too. */
mr_status step_cut_at_matches(const step *s, piece in, piece_list *parts, mr_error *err);

/* Models: each turns a word into tokens. */

#define NO_TOKEN (-1)

typedef struct vocabulary vocabulary;
struct vocabulary {
    void (*encode)(const vocabulary *v, mr_arena *arena, piece word, token_list *out);
    GHashTable *ids;
    size_t longest; /* The bytes of the longest entry. */
    int32_t unknown;
    /* WordPiece */
    mr_str continuation;
    size_t max_word_characters;
    /* Unigram */
    double *scores;
    double unknown_score;
    /* BPE */
    GHashTable *merges;
    bool ignores_merges;
};

mr_status vocabulary_load(vocabulary *v, mr_arena *arena, const mr_value *model, mr_error *err);
void vocabulary_clear(vocabulary *v);
int32_t vocabulary_find(const vocabulary *v, mr_str text);
mr_status bpe_load(vocabulary *v, mr_arena *arena, const mr_value *model, mr_error *err);

/* What tokenizer.json would hold, for a BERT model that has only vocab.txt; else NULL. */
mr_status describe_bert_tokenizer(mr_arena *arena, const char *folder, const mr_value **json,
                                  mr_error *err);
mr_status refuse_tokenizer_part(const char *part, mr_str name, mr_error *err);

#endif
