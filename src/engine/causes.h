/* Failures grouped by cause, for the summary. */
#ifndef MR_ENGINE_CAUSES_H
#define MR_ENGINE_CAUSES_H

#include "engine/dead_letter.h"

/* Any thread may use it. */
typedef struct mr_causes mr_causes;

mr_causes *mr_causes_new(void);
void mr_causes_free(mr_causes *causes);
/* Messages that differ only in their numbers and data are one cause. */
void mr_causes_add(mr_causes *causes, const mr_failure *failure);
uint64_t mr_causes_total(mr_causes *causes);
/* The commonest first, each with one example. */
void mr_causes_write(mr_causes *causes, mr_buf *out);
/* The same as members of a JSON object. */
void mr_causes_write_json(mr_causes *causes, mr_buf *out);

typedef struct {
    char text[17];
} mr_cause_key;

/* The same for all failures of one cause. It reads only `phase`, `stage` and `cause`. */
mr_cause_key mr_cause_key_of(const mr_failure *failure);

#endif
