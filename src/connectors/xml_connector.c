/* XMLConnector: a list of XML files. */
#include "connectors/connectors.h"
#include "connectors/single_file.h"
#include "formats/xml_handler.h"
#include "millrace/sync.h"

typedef struct {
    mr_str_list paths;
    mr_str_list urls;
    mr_xml_handler xml;
    mr_single_file *files;
    size_t count;
} xml_connector;

static const mr_option options[] = {
    {.name = "filePaths",
     .type = MR_OPT_STRING_LIST,
     .help = "Files to read: paths, URIs of any store or `classpath:name`.",
     .offset = offsetof(xml_connector, paths)},
    {.name = "urlFiles",
     .type = MR_OPT_STRING_LIST,
     .help = "In place of filePaths: paths that may have file:// in front, which is cut off.",
     .offset = offsetof(xml_connector, urls)},
    {.type = MR_OPT_GROUP, .options = mr_xml_options, .offset = offsetof(xml_connector, xml)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    xml_connector *connector = self;
    bool has_urls = connector->urls.items != NULL;
    mr_str_list locations = has_urls ? connector->urls : connector->paths;
    if (!locations.items) {
        mr_setup_error(setup, NULL, "give 'filePaths' or 'urlFiles'");
        locations.count = 0;
    }
    connector->count = locations.count;
    connector->files =
        mr_arena_zero(mr_setup_arena(setup), locations.count * sizeof *connector->files);
    for (size_t i = 0; i < locations.count; i++) {
        mr_str location = locations.items[i];
        if (has_urls && mr_str_starts_with(location, MR_STR("file://")))
            location = mr_str_from(location.ptr + strlen("file://"));
        connector->files[i].location = location;
        mr_single_file_prepare(&connector->files[i], setup, has_urls ? "urlFiles" : "filePaths");
    }
    mr_handler_xml.component.prepare(&connector->xml, setup);
    mr_setup_lists_source(setup);
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    const xml_connector *connector = self;
    for (size_t i = 0; i < connector->count; i++)
        MR_TRY(mr_single_file_read(&connector->files[i], &mr_handler_xml, &connector->xml, NULL,
                                   publisher, err));
    return MR_OK;
}

static uint64_t measure(const void *self, mr_run *run)
{
    const xml_connector *connector = self;
    uint64_t total = 0;
    for (size_t i = 0; i < connector->count; i++)
        total += mr_single_file_measure(&connector->files[i]);
    return total;
}

const mr_connector_def mr_connector_xml = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "XMLConnector",
            .summary = "Publish a document for each element at one path of the listed XML files.",
            .example = "filePaths: [\"books.xml\"], xmlRootPath: \"/catalog/book\", xmlIdPath: "
                       "\"/catalog/book/isbn\"",
            .options = options,
            .size = sizeof(xml_connector),
            .prepare = prepare,
        },
    .execute = execute,
    .measure = measure,
};
