/* The file that the JSONL and CSV indexers write. Their `self` starts with one. */
#ifndef MR_INDEXERS_OUTPUT_FILE_H
#define MR_INDEXERS_OUTPUT_FILE_H

#include <stdio.h>

#include "millrace/indexer.h"

typedef struct {
    mr_str location;
    bool append;
    const char *path; /* NULL for standard output. */
    FILE *stream;
    char *buffer;
} mr_output_file;

extern const mr_option mr_output_file_options[];

void mr_output_file_prepare(void *file, mr_setup *setup);
/* `header` is written unless the file already has content. */
mr_status mr_output_file_open(mr_output_file *file, const mr_run *run, mr_str header,
                              mr_error *err);
mr_status mr_output_file_send(void *file, mr_request *request, mr_error *err);
mr_status mr_output_file_close(void *file, mr_error *err);

#endif
