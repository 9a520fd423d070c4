/* A set of texts in an arena. It borrows them. */
#ifndef MR_STAGES_TEXT_SET_H
#define MR_STAGES_TEXT_SET_H

#include "millrace/base.h"

typedef struct {
    mr_str *slots;
    size_t mask;
    uint64_t glances; /* Of all that it holds: most other texts are turned away by these. */
} mr_text_set;

/* An empty set, which must not be given more than `most` texts. */
mr_text_set mr_text_set_new(mr_arena *arena, size_t most);
/* Returns whether the text is new. */
bool mr_text_set_add(mr_text_set *set, mr_str text);
bool mr_text_set_has(const mr_text_set *set, mr_str text);

#endif
