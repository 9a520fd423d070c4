/* Splitting text into words at Unicode's word boundaries, as Lucene's standard analyser does. */
#ifndef MR_STAGES_QUERY_WORDS_H
#define MR_STAGES_QUERY_WORDS_H

#include "millrace/base.h"

/* Takes the next word off the front of `*text`. Returns false when there is none. A word of more
   than 255 UTF-16 units comes in pieces. */
bool mr_next_word(mr_str *text, mr_str *word);

#endif
