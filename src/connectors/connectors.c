/* The connectors that are built in. */
#include "connectors/connectors.h"

const mr_component *const mr_builtin_connectors[] = {
    &mr_connector_csv.component,           &mr_connector_database.component,
    &mr_connector_elasticsearch.component, &mr_connector_file.component,
    &mr_connector_json.component,          &mr_connector_kafka.component,
    &mr_connector_opensearch.component,    &mr_connector_parquet.component,
    &mr_connector_rss.component,           &mr_connector_sequence.component,
    &mr_connector_sleep.component,         &mr_connector_solr.component,
    &mr_connector_xml.component,           NULL,
};
