#include "base/cancel.h"

#include <glib.h>

#include "base/clock.h"

void mr_cancel_init(mr_cancel *cancel)
{
    *cancel = (mr_cancel){.lock = PTHREAD_MUTEX_INITIALIZER};
    mr_cond_init(&cancel->changed);
}

void mr_cancel_set(mr_cancel *cancel, bool is_set)
{
    pthread_mutex_lock(&cancel->lock);
    cancel->is_set = is_set;
    pthread_cond_broadcast(&cancel->changed);
    pthread_mutex_unlock(&cancel->lock);
}

bool mr_cancel_is_set(const mr_cancel *cancel)
{
    return cancel && cancel->is_set;
}

mr_status mr_cancel_sleep(mr_cancel *cancel, int64_t milliseconds, mr_error *err)
{
    if (!cancel) {
        g_usleep((gulong)MAX(milliseconds, 0) * 1000);
        return MR_OK;
    }
    int64_t deadline = mr_after_milliseconds(MAX(milliseconds, 0));
    pthread_mutex_lock(&cancel->lock);
    while (!cancel->is_set && mr_cond_wait_until(&cancel->changed, &cancel->lock, deadline))
        ;
    pthread_mutex_unlock(&cancel->lock);
    return cancel->is_set ? mr_stopped(err) : MR_OK;
}

mr_status mr_stopped(mr_error *err)
{
    return mr_fail(err, MR_ERR_STOPPED, "the run is stopping");
}
