/* The sweep: a connector of the engine's own, whose documents are deletions or tombstones. */
#include "document/document.h"
#include "engine/runner.h"
#include "engine/sync/steps.h"

#define DELETE_FIELD MR_STR("___delete")

typedef struct {
    mr_tracker *tracker;
    const mr_connector_plan *owner;
    mr_publisher *publisher;
} sweeper;

static mr_status make_tombstone(const sweeper *s, const mr_unit_row *unit, mr_doc **doc,
                                mr_error *err)
{
    mr_str name = unit && unit->note ? mr_str_from(unit->note) : MR_STR("");
    return s->owner->state->tombstone(s->owner->self, name, mr_publisher_arena(s->publisher), doc,
                                      err);
}

static mr_status set_if_given(mr_doc *doc, mr_str field, mr_str text, mr_error *err)
{
    return field.ptr && text.len ? mr_doc_set_text(doc, field, text, err) : MR_OK;
}

static mr_status publish_doomed(void *data, const mr_claim *claim, mr_error *err)
{
    const sweeper *s = data;
    const mr_indexer_plan *indexer = &s->tracker->run->job->indexer;
    mr_doc *doc;
    if (s->owner) {
        const mr_unit_row *unit = mr_ledger_find_unit(&s->tracker->ledger, claim->unit);
        MR_TRY(make_tombstone(s, unit, &doc, err));
        bool was_sent = unit && unit->marks & MR_UNIT_EXPIRED && mr_str_equal(doc->id, claim->id);
        if (was_sent && !(claim->flags & MR_CLAIM_ROUTED)) {
            mr_arena_reset(doc->arena);
            return MR_OK;
        }
        mr_doc_set_id(doc, claim->id);
    } else {
        doc = mr_doc_new(mr_publisher_arena(s->publisher), claim->id);
        MR_TRY(mr_doc_set_text(doc, DELETE_FIELD, DELETE_FIELD, err));
    }
    MR_TRY(set_if_given(doc, indexer->index_override_field, claim->index, err));
    MR_TRY(set_if_given(doc, indexer->routing_field, claim->routing, err));
    return mr_publish(s->publisher, doc, err);
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    sweeper *s = self;
    const mr_ledger *ledger = &s->tracker->ledger;
    s->publisher = publisher;
    for (guint i = 0; s->owner && i < ledger->units->len; i++) {
        const mr_unit_row *unit = ledger->units->pdata[i];
        mr_doc *doc;
        if (!(unit->marks & MR_UNIT_EXPIRED) || !unit->note)
            continue;
        MR_TRY(make_tombstone(s, unit, &doc, err));
        MR_TRY(mr_publish(publisher, doc, err));
    }
    return mr_claims_scan(ledger->shelf, MR_BLOCK_DOOMED, publish_doomed, s, err);
}

/* The ledger's ids are final, and its deletions need no marker of the user's. */
static void adapt_to_deletions(mr_indexer_plan *indexer)
{
    indexer->deletion_marker_field = indexer->deletion_marker_value = DELETE_FIELD;
    indexer->index_override_field = MR_STR("___index");
    indexer->routing_field = MR_STR("___routing");
    indexer->id_override_field = indexer->delete_by_field_field = MR_STR_NONE;
    indexer->version_field = MR_STR_NONE;
}

bool mr_sweep(mr_tracker *tracker, const mr_connector_plan *owner, mr_connector_result *result)
{
    static const mr_connector_def def = {.component = {MR_CONNECTOR_ABI, .name = "Sweep"},
                                         .execute = execute};
    static const mr_pipeline_plan no_stages = {.name = {"sync", 4}, .threads = 1};
    mr_run *run = tracker->run;
    mr_indexer_plan configured = run->job->indexer;
    mr_kafka_plan *kafka = run->job->kafka;
    if (!owner) {
        adapt_to_deletions(&run->job->indexer);
        /* The topics have drained, so no write can come after what the runner sends itself. */
        run->job->kafka = NULL;
    }
    /* Threads that get stuck may go on using these. */
    mr_arena *arena = run->job->workspace.arena;
    sweeper *s = mr_arena_alloc(arena, sizeof *s);
    mr_connector_plan *plan = mr_arena_alloc(arena, sizeof *plan);
    *s = (sweeper){tracker, owner};
    *plan = (mr_connector_plan){&def, s, .name = owner ? owner->name : no_stages.name,
                                .pipeline = owner && kafka ? owner->pipeline : &no_stages,
                                .hides_documents = !owner};

    uint64_t failed = result->counts.failed;
    mr_run_with_pipeline(run, plan, result);
    if (!run->job->has_stuck_threads) {
        run->job->indexer = configured;
        run->job->kafka = kafka;
    }
    return !mr_run_is_stopping(run) && result->counts.failed == failed;
}

mr_status mr_sweep_forget_doomed(mr_ledger *ledger, mr_error *err)
{
    MR_TRY(mr_shelf_begin(ledger->shelf, err));
    MR_TRY(mr_shelf_remove(ledger->shelf, MR_BLOCK_DOOMED, MR_ALL_PARTS, err));
    ledger->doomed = 0;
    MR_TRY(mr_ledger_save_header(ledger, err));
    return mr_shelf_commit(ledger->shelf, err);
}
