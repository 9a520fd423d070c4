/* The tokens of a query. */
#ifndef MR_STAGES_QUERY_LEXER_H
#define MR_STAGES_QUERY_LEXER_H

#include "millrace/base.h"

typedef enum {
    MR_TOKEN_END,
    MR_TOKEN_AND,
    MR_TOKEN_OR,
    MR_TOKEN_NOT, /* Also a minus sign. */
    MR_TOKEN_PLUS,
    MR_TOKEN_OPEN,
    MR_TOKEN_CLOSE,
    MR_TOKEN_COLON,
    MR_TOKEN_TERM,
    MR_TOKEN_WILDCARD,
    MR_TOKEN_QUOTED,
    MR_TOKEN_REGEX,
    MR_TOKEN_TILDE, /* With the number after it. */
    MR_TOKEN_BOOST,
    MR_TOKEN_RANGE_OPEN,
    MR_TOKEN_RANGE_CLOSE,
    MR_TOKEN_UNCLOSED, /* A quote or a pattern that runs to the end. */
    MR_TOKEN_STRAY,
} mr_token_kind;

typedef struct {
    mr_token_kind kind;
    mr_str text; /* As written, with any quotes and escapes. */
} mr_token;

/* The first token of `text`. */
mr_token mr_lex(mr_str text);
/* The same between the brackets of a range, where most signs are plain characters. */
mr_token mr_lex_in_range(mr_str text);
/* Resolves backslashes, and \uXXXX. Fails with MR_ERR_CONFIG. */
mr_status mr_unescape(mr_arena *arena, mr_str text, mr_str *plain, mr_error *err);

#endif
