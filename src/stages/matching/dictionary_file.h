/* Dictionary files: headerless CSV whose rows are a term and then its payloads. */
#ifndef MR_STAGES_DICTIONARY_FILE_H
#define MR_STAGES_DICTIONARY_FILE_H

#include "millrace/stage.h"

/* The trimmed, unquoted cells of every row, each followed by a byte that UTF-8 never uses. */
typedef struct {
    mr_str rows;
    size_t row_count;
    size_t first_payload_line; /* 0 when every row is a lone term. */
    uint64_t hash;
} mr_dictionary_file;

/* Reads a file once for all of a job's stages. Reports an error and returns NULL on failure. */
const mr_dictionary_file *mr_dictionary_file_load(mr_setup *setup, const char *key,
                                                  mr_str location);

/* A dictionary of lone terms, taken as they are. */
const mr_dictionary_file *mr_dictionary_file_of(mr_arena *arena, mr_str_list terms);

/* Reads the cell at `*at` and moves past it. Returns whether its row has another. */
bool mr_dictionary_next_cell(const mr_dictionary_file *file, const char **at, mr_str *cell);

#endif
