/* Splitting text into sentences, by rules. */
#ifndef MR_CHUNKING_SENTENCES_H
#define MR_CHUNKING_SENTENCES_H

#include "millrace/base.h"

/* Takes the first sentence from `*rest`, without the white space around it. */
mr_str mr_take_sentence(mr_str *rest);

#endif
