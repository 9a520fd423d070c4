/* Recognising secrets: by the name of their key, and by their place within a text. */
#ifndef MR_CONFIG_SECRETS_H
#define MR_CONFIG_SECRETS_H

#include "millrace/base.h"

#define MR_MASK "***"

bool mr_key_suggests_secret(mr_str key);
/* Sets `hidden[i]` for each byte of a credential in a URL, a connection string or a header. */
void mr_mark_credentials(mr_str text, bool *hidden);
/* Appends the text with a mask for each run of hidden bytes. */
void mr_append_masked(mr_buf *out, mr_str text, const bool *hidden);
mr_str mr_without_credentials(mr_arena *arena, mr_str text);

#endif
