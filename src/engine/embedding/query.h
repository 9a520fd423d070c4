/* Embedding a search's query with the model that made an index's vectors. */
#ifndef MR_ENGINE_EMBEDDING_QUERY_H
#define MR_ENGINE_EMBEDDING_QUERY_H

#include "millrace/embed.h"
#include "millrace/run.h"

/* Both fill in the text's vector, from `arena`. The first makes the stage again from what the index
   recorded; the second uses the job's stage that writes the field. */
mr_status mr_embed_query(mr_registry *registry, const mr_embedded_field *field, mr_embed_text *text,
                         mr_arena *arena, mr_error *err);
mr_status mr_embed_query_in_job(mr_job *job, const mr_embedded_field *field, mr_embed_text *text,
                                mr_arena *arena, mr_error *err);

#endif
