/* Changing a collection, and learning which changes took effect. */
#ifndef MR_INDEXERS_SOLR_UPDATE_H
#define MR_INDEXERS_SOLR_UPDATE_H

#include "clients/solr/client.h"

/* A write or a deletion by id. */
typedef struct {
    mr_str id;
    bool is_deletion;
    mr_str command;      /* A member of the update's object: "add":{...} or "delete":{...}. */
    const char *refusal; /* Out: why Solr refused this one, in a reply of 200. */
} mr_solr_change;

void mr_solr_write_deletion(mr_buf *out, mr_str id);
/* `body` is scratch space. */
mr_status mr_solr_apply(const mr_solr_target *target, mr_solr_change *changes, size_t count,
                        mr_buf *body, mr_error *err);
/* Sets `*is_certain` unless Solr's reply is one that it also gives when it lost the deletion. */
mr_status mr_solr_delete_by_query(const mr_solr_target *target, mr_str query, mr_buf *body,
                                  bool *is_certain, mr_error *err);
/* Either kind makes changes searchable; a hard commit also writes the index to disk. */
mr_status mr_solr_commit(const mr_solr_target *target, bool is_soft, mr_error *err);
/* A real-time get, of the `id` parameters in `form`. */
mr_status mr_solr_get(const mr_solr_target *target, GString *form, const mr_value **docs,
                      mr_error *err);
mr_status mr_solr_fail_as_lost(mr_error *err);

#endif
