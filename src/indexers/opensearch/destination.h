/* The cluster that documents go to, as the parts of its indexer see it. */
#ifndef MR_INDEXERS_OPENSEARCH_DESTINATION_H
#define MR_INDEXERS_OPENSEARCH_DESTINATION_H

#include <glib.h>
#include <pthread.h>

#include "clients/cluster/cluster.h"
#include "millrace/indexer.h"

typedef struct {
    mr_cluster cluster;
    bool updates;
    const mr_value *definition; /* For indexes that are absent, or NULL. */
    bool starts_behind_alias;   /* The default index does, if it is created here. */

    pthread_mutex_t creation_lock;
    GHashTable *present_indexes;

    /* In a rebuild, when the cluster's default index is the new one. */
    mr_str alias;
    mr_str old_index;
    const mr_value *old_aliases;
    const mr_value *new_aliases; /* All that the new index gets when it goes live. */
    mr_arena *arena;             /* The job's. */
} mr_destination;

/* indexes.c. An absent `index` is the default one. */

/* Creates the index from the definition, if there is one and the index is absent. */
mr_status mr_ensure_index(mr_destination *to, mr_str index, mr_arena *arena, mr_error *err);
mr_status mr_cluster_refresh(mr_cluster *cluster, mr_str index, mr_arena *arena, bool *exists,
                             mr_error *err);

/* rebuild.c */

mr_status mr_destination_inspect(mr_destination *to, mr_str index, mr_arena *arena,
                                 mr_index_facts *facts, mr_error *err);
mr_status mr_destination_start_rebuild(mr_destination *to, mr_error *err);
mr_status mr_destination_end_rebuild(mr_destination *to, bool goes_live, mr_error *err);

/* bulk.c */

void mr_bulk_encode(const mr_destination *to, mr_operation *operation, const mr_doc *doc,
                    mr_buf *out);
mr_status mr_bulk_send(mr_destination *to, mr_request *request, mr_error *err);

/* delete_by_query.c */

mr_status mr_delete_by_query(mr_cluster *cluster, mr_request *request, mr_error *err);

#endif
