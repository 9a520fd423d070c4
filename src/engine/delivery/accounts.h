/* The end of each document's way: counting it, writing its dead letter, and settling receipts. */
#ifndef MR_ENGINE_DELIVERY_ACCOUNTS_H
#define MR_ENGINE_DELIVERY_ACCOUNTS_H

#include "engine/delivery/operation.h"

/* All of these can be called from any thread. */
typedef struct {
    mr_lane *lane;
    pthread_mutex_t lock;
    uint64_t unflushed_letters;
} mr_accounts;

/* `item` has the receipt that fails. */
mr_status mr_accounts_fail(mr_accounts *accounts, const mr_item *item, mr_str letter,
                           mr_error *err);
/* Makes the letters so far safe, and only then counts them. */
mr_status mr_accounts_flush(mr_accounts *accounts, mr_error *err);
/* Lets go of one hold. With the last, the receipts settle. */
mr_status mr_accounts_release(mr_accounts *accounts, mr_receipts *receipts, mr_error *err);
/* Each operation was stored, or has a refusal that is final. */
mr_status mr_accounts_close_shipment(mr_accounts *accounts, mr_shipment *shipment, mr_error *err);

#endif
