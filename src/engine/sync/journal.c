#include "engine/sync/journal.h"

void mr_journal_clear(mr_journal *journal)
{
    mr_buf_free(&journal->block);
    mr_buf_free(&journal->refused);
    *journal = (mr_journal){0};
}

/* Writing */

mr_status mr_journal_add(mr_journal *journal, mr_ledger *ledger, const mr_claim *claim,
                         mr_error *err)
{
    if (++journal->entries == UINT32_MAX)
        return mr_fail(err, MR_ERR_FATAL,
                       "a run can send 4,294,967,294 documents; run it again to go on");
    mr_claim_write(&journal->block, claim);
    return journal->block.len < MR_BLOCK_BYTES ? MR_OK : mr_journal_flush(journal, ledger, err);
}

static mr_status put(mr_journal *journal, mr_ledger *ledger, mr_block_kind kind, mr_buf *block,
                     mr_error *err)
{
    mr_status status =
        mr_shelf_put(ledger->shelf, kind, 0, journal->blocks++, mr_buf_str(block), err);
    if (status == MR_OK)
        block->len = 0;
    return status;
}

mr_status mr_journal_flush(mr_journal *journal, mr_ledger *ledger, mr_error *err)
{
    if (!journal->block.len)
        return MR_OK;
    pthread_mutex_lock(&ledger->lock);
    mr_status status = put(journal, ledger, MR_BLOCK_JOURNAL, &journal->block, err);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}

void mr_journal_refuse(mr_journal *journal, mr_ledger *ledger, uint32_t entry)
{
    pthread_mutex_lock(&ledger->lock);
    mr_wire_add_word(&journal->refused, entry);
    pthread_mutex_unlock(&ledger->lock);
}

/* A note is the entries that were refused since the last, and then the count that has settled. */
mr_status mr_journal_settle(mr_journal *journal, mr_ledger *ledger, uint32_t entries, mr_error *err)
{
    if (entries <= journal->settled)
        return MR_OK;
    pthread_mutex_lock(&ledger->lock);
    journal->settled = entries;
    mr_wire_add_word(&journal->refused, entries);
    mr_status status = put(journal, ledger, MR_BLOCK_PROGRESS, &journal->refused, err);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}

/* Reading */

typedef struct {
    mr_claim_visitor *visit;
    void *data;
    uint64_t settled;
    GArray *refused; /* uint32_t */
    guint next_refused;
    uint32_t entry;
} reader;

static mr_status read_note(void *data, mr_str bytes, mr_error *err)
{
    reader *r = data;
    while (bytes.len > sizeof(uint64_t))
        g_array_append_vals(r->refused, &(uint32_t){(uint32_t)mr_wire_take_word(&bytes)}, 1);
    r->settled = mr_wire_take_word(&bytes);
    return mr_wire_check(bytes, err);
}

static int compare_entries(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static mr_status read_entry(void *data, const mr_claim *claim, mr_error *err)
{
    reader *r = data;
    bool is_unsure = r->entry >= r->settled;
    for (; r->next_refused < r->refused->len &&
           g_array_index(r->refused, uint32_t, r->next_refused) == r->entry;
         r->next_refused++)
        is_unsure = true;
    r->entry++;
    if (MR_LIKELY(!is_unsure))
        return r->visit(r->data, claim, err);
    mr_claim unsure = *claim;
    unsure.flags |= MR_CLAIM_UNSURE;
    return r->visit(r->data, &unsure, err);
}

mr_status mr_journal_read(mr_ledger *ledger, mr_claim_visitor *visit, void *data, mr_error *err)
{
    g_autoptr(GArray) refused = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    reader r = {visit, data, .refused = refused};
    MR_TRY(mr_shelf_read(ledger->shelf, MR_BLOCK_PROGRESS, 0, read_note, &r, err));
    g_array_sort(refused, compare_entries);
    return mr_claims_scan(ledger->shelf, MR_BLOCK_JOURNAL, read_entry, &r, err);
}

mr_status mr_journal_remove(mr_ledger *ledger, mr_error *err)
{
    MR_TRY(mr_shelf_remove(ledger->shelf, MR_BLOCK_JOURNAL, 0, err));
    return mr_shelf_remove(ledger->shelf, MR_BLOCK_PROGRESS, 0, err);
}
