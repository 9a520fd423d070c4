/* Receipts, and the bag of pending ones. */
#include "flow/receipts.h"

typedef struct {
    uint32_t after; /* How many of the packet's records precede it. */
    mr_checkpoint_fn settled;
    void *data;
} checkpoint;

mr_receipts *mr_receipts_new(void)
{
    mr_receipts *receipts = mr_alloc_apart(sizeof *receipts);
    receipts->holds = 1;
    return receipts;
}

void mr_receipts_add_checkpoint(mr_receipts *receipts, mr_checkpoint_fn settled, void *data)
{
    if (!receipts->checkpoints)
        receipts->checkpoints = g_array_new(FALSE, FALSE, sizeof(checkpoint));
    checkpoint added = {.after = receipts->count, .settled = settled, .data = data};
    g_array_append_val(receipts->checkpoints, added);
}

void mr_receipts_fail(mr_receipts *receipts, uint32_t record)
{
    if (!receipts->failed)
        receipts->failed = g_new0(bool, receipts->count);
    receipts->failed[record] = true;
}

static bool any_failed(const mr_receipts *receipts, uint32_t from, uint32_t to)
{
    return receipts->failed && memchr(receipts->failed + from, true, to - from);
}

/* Calls the checkpoints and frees the receipts. Once `status` is an error, the rest are abandoned.
 */
static mr_status retire(mr_pending *pending, mr_receipts *receipts, mr_status status, mr_error *err)
{
    uint32_t from = 0;
    for (guint i = 0; receipts->checkpoints && i < receipts->checkpoints->len; i++) {
        const checkpoint *next = &g_array_index(receipts->checkpoints, checkpoint, i);
        bool failed = pending->failed_since_checkpoint || any_failed(receipts, from, next->after);
        if (status == MR_OK)
            status = next->settled(next->data, failed ? MR_SETTLED_FAILED : MR_SETTLED_OK, err);
        else
            next->settled(next->data, MR_SETTLED_ABANDONED, &(mr_error){0});
        pending->failed_since_checkpoint = false;
        from = next->after;
    }
    pending->failed_since_checkpoint |= any_failed(receipts, from, receipts->count);
    if (status == MR_OK)
        pending->journalled = MAX(pending->journalled, receipts->journalled);

    if (receipts->checkpoints)
        g_array_unref(receipts->checkpoints);
    g_free(receipts->failed);
    g_free(receipts->units);
    free(receipts);
    return status;
}

void mr_pending_init(mr_pending *pending)
{
    *pending = (mr_pending){.lock = PTHREAD_MUTEX_INITIALIZER, .shrank = PTHREAD_COND_INITIALIZER};
}

void mr_pending_clear(mr_pending *pending)
{
    while (pending->oldest) {
        mr_receipts *receipts = pending->oldest;
        pending->oldest = receipts->next_issued;
        retire(pending, receipts, MR_ERR_STOPPED, NULL);
    }
}

void mr_pending_add(mr_pending *pending, mr_receipts *receipts)
{
    pthread_mutex_lock(&pending->lock);
    *(pending->oldest ? &pending->newest->next_issued : &pending->oldest) = receipts;
    pending->newest = receipts;
    pending->records += receipts->count;
    pending->ever_added += receipts->count;
    pending->open_flushes += receipts->flush;
    pthread_mutex_unlock(&pending->lock);
}

static mr_receipts *take_oldest_if_settled(mr_pending *pending)
{
    pthread_mutex_lock(&pending->lock);
    mr_receipts *oldest = pending->oldest && pending->oldest->settled ? pending->oldest : NULL;
    if (oldest)
        pending->oldest = oldest->next_issued;
    pthread_mutex_unlock(&pending->lock);
    return oldest;
}

mr_status mr_pending_settle(mr_pending *pending, mr_receipts *settled, mr_error *err)
{
    pthread_mutex_lock(&pending->lock);
    for (; settled; settled = settled->next_settled) {
        settled->settled = true;
        pending->records -= settled->count;
        pending->open_flushes -= settled->flush;
    }
    pthread_cond_signal(&pending->shrank);
    pthread_mutex_unlock(&pending->lock);

    for (mr_receipts *oldest; (oldest = take_oldest_if_settled(pending));)
        MR_TRY(retire(pending, oldest, MR_OK, err));
    return MR_OK;
}

uint64_t mr_pending_records(mr_pending *pending)
{
    pthread_mutex_lock(&pending->lock);
    uint64_t records = pending->records;
    pthread_mutex_unlock(&pending->lock);
    return records;
}

double mr_pending_settled_share(mr_pending *pending)
{
    pthread_mutex_lock(&pending->lock);
    double share =
        (double)(pending->ever_added - pending->records) / (double)MAX(pending->ever_added, 1);
    pthread_mutex_unlock(&pending->lock);
    return share;
}

void mr_pending_wait_below(mr_pending *pending, uint64_t records)
{
    pthread_mutex_lock(&pending->lock);
    while (pending->records >= records && pending->open_flushes && !pending->aborted)
        pthread_cond_wait(&pending->shrank, &pending->lock);
    pthread_mutex_unlock(&pending->lock);
}

void mr_pending_abort(mr_pending *pending)
{
    pthread_mutex_lock(&pending->lock);
    pending->aborted = true;
    pthread_cond_signal(&pending->shrank);
    pthread_mutex_unlock(&pending->lock);
}
