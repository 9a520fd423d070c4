/* JSONConnector: one JSON or JSON Lines file. */
#include "connectors/connectors.h"
#include "connectors/single_file.h"
#include "formats/json_handler.h"
#include "millrace/sync.h"

typedef struct {
    mr_single_file file;
    mr_json_handler json;
} json_connector;

static const mr_option options[] = {
    {.name = "jsonPath",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "File to read: a path, a URI of any store or `classpath:name`.",
     .offset = offsetof(json_connector, file.location)},
    {.type = MR_OPT_GROUP, .options = mr_json_options, .offset = offsetof(json_connector, json)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    json_connector *connector = self;
    mr_single_file_prepare(&connector->file, setup, "jsonPath");
    mr_handler_json.component.prepare(&connector->json, setup);
    mr_setup_lists_source(setup);
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    const json_connector *connector = self;
    return mr_single_file_read(&connector->file, &mr_handler_json, &connector->json, NULL,
                               publisher, err);
}

static uint64_t measure(const void *self, mr_run *run)
{
    return mr_single_file_measure(&((const json_connector *)self)->file);
}

const mr_connector_def mr_connector_json = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "JSONConnector",
            .summary = "Publish a document for each object of one JSON or JSON Lines file.",
            .example = "jsonPath: \"articles.jsonl\"",
            .options = options,
            .size = sizeof(json_connector),
            .prepare = prepare,
        },
    .execute = execute,
    .measure = measure,
};
