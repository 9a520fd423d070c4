/*
 * Receipts. Each published record has one, which settles when the record and all that it gave rise
 * to are indexed, dropped or dead-lettered. They are issued and settled a packet at a time.
 */
#ifndef MR_FLOW_RECEIPTS_H
#define MR_FLOW_RECEIPTS_H

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

#include "millrace/publisher.h"

typedef struct mr_receipts {
    /* Set by the publisher, before the packet leaves. */
    uint32_t count;
    bool flush;  /* The publisher waits, so nobody should hold anything back. */
    bool urgent; /* Someone waits to hear that these have settled. */
    GArray *checkpoints;
    uint64_t *units; /* With a ledger: for each record, the unit that it came from. */
    /* Delivery's, until they settle. */
    atomic_uint holds;   /* Those of unsettled operations, and one until the packet's end mark. */
    bool *failed;        /* For each record; NULL while none has. */
    uint32_t journalled; /* The journal's length at the end mark. */
    struct mr_ticket *ticket; /* A Kafka messenger's. */
    /* The bag's. */
    bool settled;
    struct mr_receipts *next_issued;
    struct mr_receipts *next_settled; /* Links the list that a messenger hands back. */
} mr_receipts;

mr_receipts *mr_receipts_new(void);
void mr_receipts_add_checkpoint(mr_receipts *receipts, mr_checkpoint_fn settled, void *data);
void mr_receipts_fail(mr_receipts *receipts, uint32_t record);

/* What has been published and has not settled. It is a bag: records that share an id each count. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t shrank;
    mr_receipts *oldest;
    mr_receipts *newest;
    uint64_t records;
    uint64_t ever_added;
    uint64_t open_flushes;
    bool aborted;
    bool failed_since_checkpoint;
    uint32_t journalled; /* So many entries of the journal have settled. */
} mr_pending;

void mr_pending_init(mr_pending *pending);
/* Tells each remaining checkpoint that it was abandoned. */
void mr_pending_clear(mr_pending *pending);
/* Takes ownership. */
void mr_pending_add(mr_pending *pending, mr_receipts *receipts);
/* Takes a list from the messenger, then calls the checkpoints that nothing unsettled precedes. */
mr_status mr_pending_settle(mr_pending *pending, mr_receipts *settled, mr_error *err);
uint64_t mr_pending_records(mr_pending *pending);
/* Of all the records ever added, from 0 to 1. */
double mr_pending_settled_share(mr_pending *pending);
/* Also ends when all flushes are through: what is left then waits for more input. */
void mr_pending_wait_below(mr_pending *pending, uint64_t records);
void mr_pending_abort(mr_pending *pending);

#endif
