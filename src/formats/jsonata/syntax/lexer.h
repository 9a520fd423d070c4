/* Reading an expression a token at a time. */
#ifndef MR_JSONATA_LEXER_H
#define MR_JSONATA_LEXER_H

#include "formats/jsonata/syntax/tree.h"

typedef enum {
    JN_TOKEN_END,
    JN_TOKEN_SYMBOL, /* `and`, `or` and `in` too. */
    JN_TOKEN_NAME,
    JN_TOKEN_VARIABLE,
    JN_TOKEN_LITERAL,
} jn_token_kind;

typedef struct {
    jn_token_kind kind;
    size_t at;
    mr_str text; /* Less a name's backticks and a variable's `$`. */
    jn_value value;
} jn_token;

typedef struct {
    jn_run *run;
    mr_str text;
    bool is_nested; /* In $eval, where every place is that of the call. */
    const char *next;
    jn_token token;
    int depth;
} jn_lexer;

/* Returns the current token and reads the next. A failure now points at that one. */
jn_token jn_advance(jn_lexer *lexer);
/* When the current token is a `/` that opens a regular expression, or a `<` that opens a signature:
   reads the rest of it. */
jn_value jn_read_regex(jn_lexer *lexer);
const jn_signature *jn_read_signature(jn_lexer *lexer);

#endif
