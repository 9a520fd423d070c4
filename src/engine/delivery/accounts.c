#include "engine/delivery/accounts.h"

#include "engine/sync/tracker.h"

mr_status mr_accounts_fail(mr_accounts *accounts, const mr_item *item, mr_str letter, mr_error *err)
{
    mr_run *run = accounts->lane->run;
    mr_messenger *messenger = accounts->lane->messenger;
    if (messenger->fail) {
        messenger->fail(messenger, item, letter);
        return MR_OK;
    }
    mr_status status = MR_OK;
    pthread_mutex_lock(&accounts->lock);
    mr_receipts_fail(item->receipts, item->record);
    if (mr_run_is_observed(run)) {
        accounts->lane->counts->failed += !mr_run_is_preview(run);
    } else {
        status = mr_dead_letters_add(&run->dead_letters, letter, err);
        accounts->unflushed_letters += status == MR_OK;
    }
    pthread_mutex_unlock(&accounts->lock);
    return status;
}

mr_status mr_accounts_flush(mr_accounts *accounts, mr_error *err)
{
    pthread_mutex_lock(&accounts->lock);
    mr_status status = accounts->unflushed_letters
                           ? mr_dead_letters_flush(&accounts->lane->run->dead_letters, err)
                           : MR_OK;
    if (status == MR_OK) {
        accounts->lane->counts->failed += accounts->unflushed_letters;
        accounts->unflushed_letters = 0;
    }
    pthread_mutex_unlock(&accounts->lock);
    return status;
}

mr_status mr_accounts_release(mr_accounts *accounts, mr_receipts *receipts, mr_error *err)
{
    if (--receipts->holds)
        return MR_OK;
    MR_TRY(mr_accounts_flush(accounts, err));
    accounts->lane->messenger->settle(accounts->lane->messenger, receipts);
    return MR_OK;
}

static mr_status fail_operation(mr_accounts *accounts, const mr_operation *operation,
                                mr_arena *arena, mr_error *err)
{
    const mr_item *item = &operation->item;
    mr_failure failure = {.phase = "indexer",
                          .id = item->id,
                          .route = item->route,
                          .cause = operation->refusal,
                          .json = {item->bytes.ptr + item->json_start, item->json_len}};
    mr_tracker *tracker = accounts->lane->tracker;
    if (tracker)
        mr_journal_refuse(&tracker->journal, &tracker->ledger, item->entry);
    return mr_accounts_fail(accounts, item, mr_lane_report(accounts->lane, &failure, arena), err);
}

mr_status mr_accounts_close_shipment(mr_accounts *accounts, mr_shipment *shipment, mr_error *err)
{
    uint64_t refused = 0;
    for (size_t i = 0; i < shipment->count; i++)
        refused += shipment->operations[i].refusal != NULL;
    accounts->lane->counts->succeeded += shipment->count - refused;
    for (size_t i = 0; accounts->lane->run->trace && i < shipment->count; i++) {
        if (!shipment->operations[i].refusal)
            mr_run_trace(accounts->lane->run,
                         (mr_step){MR_STEP_STORED, .id = shipment->operations[i].item.id});
    }
    for (size_t i = 0; refused && i < shipment->count; i++) {
        if (shipment->operations[i].refusal)
            MR_TRY(fail_operation(accounts, &shipment->operations[i], shipment->arena, err));
    }
    for (size_t i = 0; i < shipment->count; i++) {
        if (shipment->operations[i].holds_receipts)
            MR_TRY(mr_accounts_release(accounts, shipment->operations[i].item.receipts, err));
    }
    return refused ? mr_accounts_flush(accounts, err) : MR_OK;
}
