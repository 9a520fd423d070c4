/* Looking at a collection for sync, and building a new one behind an alias. */
#ifndef MR_INDEXERS_SOLR_REBUILD_H
#define MR_INDEXERS_SOLR_REBUILD_H

#include "clients/solr/client.h"
#include "millrace/indexer.h"

typedef struct {
    mr_str alias; /* Absent unless a rebuild has started. */
    mr_str old_collection;
} mr_solr_rebuild;

typedef enum {
    MR_SOLR_NEVER_COMMIT,
    MR_SOLR_COMMIT_IF_EMPTY,
    MR_SOLR_COMMIT_FIRST,
} mr_solr_counting;

mr_status mr_solr_inspect(const mr_solr_target *target, mr_solr_counting counting,
                          mr_index_facts *facts, mr_error *err);
/* Changes the client's default collection, to a name in the target's arena. Without a definition,
   the new collection is laid out like the live one. */
mr_status mr_solr_start_rebuild(const mr_solr_target *target, const mr_value *definition,
                                mr_solr_rebuild *rebuild, mr_error *err);
mr_status mr_solr_end_rebuild(const mr_solr_target *target, const mr_solr_rebuild *rebuild,
                              bool goes_live, mr_error *err);

#endif
