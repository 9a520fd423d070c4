/* `indexer.createIndex`: creating a collection or core, and its fields. */
#ifndef MR_INDEXERS_SOLR_CREATION_H
#define MR_INDEXERS_SOLR_CREATION_H

#include "clients/solr/client.h"

void mr_solr_check_definition(const mr_value *definition, mr_setup *setup);
/* Adds what is absent and changes nothing else, so it can finish an earlier, interrupted call. */
mr_status mr_solr_create(const mr_solr_target *target, const mr_value *definition, mr_error *err);

#endif
