/* Failures grouped by cause, for the summary. */
#ifndef MR_ENGINE_CAUSES_H
#define MR_ENGINE_CAUSES_H

#include "engine/dead_letter.h"

typedef struct {
    pthread_mutex_t lock;
    GPtrArray *groups;
    uint64_t ungrouped; /* Failures that came after there were too many groups. */
} mr_causes;

void mr_causes_init(mr_causes *causes);
void mr_causes_clear(mr_causes *causes);
/* From any thread. Messages that differ only in their numbers and data are one cause. */
void mr_causes_add(mr_causes *causes, const mr_failure *failure);
/* The commonest first, each with one example. */
void mr_causes_write(const mr_causes *causes, mr_buf *out);

#endif
