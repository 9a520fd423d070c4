/* What the Pinecone indexer's encoding and sending share. */
#ifndef MR_INDEXERS_PINECONE_PINECONE_H
#define MR_INDEXERS_PINECONE_PINECONE_H

#include "millrace/indexer.h"
#include "stages/pinecone/connection.h"

enum {
    MR_PINECONE_UPSERT,
    MR_PINECONE_UPDATE,
};

typedef struct {
    mr_pinecone_settings settings;
    mr_str_map namespaces; /* To embedding fields, which are absent if the config only deletes. */
    mr_str only_namespace;
    mr_str embedding_field;
    mr_str_list metadata_fields;
    int mode;
    mr_pinecone *connection;
    mr_cancel *cancel;
} mr_pinecone_indexer;

/* What a write holds for one namespace. */
typedef struct {
    mr_str members; /* Of its JSON object, without the braces. */
    size_t dimension;
} mr_pinecone_record;

/* A write's bytes are a record for each namespace. A deletion's are the id or value as JSON, or
   none when there can be nothing to delete. */
mr_status mr_pinecone_encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                             mr_error *err);
mr_pinecone_record mr_pinecone_record_of(const mr_operation *write, size_t namespace_index);

mr_status mr_pinecone_send(void *self, mr_request *request, mr_error *err);

#endif
