/* Handing batches to a stage: directly, or on threads that it asked for with mr_setup_overlap. */
#include "engine/lane/crew.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "engine/lane/chain.h"

/* Long enough to pay for waking a thread, and too short to keep a document waiting. */
#define BATCH_TIME (2 * MR_MILLISECOND)
/* The same for `submit`, which may have a process to wake as well. */
#define SUBMIT_TIME (10 * MR_MILLISECOND)

typedef struct {
    mr_crew *crew;
    mr_instance instance;
} hand;

struct mr_crew {
    mr_lane *lane;
    const mr_stage_plan *plan;
    hand *hands;
    size_t count;
    _Atomic int64_t document_nanoseconds; /* What a document lately took. */
    mr_task_queue waiting;
};

mr_crew *mr_crew_new(mr_lane *lane, const mr_stage_plan *plan)
{
    size_t count = plan->batches_by_worker ? lane->worker_count : MAX(plan->own_threads, 1);
    mr_crew *crew = g_new(mr_crew, 1);
    *crew = (mr_crew){lane, plan, g_new(hand, count), count, BATCH_TIME, MR_TASK_QUEUE_INIT};
    for (size_t i = 0; i < count; i++) {
        crew->hands[i].crew = crew;
        mr_instance_init(&crew->hands[i].instance, plan);
    }
    return crew;
}

mr_status mr_crew_start(mr_crew *crew, mr_error *err)
{
    for (size_t i = 0; i < crew->count; i++)
        MR_TRY(mr_instance_start(&crew->hands[i].instance, crew->lane->run, i, err));
    return MR_OK;
}

void mr_crew_free(mr_crew *crew)
{
    for (size_t i = 0; i < crew->count; i++)
        mr_instance_clear(&crew->hands[i].instance, crew->lane->run);
    g_free(crew->hands);
    g_free(crew);
}

size_t mr_crew_capacity(const mr_crew *crew)
{
    return crew->plan->own_threads ? crew->count : crew->plan->batch_concurrency;
}

size_t mr_crew_batch_size(const mr_crew *crew)
{
    size_t most = crew->plan->batch_size;
    bool submits = crew->plan->def->submit;
    if (submits && !crew->plan->batches_by_worker)
        return most;
    size_t affordable = (size_t)((submits ? SUBMIT_TIME : BATCH_TIME) / crew->document_nanoseconds);
    return CLAMP(affordable, 1, most);
}

static mr_status process_each(const hand *self, mr_batch *batch, mr_error *err)
{
    for (size_t i = 0; i < mr_batch_count(batch); i++) {
        if (mr_run_is_aborted(self->crew->lane->run))
            return mr_stopped(err);
        mr_doc *doc = mr_batch_doc(batch, i);
        mr_log_thread.doc_id = mr_doc_id(doc);
        mr_status status = self->crew->plan->def->process(self->instance.self, doc, err);
        mr_log_thread.doc_id = MR_STR_NONE;
        if (status == MR_ERR_DOCUMENT)
            mr_batch_fail(batch, i, err);
        else if (status != MR_OK)
            return status;
    }
    return MR_OK;
}

static void work_on(const hand *self, mr_batch *batch)
{
    const mr_stage_def *def = self->crew->plan->def;
    int64_t count = (int64_t)mr_batch_count(batch);
    int64_t started = mr_now();
    mr_error err;
    mr_status status = MR_OK;
    if (def->submit)
        def->submit(self->instance.self, batch);
    else
        status = process_each(self, batch, &err);
    self->crew->document_nanoseconds = 1 + (mr_now() - started) / count;
    if (!def->submit)
        mr_batch_complete(batch, status == MR_OK ? NULL : &err);
}

static void *work(void *argument)
{
    const hand *self = argument;
    for (mr_batch *batch; (batch = mr_task_queue_take(&self->crew->waiting));)
        work_on(self, batch);
    return NULL;
}

/* They are the lane's threads, not a pool's, so that an abort can leave a stuck one behind. */
void mr_crew_spawn(mr_crew *crew)
{
    for (size_t i = 0; crew->plan->own_threads && i < crew->count; i++)
        mr_lane_spawn(crew->lane, "stage", work, &crew->hands[i]);
}

void mr_crew_submit(mr_crew *crew, mr_batch *batch)
{
    if (crew->plan->own_threads)
        mr_task_queue_put(&crew->waiting, batch);
    else
        work_on(crew->hands, batch);
}

void mr_crew_dismiss(mr_crew *crew)
{
    mr_task_queue_end(&crew->waiting);
}
