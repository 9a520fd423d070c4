#include "indexers/indexers.h"

const mr_component *const mr_builtin_indexers[] = {
    &mr_indexer_csv.component,        &mr_indexer_elasticsearch.component,
    &mr_indexer_jsonl.component,      &mr_indexer_nop.component,
    &mr_indexer_opensearch.component, &mr_indexer_pinecone.component,
    &mr_indexer_solr.component,       &mr_indexer_sqlite.component,
    &mr_indexer_weaviate.component,   NULL,
};
