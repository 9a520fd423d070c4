/* Java's replacement templates: `$1`, `${name}`, and a backslash to quote the next character. */
#ifndef MR_STAGES_REPLACEMENT_H
#define MR_STAGES_REPLACEMENT_H

#include "millrace/regex.h"

/* Literal text or, when that is absent, a group. */
typedef struct {
    mr_str text;
    size_t group;
} mr_replacement_part;

typedef struct {
    const mr_replacement_part *parts;
    size_t count;
    const char *fault; /* Why the text is no template for this regex, and so is literal; or NULL. */
} mr_replacement;

/* The result borrows `text`. */
mr_replacement mr_replacement_parse(mr_arena *arena, mr_str text, const mr_regex *regex);
/* Appends it for the current match. Returns false, part way, if `out` would pass `limit` bytes. */
bool mr_replacement_append(const mr_replacement *replacement, const mr_matcher *matcher,
                           mr_buf *out, size_t limit);

#endif
