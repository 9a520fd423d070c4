/* The built-in indexers. */
#ifndef MR_INDEXERS_INDEXERS_H
#define MR_INDEXERS_INDEXERS_H

#include "millrace/indexer.h"

extern const mr_indexer_def mr_indexer_csv;
extern const mr_indexer_def mr_indexer_elasticsearch;
extern const mr_indexer_def mr_indexer_jsonl;
extern const mr_indexer_def mr_indexer_nop;
extern const mr_indexer_def mr_indexer_opensearch;
extern const mr_indexer_def mr_indexer_pinecone;
extern const mr_indexer_def mr_indexer_solr;
extern const mr_indexer_def mr_indexer_sqlite;
extern const mr_indexer_def mr_indexer_weaviate;

/* Ends with NULL. */
extern const mr_component *const mr_builtin_indexers[];

#endif
