/* Counting and cutting text in the tokens of cl100k_base, which OpenAI's embedding models use. */
#ifndef MR_STAGES_AI_CL100K_H
#define MR_STAGES_AI_CL100K_H

#include "millrace/base.h"

/* Threads may share one. */
typedef struct mr_cl100k mr_cl100k;

/* From the text of a .tiktoken file: a token in base64 and its rank on each line. */
mr_status mr_cl100k_new(mr_str ranks, mr_cl100k **tokenizer, mr_error *err);
/* Takes NULL, and `void *` to suit mr_setup_defer. */
void mr_cl100k_free(void *tokenizer);
/* Shortens `*text`, between characters, to at most `limit` tokens, and counts those. Markers such
   as <|endoftext|> are ordinary text. */
mr_status mr_cl100k_cut(const mr_cl100k *tokenizer, size_t limit, mr_str *text, size_t *tokens,
                        mr_error *err);

#endif
