/* The words that tell whether a full stop ends a sentence. */
#ifndef MR_CHUNKING_LEXICON_H
#define MR_CHUNKING_LEXICON_H

#include "millrace/base.h"

enum {
    MR_WORD_LEADS = 1 << 0,       /* "Dr.", "e.g.": something always follows. */
    MR_WORD_ABBREVIATES = 1 << 1, /* "etc.", "Inc.": may also end a sentence. */
    MR_WORD_NUMBERS = 1 << 2,     /* "No.", "fig.", "step": goes with the number after it. */
    MR_WORD_STARTS = 1 << 3,      /* "The", "How": with a capital, seldom anything but a start. */
};

/* The roles of a word, less its final full stop, in any letter case. */
unsigned mr_word_roles(mr_str word);

#endif
