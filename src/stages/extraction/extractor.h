/* A worker's millrace-extract, started when first needed and again after it has died. */
#ifndef MR_STAGES_EXTRACTION_EXTRACTOR_H
#define MR_STAGES_EXTRACTION_EXTRACTOR_H

#include "millrace/input.h"
#include "millrace/process.h"

typedef struct {
    const char *const *arguments;
    int64_t time_limit;
    int64_t memory_limit;
    size_t reply_limit;
    mr_cancel *cancel;
    mr_process *process;
} mr_extractor;

typedef struct {
    mr_str text;              /* Valid UTF-8. It lasts until the next call. */
    const mr_value *metadata; /* Names and values in turn. */
    const mr_value *warnings;
} mr_extracted;

/* `name` and `type` are hints, and can be absent. */
mr_status mr_extractor_read(mr_extractor *extractor, mr_input *input, uint64_t size, mr_str name,
                            mr_str type, mr_arena *arena, mr_extracted *result, mr_error *err);
void mr_extractor_stop(mr_extractor *extractor);

#endif
