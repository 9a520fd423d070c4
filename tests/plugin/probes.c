#include "probes.h"

const mr_component *const mr_plugin_components[] = {
    &probe_connector.component,   &probe_handler.component,   &probe_stage.component,
    &probe_batch_stage.component, &probe_sql_stage.component, &probe_codec.component,
    &probe_indexer.component,     &probe_store.component,     NULL,
};
