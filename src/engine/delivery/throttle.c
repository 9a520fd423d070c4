#include "engine/delivery/throttle.h"

#include <glib.h>

/* Latency, as a multiple of the best, below which to add a request and above which to shed one. */
#define EASY 1.5
#define STRAINED 2.5
/* Replies this much slower than the best are noise, whatever the ratio. */
#define SLACK_NANOSECONDS 1e6

enum {
    /* One request is worked on while the next travels, so only a push-back goes below this. */
    FIRST_LIMIT = 2
};

void mr_throttle_init(mr_throttle *throttle, size_t most)
{
    *throttle = (mr_throttle){.limit = MIN(FIRST_LIMIT, most), .most = most, .is_starting = true};
}

static void set_limit(mr_throttle *throttle, size_t limit)
{
    limit = CLAMP(limit, 1, throttle->most);
    throttle->is_starting &= limit > throttle->limit;
    throttle->epoch += limit != throttle->limit;
    throttle->limit = limit;
    throttle->samples = 0;
    throttle->total_latency = throttle->total_bytes = 0;
}

static void judge_window(mr_throttle *throttle)
{
    double latency = throttle->total_latency / (double)throttle->samples;
    double bytes = throttle->total_bytes / (double)throttle->samples;
    size_t limit = throttle->limit;
    /* With so few in flight, or requests of another size, this is what the backend now costs. */
    bool starts_afresh = limit <= FIRST_LIMIT || bytes > 2 * throttle->best_bytes ||
                         2 * bytes < throttle->best_bytes;
    if (starts_afresh || latency < throttle->best_latency) {
        throttle->best_latency = latency;
        throttle->best_bytes = bytes;
    }
    if (latency < EASY * throttle->best_latency + SLACK_NANOSECONDS)
        limit += throttle->is_starting ? limit : 1;
    else if (latency > STRAINED * throttle->best_latency + SLACK_NANOSECONDS)
        limit--;
    set_limit(throttle, limit);
}

void mr_throttle_observe(mr_throttle *throttle, mr_reply_timing reply)
{
    if (reply.epoch != throttle->epoch)
        return;
    if (reply.was_pushed_back) {
        set_limit(throttle, throttle->limit / 2);
        return;
    }
    throttle->total_latency += (double)reply.nanoseconds;
    throttle->total_bytes += (double)reply.bytes;
    if (++throttle->samples >= (throttle->is_starting ? 1 : 2) * throttle->limit)
        judge_window(throttle);
}
