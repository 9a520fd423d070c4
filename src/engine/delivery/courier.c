#include "engine/delivery/courier.h"

#include "base/clock.h"
#include "base/log.h"

#define WARNING_PERIOD (10 * MR_SECOND)

enum {
    NAP_MILLISECONDS = 100,
    PATIENCE_WHEN_INTERRUPTED = 5000,
    /* A 500 for a lone operation may be its fault or the server's, so it gets a few more tries. */
    SERVER_ERROR_RETRIES = 2,
};

/* Operations that are neither stored nor finally refused. */
typedef struct {
    mr_operation *operations;
    size_t count;
    bool is_repeat;
} load;

void mr_backend_state_init(mr_backend_state *backend, mr_run *run)
{
    const mr_indexer_plan *plan = &run->job->indexer;
    *backend = (mr_backend_state){run, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                  .request_bytes = (size_t)plan->batch_bytes};
    mr_throttle_init(&backend->throttle, (size_t)plan->concurrency);
    mr_stragglers_init(&backend->stragglers);
}

static uint64_t enter(mr_backend_state *backend)
{
    pthread_mutex_lock(&backend->lock);
    while (backend->in_flight >= backend->throttle.limit)
        pthread_cond_wait(&backend->has_room, &backend->lock);
    backend->in_flight++;
    uint64_t epoch = backend->throttle.epoch;
    pthread_mutex_unlock(&backend->lock);
    return epoch;
}

static void leave(mr_backend_state *backend, mr_reply_timing reply)
{
    pthread_mutex_lock(&backend->lock);
    mr_throttle_observe(&backend->throttle, reply);
    for (size_t in_flight = --backend->in_flight; in_flight < backend->throttle.limit; in_flight++)
        pthread_cond_signal(&backend->has_room);
    pthread_mutex_unlock(&backend->lock);
}

static size_t bytes_of(load pending)
{
    size_t bytes = 0;
    for (size_t i = 0; i < pending.count; i++)
        bytes += pending.operations[i].item.body_len;
    return bytes;
}

/* A proxy's 502 or 504 says only that it gave up waiting. */
static bool is_unanswered(const mr_error *cause)
{
    return cause->status == MR_ERR_SERVICE &&
           (cause->http_status == MR_NO_REPLY || cause->http_status == 502 ||
            cause->http_status == 504);
}

static mr_status attempt(mr_backend_state *backend, mr_request *request, load pending,
                         mr_error *err)
{
    const mr_indexer_plan *plan = request->plan;
    for (size_t i = 0; i < pending.count; i++)
        mr_operation_refuse(&pending.operations[i], NULL, false);
    request->operations = pending.operations;
    request->count = pending.count;
    request->is_repeat = pending.is_repeat;
    request->retry_cause.status = MR_OK;

    mr_reply_timing reply = {enter(backend), .bytes = bytes_of(pending)};
    int64_t started = mr_now();
    mr_status status = mr_run_is_aborted(backend->run) ? mr_stopped(err)
                                                       : plan->def->send(plan->self, request, err);
    reply.nanoseconds = mr_now() - started;
    mr_backend_gauge_add(&backend->run->backend, reply.bytes, reply.nanoseconds);
    reply.was_pushed_back =
        request->retry_cause.status != MR_OK ||
        (status == MR_ERR_SERVICE && mr_http_status_is_transient(err->http_status));
    leave(backend, reply);
    if (status != MR_OK && is_unanswered(err))
        mr_request_went_unanswered(request, reply.nanoseconds);
    mr_arena_reset(request->arena);
    return status;
}

/* Moves the operations that pass the test to the front, in order, and returns how many they are. */
static size_t gather(load pending, bool (*test)(const mr_operation *))
{
    size_t count = 0;
    for (size_t i = 0; i < pending.count; i++) {
        if (!test(&pending.operations[i]))
            continue;
        mr_operation passed = pending.operations[i];
        pending.operations[i] = pending.operations[count];
        pending.operations[count++] = passed;
    }
    return count;
}

static bool may_retry(const mr_operation *operation)
{
    return operation->may_retry;
}

static bool is_write(const mr_operation *operation)
{
    return mr_operation_type(operation) == MR_OP_WRITE;
}

/* A whole request's failure falls on each operation that has no final refusal of its own. */
static void refuse_all(load pending, const mr_error *cause)
{
    for (size_t i = 0; i < pending.count; i++) {
        if (!pending.operations[i].refusal || pending.operations[i].may_retry)
            mr_operation_refuse(&pending.operations[i], cause->message, true);
    }
}

/* Fails, with `cause` as the reason, once the backend has made no progress for too long. */
static mr_status check_patience(mr_backend_state *backend, const mr_error *cause, mr_error *err)
{
    int64_t patience = backend->run->job->indexer.retry_timeout;
    if (backend->run->interrupted)
        patience = MIN(patience, PATIENCE_WHEN_INTERRUPTED);
    int64_t since = 0;
    if (atomic_compare_exchange_strong(&backend->run->backend.failing_since, &since, mr_now()) ||
        (mr_now() - since) / MR_MILLISECOND < patience)
        return MR_OK;
    return mr_fail(err, MR_ERR_FATAL, "no progress for %g s%s: %s", (double)patience / 1000,
                   backend->run->interrupted ? "" : " (indexer.retryTimeout)", cause->message);
}

static mr_status back_off(mr_backend_state *backend, int64_t retry, const mr_error *cause,
                          mr_error *err)
{
    int64_t wait = mr_backoff_wait(&backend->run->job->indexer.backoff, retry, cause);
    backend->run->backend.retries++;
    if (backend->next_warning <= mr_now()) {
        backend->next_warning = mr_now() + WARNING_PERIOD;
        mr_log(MR_LOG_WARN, "Indexer", "%s; trying again in %.1f s.", cause->message,
               (double)wait / 1000);
    }
    for (; wait > 0; wait -= NAP_MILLISECONDS) {
        MR_TRY(mr_cancel_sleep(mr_run_cancel(backend->run), MIN(wait, NAP_MILLISECONDS), err));
        MR_TRY(check_patience(backend, cause, err));
    }
    return MR_OK;
}

typedef enum {
    RETRY,
    SPLIT,
    GIVE_UP,
    STOP
} remedy;

static remedy remedy_for(const mr_indexer_plan *plan, const mr_error *cause, size_t count,
                         int64_t retries, int *server_errors)
{
    if (cause->status != MR_ERR_SERVICE)
        return cause->status == MR_ERR_DOCUMENT ? GIVE_UP : STOP;
    int code = cause->http_status;
    bool has_retries = plan->max_retries < 0 || retries < plan->max_retries;
    if (code != 413 && mr_indexer_retries(plan, code))
        return has_retries ? RETRY : GIVE_UP;
    if (mr_http_status_is_transient(code))
        return GIVE_UP;
    if (code / 100 == 3 || code == 401 || (code >= 403 && code <= 407))
        return STOP;
    if (count > 1)
        return SPLIT;
    return code >= 500 && has_retries && (*server_errors)++ < SERVER_ERROR_RETRIES ? RETRY
                                                                                   : GIVE_UP;
}

static bool blames_the_backend(const mr_error *cause)
{
    return cause->status == MR_ERR_SERVICE &&
           (cause->http_status >= 500 || mr_http_status_is_transient(cause->http_status));
}

static mr_status deliver(mr_backend_state *backend, mr_request *request, load pending,
                         mr_error *err);

static mr_status deliver_in_two(mr_backend_state *backend, mr_request *request, load pending,
                                size_t first, mr_error *err)
{
    MR_TRY(deliver(backend, request, (load){pending.operations, first, pending.is_repeat}, err));
    return deliver(backend, request,
                   (load){pending.operations + first, pending.count - first, pending.is_repeat},
                   err);
}

/* Makes one attempt, and leaves in `pending` what it did not settle, for the reason `cause`. */
static mr_status make_progress(mr_backend_state *backend, mr_request *request, load *pending,
                               mr_error *cause)
{
    mr_status status = attempt(backend, request, *pending, cause);
    if (status != MR_OK)
        refuse_all(*pending, cause);
    else if (request->retry_cause.status != MR_OK)
        status = (*cause = request->retry_cause).status;
    size_t sent = pending->count;
    pending->count = gather(*pending, may_retry);
    if (pending->count < sent)
        backend->run->backend.failing_since = 0;
    if (status != MR_OK && blames_the_backend(cause) && cause->http_status != 429)
        pending->is_repeat = true;
    return status;
}

static mr_status deliver(mr_backend_state *backend, mr_request *request, load pending,
                         mr_error *err)
{
    mr_error cause;
    int server_errors = 0;
    for (int64_t retries = 0;
         pending.count && make_progress(backend, request, &pending, &cause) != MR_OK; retries++) {
        remedy next = remedy_for(request->plan, &cause, pending.count, retries, &server_errors);
        if (next == STOP) {
            *err = cause;
            return cause.status;
        }
        if (blames_the_backend(&cause))
            MR_TRY(check_patience(backend, &cause, err));
        if (next == GIVE_UP)
            break;
        if (next == SPLIT && cause.http_status == 413)
            backend->request_bytes = MIN(backend->request_bytes, bytes_of(pending) / 4 * 3);
        if (next == SPLIT)
            return deliver_in_two(backend, request, pending, pending.count / 2, err);
        MR_TRY(back_off(backend, retries + 1, &cause, err));
    }
    return MR_OK;
}

mr_status mr_courier_deliver(mr_backend_state *backend, mr_request *request, mr_shipment *shipment,
                             mr_error *err)
{
    load all = {shipment->operations, shipment->count};
    size_t first = request->plan->def->abilities & MR_CAN_MIX ? all.count : gather(all, is_write);
    MR_TRY(mr_stragglers_wait(&backend->stragglers, shipment, mr_run_cancel(backend->run), err));
    request->unanswered_for = 0;
    MR_TRY(deliver_in_two(backend, request, all, first, err));
    if (request->unanswered_for)
        mr_stragglers_hold(&backend->stragglers, shipment, request->unanswered_for);
    return MR_OK;
}
