#include "engine/delivery/stragglers.h"

#include "base/clock.h"

#define WORTH_TELLING (5 * MR_SECOND)

void mr_stragglers_init(mr_stragglers *self)
{
    *self = (mr_stragglers){PTHREAD_MUTEX_INITIALIZER, g_hash_table_new(NULL, NULL)};
}

void mr_stragglers_clear(mr_stragglers *self)
{
    g_hash_table_unref(self->held);
}

static gboolean has_ended(void *key, void *end, void *now)
{
    return (int64_t)GPOINTER_TO_SIZE(end) <= *(const int64_t *)now;
}

void mr_stragglers_hold(mr_stragglers *self, const mr_shipment *shipment, int64_t nanoseconds)
{
    int64_t now = mr_now();
    int64_t end = now + nanoseconds;
    pthread_mutex_lock(&self->lock);
    g_hash_table_foreach_remove(self->held, has_ended, &now);
    for (size_t i = 0; i < shipment->count; i++)
        g_hash_table_insert(self->held, shipment->operations[i].item.key,
                            GSIZE_TO_POINTER(end)); // NOLINT(performance-no-int-to-ptr)
    if (shipment->is_barrier)
        self->barrier_ends = end;
    self->last_end = MAX(self->last_end, end);
    pthread_mutex_unlock(&self->lock);
}

static int64_t end_for(mr_stragglers *self, const mr_shipment *shipment)
{
    if (!shipment || shipment->is_barrier || self->last_end <= mr_now())
        return self->last_end;
    pthread_mutex_lock(&self->lock);
    int64_t end = self->barrier_ends;
    for (size_t i = 0; i < shipment->count; i++) {
        void *held = g_hash_table_lookup(self->held, shipment->operations[i].item.key);
        end = MAX(end, (int64_t)GPOINTER_TO_SIZE(held));
    }
    pthread_mutex_unlock(&self->lock);
    return end;
}

mr_status mr_stragglers_wait(mr_stragglers *self, const mr_shipment *shipment, mr_cancel *cancel,
                             mr_error *err)
{
    int64_t left = end_for(self, shipment) - mr_now();
    if (left >= WORTH_TELLING)
        mr_log(MR_LOG_INFO, "Indexer",
               "Waiting %.0f s, since a request that got no answer may still be applied.",
               mr_seconds(left));
    return left > 0 ? mr_cancel_sleep(cancel, left / MR_MILLISECOND + 1, err) : MR_OK;
}
