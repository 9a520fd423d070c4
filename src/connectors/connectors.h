/* The connectors that are built in. */
#ifndef MR_CONNECTORS_CONNECTORS_H
#define MR_CONNECTORS_CONNECTORS_H

#include "millrace/connector.h"

extern const mr_connector_def mr_connector_csv;
extern const mr_connector_def mr_connector_database;
extern const mr_connector_def mr_connector_elasticsearch;
extern const mr_connector_def mr_connector_file;
extern const mr_connector_def mr_connector_json;
extern const mr_connector_def mr_connector_opensearch;
extern const mr_connector_def mr_connector_parquet;
extern const mr_connector_def mr_connector_rss;
extern const mr_connector_def mr_connector_kafka;
extern const mr_connector_def mr_connector_sequence;
extern const mr_connector_def mr_connector_sleep;
extern const mr_connector_def mr_connector_solr;
extern const mr_connector_def mr_connector_xml;

/* Ends with NULL. */
extern const mr_component *const mr_builtin_connectors[];

#endif
