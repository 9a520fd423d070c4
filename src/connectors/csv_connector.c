/* CSVConnector: one CSV file. */
#include "connectors/connectors.h"
#include "connectors/single_file.h"
#include "formats/csv_handler.h"
#include "millrace/sync.h"

typedef struct {
    mr_single_file file;
    mr_csv_handler csv;
    mr_mover mover;
} csv_connector;

static const mr_option options[] = {
    {.name = "path",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "File to read: a path, a URI of any store or `classpath:name`.",
     .offset = offsetof(csv_connector, file.location)},
    {.type = MR_OPT_GROUP, .options = mr_csv_options, .offset = offsetof(csv_connector, csv)},
    {.type = MR_OPT_GROUP, .options = mr_mover_options, .offset = offsetof(csv_connector, mover)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    csv_connector *connector = self;
    mr_single_file_prepare(&connector->file, setup, "path");
    mr_handler_csv.component.prepare(&connector->csv, setup);
    mr_mover_prepare(&connector->mover, setup, "", connector->file.path.store);
    if (!mr_mover_is_on(&connector->mover))
        mr_setup_lists_source(setup);
}

static mr_status pre_execute(void *self, mr_run *run, mr_error *err)
{
    csv_connector *connector = self;
    return mr_mover_start(&connector->mover, run, err);
}

static mr_status close_connector(void *self, mr_error *err)
{
    csv_connector *connector = self;
    mr_mover_finish(&connector->mover);
    return MR_OK;
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    csv_connector *connector = self;
    return mr_single_file_read(&connector->file, &mr_handler_csv, &connector->csv,
                               &connector->mover, publisher, err);
}

static uint64_t measure(const void *self, mr_run *run)
{
    return mr_single_file_measure(&((const csv_connector *)self)->file);
}

const mr_connector_def mr_connector_csv = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "CSVConnector",
            .summary = "Publish a document for each row of one CSV file.",
            .example = "path: \"products.csv\", idField: sku",
            .options = options,
            .size = sizeof(csv_connector),
            .prepare = prepare,
        },
    .pre_execute = pre_execute,
    .execute = execute,
    .close = close_connector,
    .measure = measure,
};
