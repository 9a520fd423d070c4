/* The guard against a source that only seems to have lost its documents. */
#include <inttypes.h>

#include "engine/sync/steps.h"
#include "millrace/text.h"

enum {
    HANDFUL = 10,
    MOST_EXAMPLES = 10,
};

typedef struct {
    mr_set *keys; /* Of the doomed. Those that still have a claim are marked as seen. */
    uint64_t surviving;
    mr_sync_result *result;
    size_t example_count;
} census;

static mr_status add_doomed(void *data, const mr_claim *claim, mr_error *err)
{
    mr_set_add(((census *)data)->keys, claim->key, 0);
    return MR_OK;
}

static void spare(census *c, uint64_t key)
{
    if (!mr_set_was_seen(c->keys, key))
        c->surviving += mr_set_see(c->keys, key);
}

/* A document that only gives fewer ids than before is not lost. In a plan, none has given any. */
static mr_status find_survivor(void *data, const mr_claim *claim, mr_error *err)
{
    if (claim->id.len)
        spare(data, claim->key);
    return MR_OK;
}

static mr_status find_planned_survivor(void *data, const mr_claim *claim, mr_error *err)
{
    if (claim->id.len || claim->flags & MR_CLAIM_FIRST)
        spare(data, claim->key);
    return MR_OK;
}

static mr_status add_example(void *data, const mr_claim *claim, mr_error *err)
{
    census *c = data;
    if (mr_set_was_seen(c->keys, claim->key) || c->example_count++ > MOST_EXAMPLES)
        return MR_OK;
    mr_buf *out = &c->result->examples;
    if (c->example_count > MOST_EXAMPLES)
        mr_buf_append(out, MR_STR(", ..."));
    else
        mr_buf_printf(out, "%s'%s'", out->len ? ", " : "", mr_text_excerpt(claim->id).text);
    return MR_OK;
}

static mr_status count_lost(mr_shelf *shelf, census *c, bool is_plan, mr_error *err)
{
    MR_TRY(mr_claims_scan(shelf, MR_BLOCK_DOOMED, add_doomed, c, err));
    MR_TRY(mr_claims_scan(shelf, MR_BLOCK_CLAIMS, is_plan ? find_planned_survivor : find_survivor,
                          c, err));
    c->result->lost = mr_set_count(c->keys) - c->surviving;
    c->result->examples.len = 0;
    return mr_claims_scan(shelf, MR_BLOCK_DOOMED, add_example, c, err);
}

bool mr_guard_forbids(const mr_sync_settings *sync, uint64_t lost, uint64_t total)
{
    return !sync->allows_deletes && lost > HANDFUL &&
           (double)lost > sync->max_delete_fraction * (double)total;
}

mr_status mr_guard_check(mr_tracker *tracker, uint64_t baseline, mr_error *err)
{
    const mr_sync_settings *sync = &tracker->run->job->settings.sync;
    const mr_ledger *ledger = &tracker->ledger;
    mr_sync_result *result = &tracker->run->sync;
    if (!ledger->doomed || !(sync->only_plans || mr_guard_forbids(sync, ledger->doomed, baseline)))
        return MR_OK;
    census c = {mr_set_new(ledger->doomed), .result = result};
    mr_status status = count_lost(ledger->shelf, &c, sync->only_plans, err);
    mr_set_free(c.keys);
    MR_TRY(status);

    uint64_t total = MAX(baseline ? baseline : ledger->documents + result->lost, result->lost);
    result->is_guarded = mr_guard_forbids(sync, result->lost, total);
    if (!result->is_guarded || sync->only_plans)
        return MR_OK;
    return mr_fail(
        err, MR_ERR_FATAL,
        "nothing was deleted, since %" PRIu64 " of %" PRIu64
        " documents would go, which is more than sync.maxDeleteFraction (%g). If that is "
        "right, run again with --allow-deletes. It would have removed %.*s",
        result->lost, total, sync->max_delete_fraction, MR_STR_ARG(mr_buf_str(&result->examples)));
}
