/* Deleting the documents in which a field has a value. */
#ifndef MR_INDEXERS_SOLR_FIELD_DELETION_H
#define MR_INDEXERS_SOLR_FIELD_DELETION_H

#include "clients/solr/client.h"
#include "millrace/indexer.h"

/* For a request of MR_OP_DELETE_BY_FIELD. A document's attached children go with it. */
mr_status mr_solr_delete_by_field(const mr_solr_target *target, mr_request *request, mr_error *err);

#endif
