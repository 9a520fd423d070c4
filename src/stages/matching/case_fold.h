/* Lower case, one character at a time. */
#ifndef MR_STAGES_CASE_FOLD_H
#define MR_STAGES_CASE_FOLD_H

#include "millrace/base.h"

/* Unlike mr_text_lower, gives one character for each, whatever its neighbours are. */
mr_str mr_fold_characters(mr_arena *arena, mr_str text);

#endif
