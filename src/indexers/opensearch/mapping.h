/* Finding, in a mapping, the field on which a `terms` query matches whole values exactly. */
#ifndef MR_INDEXERS_OPENSEARCH_MAPPING_H
#define MR_INDEXERS_OPENSEARCH_MAPPING_H

#include "millrace/value.h"

typedef struct {
    const char *obstacle;  /* Why there is no such field, or NULL. */
    mr_str name;           /* Without an obstacle, absent means that no document has the field. */
    int64_t longest_value; /* In UTF-16 units. Longer values were not indexed. */
} mr_exact_field;

/* `indexes` is the reply to GET /<index>/_mapping, which for an alias has several members. */
mr_exact_field mr_find_exact_field(const mr_value *indexes, mr_str field, mr_arena *arena);

#endif
