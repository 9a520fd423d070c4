/* Noticing an index that was dropped, emptied or replaced behind the ledger's back. */
#include "base/clock.h"
#include "engine/sync/steps.h"

enum {
    LONGEST_LAG_MILLISECONDS = 30000,
    LOOK_MILLISECONDS = 500,
};

/* A backend that cannot tell, or a user who may only write, is no reason to stop. */
static bool inspect(mr_tracker *tracker, const char *name, mr_index_facts *facts)
{
    const mr_indexer_plan *indexer = &tracker->run->job->indexer;
    mr_error err;
    *facts = (mr_index_facts){0};
    if (!indexer->def->inspect)
        return false;
    if (indexer->def->inspect(indexer->self, *name ? mr_str_from(name) : MR_STR_NONE,
                              tracker->ledger.arena, facts, &err) == MR_OK)
        return true;
    mr_log(MR_LOG_WARN, "Sync", "An index that was dropped or replaced would not be noticed: %s",
           err.message);
    return false;
}

/* Sending all again can cost much, so a count that may only be late gets time to rise. */
static bool inspect_patiently(mr_tracker *tracker, const char *name, mr_index_facts *facts)
{
    int64_t deadline = mr_after_milliseconds(
        MIN(LONGEST_LAG_MILLISECONDS, tracker->run->job->indexer.retry_timeout));
    while (inspect(tracker, name, facts)) {
        if (facts->count || !facts->count_lags || mr_now() >= deadline)
            return true;
        if (mr_run_sleep(tracker->run, LOOK_MILLISECONDS, &(mr_error){0}) != MR_OK)
            break;
    }
    return false;
}

mr_status mr_drift_check(mr_tracker *tracker, mr_error *err)
{
    mr_ledger *ledger = &tracker->ledger;
    bool has_drifted = false;
    GHashTableIter indexes;
    g_hash_table_iter_init(&indexes, ledger->indexes);
    for (char *name, *identity;
         g_hash_table_iter_next(&indexes, (void **)&name, (void **)&identity);) {
        mr_index_facts facts;
        if (!inspect_patiently(tracker, name, &facts))
            continue;
        bool is_other =
            *identity && facts.identity.len && !mr_str_equal(facts.identity, mr_str_from(identity));
        if (facts.count > 0 && !is_other)
            continue;
        mr_log(MR_LOG_WARN, "Sync", "The index%s%s was dropped or replaced, so all is sent again.",
               *name ? " " : "", name);
        g_hash_table_iter_replace(&indexes, g_strdup_printf("%.*s", MR_STR_ARG(facts.identity)));
        has_drifted = true;
    }
    if (!has_drifted)
        return MR_OK;
    tracker->run->sync.has_drifted = true;
    ledger->salt++;
    return mr_ledger_save_header(ledger, err);
}

mr_status mr_drift_record(mr_tracker *tracker, mr_error *err)
{
    bool has_changed = false;
    GHashTableIter indexes;
    g_hash_table_iter_init(&indexes, tracker->ledger.indexes);
    for (char *name, *identity;
         g_hash_table_iter_next(&indexes, (void **)&name, (void **)&identity);) {
        mr_index_facts facts;
        if (*identity || !inspect(tracker, name, &facts) || !facts.identity.len)
            continue;
        g_hash_table_iter_replace(&indexes, g_strndup(facts.identity.ptr, facts.identity.len));
        has_changed = true;
    }
    return has_changed ? mr_ledger_save_header(&tracker->ledger, err) : MR_OK;
}
