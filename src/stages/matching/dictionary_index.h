/* Finding a dictionary's row by its whole term. */
#ifndef MR_STAGES_DICTIONARY_INDEX_H
#define MR_STAGES_DICTIONARY_INDEX_H

#include "stages/matching/dictionary_file.h"

typedef struct mr_dictionary_index mr_dictionary_index;

/* Built once for all of a job's stages. Of rows with the same term, the last wins. */
const mr_dictionary_index *mr_dictionary_index_of(mr_setup *setup, const mr_dictionary_file *file,
                                                  bool ignore_case);
/* The start of the row, or NULL. If the index ignores case, `term` must be in lower case. */
const char *mr_dictionary_find(const mr_dictionary_index *index, mr_str term, mr_arena *scratch);

#endif
