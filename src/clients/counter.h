/* Counters that outlive a process, in ZooKeeper or in Redis. One thread uses each connection. */
#ifndef MR_CLIENTS_COUNTER_H
#define MR_CLIENTS_COUNTER_H

#include "millrace/base.h"

typedef struct mr_counters mr_counters;

/* A `path` is one that ZooKeeper takes. Each call connects if it has to. */
struct mr_counters {
    mr_status (*raise)(mr_counters *counters, const char *path, int64_t *count, mr_error *err);
    mr_status (*forget)(mr_counters *counters, const char *path, mr_error *err);
    void (*free)(mr_counters *counters);
};

/* Neither connects yet. The second gives NULL unless `url` is redis://[user:password@]host[:port]
   [/database]. */
mr_counters *mr_zookeeper_counters_new(const char *connect_string);
mr_counters *mr_redis_counters_new(const char *url);

#endif
