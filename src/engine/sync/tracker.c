#include "engine/sync/tracker.h"

#include "document/document.h"
#include "millrace/json.h"

static void forget_pass(mr_tracker *tracker)
{
    mr_set_free(atomic_exchange(&tracker->fingerprints.set, NULL));
    mr_set_free(atomic_exchange(&tracker->keys.set, NULL));
    mr_set_free(atomic_exchange(&tracker->listed.set, NULL));
    mr_journal_clear(&tracker->journal);
    tracker->has_gaps = false;
    tracker->pass = mr_new_token();
    tracker->stored_elsewhere = 0;
}

mr_merge mr_tracker_findings(mr_tracker *tracker)
{
    return (mr_merge){.is_whole = !mr_run_is_stopping(tracker->run),
                      .has_gaps = tracker->has_gaps,
                      .skipped = tracker->fingerprints.set,
                      .listed = tracker->listed.set,
                      .runs_before_expiration =
                          tracker->state ? tracker->state->runs_before_expiration : 0};
}

mr_status mr_tracker_merge(mr_tracker *tracker, mr_merge *merge, mr_error *err)
{
    MR_TRY(mr_shelf_begin(tracker->ledger.shelf, err));
    MR_TRY(mr_merge_run(merge, &tracker->ledger, err));
    forget_pass(tracker);
    return MR_OK;
}

mr_status mr_tracker_open(mr_tracker *tracker, mr_run *run, mr_ledger_place place,
                          const mr_state *state, mr_error *err)
{
    *tracker = (mr_tracker){run,
                            .state = state,
                            .started = g_get_real_time() / 1000,
                            .fingerprints.by = MR_BY_FINGERPRINT,
                            .listed.by = MR_BY_KEY_AND_UNIT,
                            .keys.by = MR_BY_KEY};
    MR_TRY(mr_ledger_open(&tracker->ledger, place.database, place.table,
                          run->job->settings.sync.only_plans, err));
    return mr_tracker_recover(tracker, err);
}

mr_status mr_tracker_recover(mr_tracker *tracker, mr_error *err)
{
    mr_merge recovery = mr_tracker_findings(tracker);
    recovery.is_whole = false;
    MR_TRY(mr_tracker_merge(tracker, &recovery, err));
    return mr_shelf_commit(tracker->ledger.shelf, err);
}

void mr_tracker_close(mr_tracker *tracker)
{
    forget_pass(tracker);
    mr_ledger_close(&tracker->ledger);
}

/* The key of a unit with no documents, which only says that the connector has been synced. */
static uint64_t witness_of(const mr_connector_plan *connector)
{
    return mr_hash_text(connector->name, 1);
}

/* A witness is stored before its connector runs, since that run may be killed. */
mr_status mr_tracker_check_connectors(mr_tracker *tracker, mr_error *err)
{
    const mr_job *job = tracker->run->job;
    mr_ledger *ledger = &tracker->ledger;
    guint known = ledger->units->len;
    for (size_t i = 0; i < job->connector_count; i++) {
        const mr_connector_plan *connector = &job->connectors[i];
        if (connector->lists_source && connector->pipeline)
            mr_ledger_unit(ledger, witness_of(connector));
        else if (!connector->lists_source && mr_ledger_find_unit(ledger, witness_of(connector)))
            return mr_fail(err, MR_ERR_FATAL,
                           "connector '%s' no longer lists all of its source, so its documents "
                           "would be taken for gone; undo that change, or remove the ledger",
                           connector->name.ptr);
    }
    return ledger->units->len > known ? mr_ledger_save_units(ledger, NULL, err) : MR_OK;
}

mr_tracker *mr_tracker_for(mr_run *run, const mr_connector_plan *connector)
{
    mr_tracker *tracker = run->tracker;
    if (!tracker ||
        (tracker->state ? tracker->state != connector->state : !connector->lists_source))
        return NULL;
    if (!tracker->state)
        mr_ledger_unit(&tracker->ledger, witness_of(connector))->marks |= MR_UNIT_SKIPPED;
    /* A `state` table outlives a change of the connector's name. */
    tracker->root = tracker->state ? 1 : mr_hash_text(connector->name, 0);
    uint64_t handling =
        mr_hash_pair(connector->pipeline->fingerprint, run->job->indexer.fingerprint);
    tracker->document_salt = mr_hash_pair(handling, tracker->ledger.salt);
    tracker->unit_salt = mr_hash_pair(tracker->document_salt, connector->fingerprint);
    /* A collapsed document can come from several units. */
    tracker->has_units = tracker->state || !connector->collapse;
    return tracker;
}

/* Workers */

mr_status mr_tracker_load(mr_tracker *tracker, mr_lazy_set *lazy, mr_set **set, mr_error *err)
{
    if (MR_LIKELY((*set = lazy->set) != NULL))
        return MR_OK;
    mr_status status = MR_OK;
    pthread_mutex_lock(&tracker->ledger.lock);
    if (!(*set = lazy->set)) {
        status = mr_ledger_gather(&tracker->ledger, lazy->by, set, err);
        if (status == MR_OK)
            lazy->set = *set;
        else
            mr_set_free(*set);
    }
    pthread_mutex_unlock(&tracker->ledger.lock);
    return status;
}

static uint64_t fingerprint_of(mr_doc *doc, uint64_t salt, mr_buf *scratch)
{
    if (mr_doc_has(doc, MR_FIELD_RUN_ID)) {
        doc = mr_doc_clone(doc->arena, doc);
        mr_doc_erase(doc, MR_FIELD_RUN_ID);
    }
    scratch->len = 0;
    mr_wire_add_word(scratch, salt);
    mr_wire_add_text(scratch, doc->id);
    mr_json_write_doc(scratch, doc);
    uint64_t fingerprint = XXH3_64bits(scratch->data, scratch->len);
    if (scratch->capacity > MR_PACKET_BYTES)
        mr_buf_free(scratch);
    return fingerprint;
}

static mr_status tally_for_plan(mr_tracker *tracker, uint64_t key, mr_error *err)
{
    mr_sync_result *result = &tracker->run->sync;
    mr_set *keys;
    MR_TRY(mr_tracker_load(tracker, &tracker->keys, &keys, err));
    ++*(mr_set_see(keys, key) ? &result->updated : &result->added);
    return MR_OK;
}

mr_status mr_tracker_admit(mr_tracker *tracker, mr_doc *doc, const mr_item *origin, mr_buf *scratch,
                           mr_packet *part, bool *is_skipped, mr_error *err)
{
    uint64_t unit = origin->receipts->units[origin->record];
    uint64_t fingerprint = unit;
    if (!tracker->state) {
        mr_set *known;
        MR_TRY(mr_tracker_load(tracker, &tracker->fingerprints, &known, err));
        fingerprint = fingerprint_of(doc, tracker->document_salt ^ unit, scratch);
        if ((*is_skipped = mr_set_see(known, fingerprint)))
            return MR_OK;
    }
    uint64_t key = mr_hash_text(doc->id, 0);
    mr_packet_add(part, MR_ITEM_MARK, origin)->mark =
        (mr_mark){MR_CLAIM_FIRST, fingerprint, key, unit};
    return tracker->run->job->settings.sync.only_plans ? tally_for_plan(tracker, key, err) : MR_OK;
}

void mr_tracker_mark_unreadable(const mr_item *origin, mr_packet *part)
{
    mr_packet_add(part, MR_ITEM_MARK, origin)->mark =
        (mr_mark){MR_CLAIM_UNREADABLE, .unit = origin->receipts->units[origin->record]};
}

/* The indexer's thread */

/* `operation` may be NULL. */
static mr_status add_claim(mr_tracker *tracker, mr_str id, const mr_item *operation, unsigned flags,
                           mr_error *err)
{
    mr_claim claim = tracker->document;
    claim.flags |= flags;
    claim.id = id;
    if (operation)
        mr_claim_aim(&claim, operation);
    tracker->document.flags = 0;
    return mr_journal_add(&tracker->journal, &tracker->ledger, &claim, err);
}

static mr_status end_document(mr_tracker *tracker, mr_error *err)
{
    bool gave_nothing = tracker->has_document && tracker->document.flags & MR_CLAIM_FIRST;
    tracker->has_document = false;
    return gave_nothing ? add_claim(tracker, MR_STR_NONE, NULL, 0, err) : MR_OK;
}

static mr_status take_mark(mr_tracker *tracker, const mr_item *item, mr_error *err)
{
    const mr_mark *mark = &item->mark;
    MR_TRY(end_document(tracker, err));
    tracker->document = (mr_claim){mark->flags, mark->fingerprint, mark->key, mark->unit};
    tracker->has_document = mark->flags & MR_CLAIM_FIRST;
    tracker->has_gaps |= mark->flags & MR_CLAIM_UNREADABLE && mark->unit == tracker->root;
    return tracker->has_document ? MR_OK : add_claim(tracker, item->bytes, NULL, 0, err);
}

static mr_status take_item(mr_tracker *tracker, mr_item *item, mr_error *err)
{
    switch (item->kind) {
    case MR_ITEM_MARK:
        return take_mark(tracker, item, err);
    case MR_ITEM_OPERATION:
        item->entry = tracker->journal.entries;
        return add_claim(tracker, MR_STR_NONE, item, 0, err);
    case MR_ITEM_RESULT:
        item->entry = tracker->journal.entries;
        return add_claim(tracker, tracker->state ? item->id : MR_STR_NONE, NULL, 0, err);
    case MR_ITEM_FAILURE:
        return tracker->has_document ? add_claim(tracker, MR_STR_NONE, NULL, MR_CLAIM_UNSURE, err)
                                     : MR_OK;
    case MR_ITEM_END:
        MR_TRY(end_document(tracker, err));
        item->receipts->journalled = tracker->journal.entries;
        return MR_OK;
    default:
        return MR_OK;
    }
}

mr_status mr_tracker_journal(mr_tracker *tracker, mr_packet *part, mr_error *err)
{
    for (size_t i = 0; i < part->count; i++)
        MR_TRY(take_item(tracker, &part->items[i], err));
    return MR_OK;
}

mr_status mr_tracker_flush(mr_tracker *tracker, mr_error *err)
{
    return mr_journal_flush(&tracker->journal, &tracker->ledger, err);
}
