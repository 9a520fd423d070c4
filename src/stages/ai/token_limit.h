/* Keeping a text within OpenAIEmbed's `maxTokens`, with a tokenizer that is fetched when needed. */
#ifndef MR_STAGES_AI_TOKEN_LIMIT_H
#define MR_STAGES_AI_TOKEN_LIMIT_H

#include "millrace/embed.h"
#include "millrace/http.h"

typedef struct {
    int64_t max_tokens;
    mr_str path;
    mr_str url;
    struct mr_tokenizer_source *source;
} mr_token_limit;

extern const mr_option mr_token_limit_options[];

void mr_token_limit_prepare(mr_token_limit *limit, mr_setup *setup, mr_str proxy);
/* From any thread. Cuts the text, and sets its tokens to their number or a bound on it. */
mr_status mr_token_limit_apply(const mr_token_limit *limit, mr_run *run, mr_embed_text *text,
                               mr_error *err);

#endif
