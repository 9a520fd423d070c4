/* What this plugin adds. */
#include <millrace/connector.h>
#include <millrace/indexer.h>
#include <millrace/stage.h>

extern const mr_connector_def phrases_connector;
extern const mr_stage_def word_count_stage;
extern const mr_indexer_def console_indexer;

const mr_component *const mr_plugin_components[] = {
    &phrases_connector.component, &word_count_stage.component, &console_indexer.component, NULL};
