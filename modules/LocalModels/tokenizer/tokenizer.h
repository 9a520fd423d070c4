/* Text to token ids, as the `tokenizers` library does it from a model's tokenizer.json. */
#ifndef MR_MODELS_TOKENIZER_H
#define MR_MODELS_TOKENIZER_H

#include "millrace/value.h"

/* Threads may share one. */
typedef struct tokenizer tokenizer;

/* Byte offsets into the text that was given. */
typedef struct {
    uint32_t start, end;
} span;

typedef struct {
    int32_t id;
    span origin;
    bool starts_word;
} token;

typedef struct {
    token *items;
    size_t count;
    size_t capacity;
} token_list;

/* The special tokens around every sequence, such as [CLS] and [SEP]. */
typedef struct {
    token_list before, after;
} token_frame;

/* Reads tokenizer.json, or else BERT's vocab.txt. Fails with MR_ERR_CONFIG. */
mr_status tokenizer_load(const char *folder, tokenizer **loaded, mr_error *err);
void tokenizer_free(tokenizer *t);
const token_frame *tokenizer_frame(const tokenizer *t);
bool tokenizer_is_word_piece(const tokenizer *t);

/* All the tokens of a text, without the frame. Fails with MR_ERR_DOCUMENT. */
mr_status tokenize(const tokenizer *t, mr_arena *arena, mr_str text, token_list *tokens,
                   mr_error *err);
/* At most `limit` of them, reading little more of the text than that takes. */
mr_status tokenize_start(const tokenizer *t, mr_arena *arena, mr_str text, size_t limit,
                         token_list *tokens, bool *was_cut, mr_error *err);

#endif
