/* What the stages that ask an OpenSearch or Elasticsearch cluster share. */
#ifndef MR_STAGES_SEARCH_LOOKUP_H
#define MR_STAGES_SEARCH_LOOKUP_H

#include <stdatomic.h>

#include "clients/cluster/cluster.h"
#include "millrace/stage.h"

typedef struct {
    mr_cluster cluster;
    int64_t retry_for;
    atomic_bool *is_down; /* Shared by all instances. */
    struct {
        bool update;
        mr_str parent_name;
        const mr_value *join;
    } unused;
} mr_search_lookup;

/* For the MR_OPT_OBJECT row that is named `block` below. */
extern const mr_option mr_search_lookup_options[];

void mr_search_lookup_prepare(mr_search_lookup *lookup, const char *product, mr_setup *setup,
                              const char *block);
/* POSTs to a path below the index. Only what no document could get past stops the run. */
mr_status mr_search_lookup_ask(mr_search_lookup *lookup, const char *path, const mr_value *body,
                               mr_arena *arena, mr_cluster_reply *reply, mr_error *err);

#endif
