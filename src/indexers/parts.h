/* Sending a request that takes several calls. */
#ifndef MR_INDEXERS_PARTS_H
#define MR_INDEXERS_PARTS_H

#include "millrace/indexer.h"

/* Sends the operation at `first`. `*end` is just past it, and is raised to take in later ones. */
typedef mr_status (*mr_part_sender)(void *data, size_t first, size_t *end, mr_error *err);

/* MR_ERR_DOCUMENT fails only its part. After a transient error, the parts that were done are not
   sent again, so that a request gets through a rate limit lower than its number of calls. */
mr_status mr_send_in_parts(mr_request *request, mr_part_sender send_part, void *data,
                           mr_error *err);
/* Where the run of deletions that match the same field as the one at `first` ends. */
size_t mr_same_field_end(const mr_request *request, size_t first);

#endif
