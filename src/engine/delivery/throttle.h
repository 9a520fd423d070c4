/*
 * How many requests to keep in flight. The number rises while replies come as quickly as they ever
 * did, falls when they slow (the backend is then only queueing them), and halves on a 429.
 */
#ifndef MR_ENGINE_DELIVERY_THROTTLE_H
#define MR_ENGINE_DELIVERY_THROTTLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t limit;
    size_t most;
    bool is_starting; /* It doubles until the first sign of strain. */
    uint64_t epoch;   /* Replies to requests from before the last change say nothing about it. */
    size_t samples;
    double total_latency;
    double total_bytes;
    double best_latency;
    double best_bytes; /* The mean size of the requests that showed `best_latency`. */
} mr_throttle;

typedef struct {
    uint64_t epoch; /* When the request left. */
    int64_t nanoseconds;
    size_t bytes;
    bool was_pushed_back; /* A 429, or another refusal that is worth retrying. */
} mr_reply_timing;

void mr_throttle_init(mr_throttle *throttle, size_t most);
void mr_throttle_observe(mr_throttle *throttle, mr_reply_timing reply);

#endif
