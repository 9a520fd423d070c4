/*
 * The journal. Each claim is stored before its operation is sent, so no crash can leave an id in
 * the index that the ledger does not know. Entries are numbered from 0 in the order of delivery;
 * notes of progress say how many have settled, and which of those were refused.
 */
#ifndef MR_ENGINE_SYNC_JOURNAL_H
#define MR_ENGINE_SYNC_JOURNAL_H

#include "engine/sync/ledger.h"

typedef struct {
    /* The indexer thread's. */
    mr_buf block;
    uint32_t entries;
    /* Under the ledger's lock. */
    int64_t blocks;
    uint32_t settled;
    mr_buf refused;
} mr_journal;

/* Also makes it ready for another use, once a merge has emptied the stored one. */
void mr_journal_clear(mr_journal *journal);
/* From the indexer's thread. Nothing is stored until the flush. */
mr_status mr_journal_add(mr_journal *journal, mr_ledger *ledger, const mr_claim *claim,
                         mr_error *err);
mr_status mr_journal_flush(mr_journal *journal, mr_ledger *ledger, mr_error *err);
/* From any thread. */
void mr_journal_refuse(mr_journal *journal, mr_ledger *ledger, uint32_t entry);
mr_status mr_journal_settle(mr_journal *journal, mr_ledger *ledger, uint32_t entries,
                            mr_error *err);

/* Visits the stored entries. Those that were refused, or never settled, are MR_CLAIM_UNSURE. */
mr_status mr_journal_read(mr_ledger *ledger, mr_claim_visitor *visit, void *data, mr_error *err);
mr_status mr_journal_remove(mr_ledger *ledger, mr_error *err);

#endif
