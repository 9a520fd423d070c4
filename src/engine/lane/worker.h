/* A worker: decodes a packet's records, runs its stages, and encodes what comes out. */
#ifndef MR_ENGINE_LANE_WORKER_H
#define MR_ENGINE_LANE_WORKER_H

#include "engine/lane/lane.h"

mr_worker *mr_worker_new(mr_segment *segment, size_t index);
mr_status mr_worker_start(mr_worker *worker, mr_error *err);
void mr_worker_free(mr_worker *worker);
void *mr_worker_thread(void *worker);
/* When it last took a packet or sent a part; 0 while it waits for work. From any thread. */
int64_t mr_worker_busy_since(const mr_worker *worker);
/* For a decoder: the record in the hands of the worker whose publisher this is. */
const mr_item *mr_worker_item(const mr_publisher *publisher);

#endif
