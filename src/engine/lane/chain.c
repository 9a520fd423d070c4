/* Running a document, and depth first its children, through stages. */
#include "engine/lane/chain.h"

#include "base/clock.h"
#include "base/log.h"
#include "document/document.h"

/* A sample costs about 70 ns, so one in 20 µs of a stage's work stays far below 1%. */
#define SAMPLE_PERIOD (20 * MR_MICROSECOND)

enum {
    LONGEST_STRIDE = 509,
    TIMED_CHILDREN = 16, /* The time to make any more is extrapolated. */
};

void mr_instance_init(mr_instance *instance, const mr_stage_plan *plan)
{
    size_t size = plan->def->component.size;
    *instance = (mr_instance){.plan = plan,
                              .self = memcpy(mr_alloc_apart(size), plan->self, size),
                              .sampler = {.countdown = 1, .stride = 1}};
}

mr_status mr_instance_start(mr_instance *instance, mr_run *run, size_t worker, mr_error *err)
{
    const mr_stage_def *def = instance->plan->def;
    if (def->start && def->start(instance->self, run, worker, err) != MR_OK)
        return mr_error_prefix(err, "stage '%s'", instance->plan->name.ptr);
    instance->is_started = true;
    return MR_OK;
}

void mr_instance_clear(mr_instance *instance, mr_run *run)
{
    const mr_stage_def *def = instance->plan->def;
    mr_error err;
    if (instance->is_started && def->stop && def->stop(instance->self, &err) != MR_OK) {
        mr_error_prefix(&err, "stage '%s'", instance->plan->name.ptr);
        mr_run_abort(run, "Error stopping workers:", &err);
    }
    mr_arena_free(instance->children);
    free(instance->self);
}

static void resume_sample(mr_sampler *sampler)
{
    /* Two readings in a row show what a reading itself adds. */
    int64_t first = mr_now();
    int64_t second = mr_now();
    sampler->resumed_at = second + (second - first);
}

static void pause_sample(mr_sampler *sampler)
{
    int64_t elapsed = mr_now() - sampler->resumed_at;
    sampler->elapsed += MAX(elapsed, 1);
}

static MR_NOINLINE mr_status process_timed(mr_instance *instance, mr_doc *doc, mr_error *err)
{
    mr_sampler *sampler = &instance->sampler;
    *sampler = (mr_sampler){.stride = sampler->stride, .is_running = true};
    resume_sample(sampler);
    mr_status status = instance->plan->def->process(instance->self, doc, err);
    if (sampler->is_running)
        pause_sample(sampler);
    else
        sampler->elapsed = sampler->elapsed / TIMED_CHILDREN * (int64_t)sampler->emitted;
    sampler->is_running = false;

    instance->nanoseconds += sampler->elapsed * sampler->stride;
    int64_t stride = SAMPLE_PERIOD * (1 + MIN((int64_t)sampler->emitted, TIMED_CHILDREN)) /
                     MAX(sampler->elapsed, 1);
    sampler->countdown = sampler->stride = (uint32_t)CLAMP(stride, 1, LONGEST_STRIDE);
    return status;
}

static mr_status process(mr_instance *instance, mr_doc *doc, mr_error *err)
{
    doc->stage = instance;
    instance->documents++;
    if (MR_UNLIKELY(--instance->sampler.countdown == 0))
        return process_timed(instance, doc, err);
    return instance->plan->def->process(instance->self, doc, err);
}

static bool applies(const mr_instance *instance, mr_doc *doc)
{
    const mr_conditions *conditions = &instance->plan->conditions;
    return conditions->list.count == 0 || mr_conditions_hold(conditions, doc);
}

static MR_NOINLINE mr_status process_observed(mr_instance *instance, mr_doc *doc, mr_error *err)
{
    mr_step step = {MR_STEP_BYPASSED, instance->plan, mr_doc_clone(doc->arena, doc), doc};
    if (applies(instance, doc)) {
        MR_TRY(process(instance, doc, err));
        step.kind = MR_STEP_PROCESSED;
    }
    mr_run_observe(instance->chain->run, step);
    return MR_OK;
}

static MR_NOINLINE mr_status blame(mr_chain *chain, mr_instance *instance, mr_status status,
                                   mr_error *err)
{
    err->status = status;
    if (!chain->culprit && status != MR_ERR_STOPPED) {
        chain->culprit = instance;
        instance->errors++;
    }
    return status;
}

mr_status mr_chain_run(mr_chain *chain, mr_instance *from, mr_doc *doc, mr_error *err)
{
    bool is_observed = mr_run_is_preview(chain->run) || mr_run_traces(chain->run, doc->id);
    mr_log_thread.doc_id = doc->id;
    for (mr_instance *instance = from;
         instance < chain->end && !(doc->marks & (MR_DOC_DROPPED | MR_DOC_SKIPPED)); instance++) {
        mr_status status = MR_OK;
        if (MR_UNLIKELY(is_observed))
            status = process_observed(instance, doc, err);
        else if (applies(instance, doc))
            status = process(instance, doc, err);
        if (MR_UNLIKELY(status != MR_OK))
            return blame(chain, instance, status, err);
    }
    return chain->finish(chain->owner, doc, err);
}

mr_arena *mr_emit_arena(mr_doc *parent)
{
    mr_instance *instance = parent->stage;
    if (!instance)
        return parent->arena; /* mr_emit will refuse. */
    if (!instance->children)
        instance->children = mr_arena_new();
    return instance->children;
}

static mr_status run_child(mr_instance *instance, mr_str parent_id, mr_doc *child, mr_error *err)
{
    mr_chain *chain = instance->chain;
    if (mr_run_is_aborted(chain->run))
        return mr_stopped(err);
    if (child->id.len == 0)
        return mr_fail(err, MR_ERR_DOCUMENT, "a child's id is empty");
    if (chain->run_id && !mr_doc_has(child, MR_FIELD_RUN_ID))
        mr_doc_put(child, MR_FIELD_RUN_ID, chain->run_id);
    instance->emitted++;
    mr_run_observe(chain->run,
                   (mr_step){MR_STEP_EMITTED, instance->plan, .doc = child, .id = parent_id});
    mr_status status = mr_chain_run(chain, instance + 1, child, err);
    if (status == MR_ERR_DOCUMENT)
        mr_error_prefix(err, "child '%.*s'", MR_STR_ARG(child->id));
    return status;
}

mr_status mr_emit(mr_doc *parent, mr_doc *child, mr_error *err)
{
    mr_instance *instance = parent->stage;
    if (!instance)
        return mr_fail(err, MR_ERR_FATAL,
                       "only the document that 'process' was given can emit children");
    mr_sampler *sampler = &instance->sampler;
    bool was_running = sampler->is_running;
    if (was_running)
        pause_sample(sampler);

    mr_status status = run_child(instance, parent->id, child, err);
    mr_log_thread.doc_id = parent->id;
    mr_arena_reset(mr_emit_arena(parent));

    sampler->is_running = ++sampler->emitted < TIMED_CHILDREN && was_running;
    if (sampler->is_running)
        resume_sample(sampler);
    return status;
}

void mr_chain_report(mr_chain *chain, mr_stage_stats *stats, mr_counts *counts)
{
    for (mr_instance *instance = chain->first; instance < chain->end; instance++, stats++) {
        stats->documents += instance->documents;
        stats->errors += instance->errors;
        stats->children += instance->emitted;
        stats->nanoseconds += instance->nanoseconds;
        counts->children += instance->emitted;
        instance->documents = instance->errors = instance->emitted = 0;
        instance->nanoseconds = 0;
    }
}
