/* Reading a collection's schema. */
#ifndef MR_INDEXERS_SOLR_SCHEMA_H
#define MR_INDEXERS_SOLR_SCHEMA_H

#include "clients/solr/client.h"

mr_status mr_solr_read_schema(const mr_solr_target *target, const mr_value **schema, mr_error *err);
/* The entry of a list such as "fields" that has this name, or NULL. */
const mr_value *mr_solr_schema_entry(const mr_value *schema, const char *list, mr_str name,
                                     mr_arena *arena);
/*
 * Finds the field in which a term query for `value` matches just the documents whose `field` has
 * that value: the field itself or, for tokenised text, a copy. It is absent if the schema has no
 * such field, so that nothing matches. MR_ERR_DOCUMENT says why no query can be exact.
 */
mr_status mr_solr_exact_field(const mr_value *schema, mr_str field, mr_str value, mr_arena *arena,
                              mr_str *exact, mr_error *err);

#endif
