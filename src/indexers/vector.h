/* Writing a document's embedding. */
#ifndef MR_INDEXERS_VECTOR_H
#define MR_INDEXERS_VECTOR_H

#include "millrace/indexer.h"

typedef struct {
    size_t dimension; /* 0 for a field that is missing, null or `[]`. */
    bool is_zero;     /* As 32-bit floats, all of its numbers are 0. */
} mr_vector;

/* From `prepare`: `key` names this field, which the indexer's filter must then let through. */
void mr_vector_prepare(mr_setup *setup, const char *key, mr_str field);
/* Appends a field's JSON. Fails if it holds anything but a list of 32-bit floats. */
mr_status mr_vector_write(mr_buf *out, mr_doc *doc, mr_str field, mr_vector *vector, mr_error *err);

#endif
