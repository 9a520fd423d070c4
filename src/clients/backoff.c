/* When to try again, and how long to wait first. */
#include <glib.h>
#include <math.h>

#include "base/clock.h"
#include "millrace/http.h"

int64_t mr_backoff_wait(const mr_backoff *backoff, int64_t retry, const mr_error *cause)
{
    double factor = 1 + backoff->jitter * g_random_double_range(-1, 1);
    double wait = (double)backoff->first_wait * pow(1.5, (double)MIN(retry - 1, 100)) * factor;
    int64_t asked = cause->status == MR_ERR_SERVICE ? cause->retry_after : 0;
    return MAX(llround(fmin(wait, (double)backoff->longest_wait)), asked);
}

bool mr_http_status_is_transient(int http_status)
{
    return http_status == MR_NO_REPLY || http_status == 408 || http_status == 429 ||
           (http_status >= 502 && http_status <= 504);
}

mr_status mr_retry(mr_status (*attempt)(void *data, mr_error *err), void *data, int64_t patience,
                   mr_cancel *cancel, mr_error *err)
{
    static const mr_backoff backoff = {.first_wait = 200, .longest_wait = 30000, .jitter = 0.5};
    int64_t deadline = mr_after_milliseconds(patience);
    for (int64_t retry = 1;; retry++) {
        mr_status status = attempt(data, err);
        if (status != MR_ERR_SERVICE || !mr_http_status_is_transient(err->http_status))
            return status;
        int64_t wait = mr_backoff_wait(&backoff, retry, err);
        if (mr_after_milliseconds(wait) > deadline)
            return status;
        MR_TRY(mr_cancel_sleep(cancel, wait, err));
    }
}
