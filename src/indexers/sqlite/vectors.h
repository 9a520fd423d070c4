/*
 * Vectors in the embedded index. Each is scaled to unit length and kept as 16-bit integers: a sixth
 * of its JSON, and a cosine is then one integer dot product, exact to four decimal places.
 */
#ifndef MR_INDEXERS_SQLITE_VECTORS_H
#define MR_INDEXERS_SQLITE_VECTORS_H

#include "millrace/embed.h"

void mr_vector_pack(mr_buf *out, const float *numbers, size_t count);
/* Of two packed vectors of one length. */
double mr_vector_cosine(mr_str a, mr_str b);

typedef struct {
    size_t field; /* Its place in the list of embedded fields. */
    mr_str child; /* The id of the attached child that has it; absent for the document. */
    mr_str packed;
} mr_stored_vector;

/* Returns the document without the vectors of these fields, its own and those in its lists of
   objects. They go to `out`, from which mr_vectors_next reads them. */
const mr_value *mr_vectors_take(mr_arena *arena, const mr_value *document,
                                mr_embedded_fields fields, mr_buf *out);
bool mr_vectors_next(mr_str *rest, mr_stored_vector *vector);

#endif
