/* Sorts the journal's claims by part in bounded memory, with a temporary file for the rest. */
#ifndef MR_ENGINE_SYNC_SPILL_H
#define MR_ENGINE_SYNC_SPILL_H

#include "engine/sync/claim.h"

typedef struct mr_spill mr_spill;

mr_spill *mr_spill_new(void);
void mr_spill_free(mr_spill *spill);
mr_status mr_spill_add(mr_spill *spill, const mr_claim *claim, mr_error *err);
/* Appends a part's claims to `out`, in the order that they were added. */
mr_status mr_spill_load(mr_spill *spill, int part, mr_buf *out, mr_error *err);

#endif
