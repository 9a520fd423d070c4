/* What happens to the pieces of a text after it is split: cleaning, merging, overlap and limits. */
#ifndef MR_CHUNKING_MERGE_H
#define MR_CHUNKING_MERGE_H

#include "millrace/options.h"
#include "stages/chunking/chunk.h"

typedef struct {
    bool clean;
    int64_t min_length;
    int64_t max_length;
    int64_t window;
    int64_t overlap;
    int64_t overlap_percent;
    int64_t limit;
    bool has_overlap; /* Even an overlap of 0 trims each chunk. */
} mr_merge_rules;

extern const mr_option mr_merge_options[];

void mr_merge_prepare(mr_merge_rules *rules, mr_setup *setup);
void mr_merge_chunks(const mr_merge_rules *rules, mr_chunks *chunks);

#endif
