/* What a SolrCloud keeps about itself in ZooKeeper. */
#ifndef MR_CLIENTS_SOLR_ZOOKEEPER_H
#define MR_CLIENTS_SOLR_ZOOKEEPER_H

#include "millrace/value.h"

typedef struct {
    const mr_value *live_nodes; /* A list of names such as "host:8983_solr". */
    mr_str scheme;              /* Absent unless the cluster states one. */
} mr_solr_cluster;

/* Asks each of `servers`, "host:port/chroot", until one answers. The result is put in `arena`. */
mr_status mr_solr_read_zookeeper(mr_str_list servers, int64_t timeout, mr_arena *arena,
                                 mr_solr_cluster *cluster, mr_error *err);

#endif
