/* Reading the small languages of a config, such as selectors and JSONPath. */
#ifndef MR_FORMATS_SYNTAX_H
#define MR_FORMATS_SYNTAX_H

#include "millrace/options.h"
#include "millrace/regex.h"
#include "millrace/text.h"

/* What is compiled lives in `arena`, as long as the job. All failures are MR_ERR_CONFIG. */
typedef struct {
    mr_setup *setup;
    mr_arena *arena;
    const char *language;
    const char *text;
    const char *at;
    int depth;
    mr_error *err;
} mr_syntax;

mr_syntax mr_syntax_start(mr_setup *setup, const char *language, const char *text, mr_error *err);
/* Returns whether there was any. */
bool mr_syntax_skip_space(mr_syntax *in);

/* These pass over white space, and then over what they look for if it is there. */
bool mr_syntax_take(mr_syntax *in, const char *token);
/* In any letter case, and not as the start of a longer word. */
bool mr_syntax_take_word(mr_syntax *in, const char *word);
/* It may be negative, and is cut to the range of 32 bits. */
bool mr_syntax_take_int(mr_syntax *in, int64_t *number);
mr_status mr_syntax_expect(mr_syntax *in, const char *token);

/* Fails, saying what should have been at this place. */
mr_status mr_syntax_expected(const mr_syntax *in, const char *what);
/* Adds to `depth`, and fails if that is too great. */
mr_status mr_syntax_enter(mr_syntax *in);
mr_status mr_syntax_regex(mr_syntax *in, mr_str pattern, unsigned flags, const mr_regex **regex);

#endif
