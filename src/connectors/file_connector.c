/* FileConnector: the files below some paths, each as a document or as its handler's documents. */
#include "connectors/file_connector.h"

#include "connectors/connectors.h"
#include "connectors/file_document.h"

static const mr_option file_options[] = {
    {.name = "getFileContent",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Put the bytes of a file that has no handler in `file_content`.",
     .offset = offsetof(mr_file_options, get_content)},
    {.type = MR_OPT_GROUP, .options = mr_mover_options, .offset = offsetof(mr_file_options, mover)},
    {.name = "handleArchivedFiles",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Read each file in a .zip or .tar archive, in place of the archive.",
     .offset = offsetof(mr_file_options, open_archives)},
    {.name = "handleCompressedFiles",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Decompress .gz, .bz2, .xz and .zst files.",
     .offset = offsetof(mr_file_options, decompress)},
    {.name = "maxExpansion",
     .type = MR_OPT_INT,
     .default_value = "500",
     .min = "1",
     .tuning = true,
     .help = "A file fails once it has unpacked to this many times its size, plus 32 MiB.",
     .offset = offsetof(mr_file_options, max_expansion)},
    {.name = "csv",
     .type = MR_OPT_CONFIG,
     .help = "The old spelling of fileHandlers.csv.",
     .offset = offsetof(mr_file_options, csv)},
    {.name = "json",
     .type = MR_OPT_CONFIG,
     .help = "The old spelling of fileHandlers.json.",
     .offset = offsetof(mr_file_options, json)},
    {0},
};

static const mr_option options[] = {
    {.name = "paths",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "Files and folders to read, in order, as paths or as URIs of any store.",
     .offset = offsetof(mr_file_connector, roots.locations)},
    {.name = "fileHandlers",
     .type = MR_OPT_CONFIG,
     .help = "For each extension, the options of the handler that turns such files into "
             "documents. Extensions other than csv, json, jsonl and xml also need its `class`.",
     .offset = offsetof(mr_file_connector, handlers_block)},
    {.name = "fileOptions",
     .type = MR_OPT_OBJECT,
     .options = file_options,
     .help = "What to do with each file.",
     .offset = offsetof(mr_file_connector, files)},
    {.name = "filterOptions",
     .type = MR_OPT_OBJECT,
     .options = mr_file_filter_options,
     .help = "Which files to take.",
     .offset = offsetof(mr_file_connector, filter)},
    {.name = "state",
     .type = MR_OPT_OBJECT,
     .options = mr_state_options,
     .help = "With this block, even empty, the connector remembers which files it has published; "
             "by default in state/NAME.db.",
     .offset = offsetof(mr_file_connector, state)},
    {0},
};

static void add_old_spelling(mr_file_connector *connector, mr_setup *setup, const char *extension,
                             const mr_config *block)
{
    if (!block)
        return;
    mr_str name = {extension, strlen(extension)};
    g_autofree char *key = g_strconcat("fileOptions.", extension, NULL);
    if (mr_handlers_find(connector->handlers, name)) {
        mr_setup_error(setup, key, "fileHandlers also has a handler for %s; keep only that one",
                       extension);
        return;
    }
    mr_setup_warn(setup, key, "%s is an old spelling of fileHandlers.%s", key, extension);
    connector->handlers = mr_setup_extra_handler(setup, connector->handlers, name, block);
}

static mr_status make_tombstone(const void *self, mr_str uri, mr_arena *arena, mr_doc **doc,
                                mr_error *err)
{
    int64_t microseconds = g_get_real_time();
    struct timespec now = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC * 1000};
    mr_file_info info = {.modified = now, .created = now, .has_created = true};
    MR_TRY(mr_file_document(arena, ((const mr_file_connector *)self)->id_prefix, uri, &info, doc,
                            err));
    MR_TRY(mr_doc_set(*doc, MR_STR("file_expired"), mr_value_bool(true), err));
    mr_doc_skip(*doc);
    return MR_OK;
}

static void prepare_state(mr_file_connector *connector, mr_setup *setup)
{
    const mr_file_filter *filter = &connector->filter;
    /* A file that was moved away is missing by design. */
    if (!mr_mover_is_on(&connector->files.mover))
        mr_setup_lists_source(setup);
    connector->state.is_incremental = filter->publish_mode;
    connector->state.least_age = filter->least_published_age;
    connector->state.tombstone = filter->send_tombstones ? make_tombstone : NULL;
    if (mr_setup_has(setup, "state"))
        mr_setup_state(setup, "state", &connector->state);
    else if (filter->publish_mode)
        mr_setup_error(setup, "filterOptions.publishMode",
                       "incremental needs a 'state' block; state {} will do");
}

static void prepare(void *self, mr_setup *setup)
{
    mr_file_connector *connector = self;
    mr_file_options *files = &connector->files;
    connector->id_prefix = mr_setup_id_prefix(setup);
    connector->limits = *mr_setup_limits(setup);
    connector->handlers = mr_setup_handlers(setup, connector->handlers_block);
    add_old_spelling(connector, setup, "csv", files->csv);
    add_old_spelling(connector, setup, "json", files->json);
    /* Lucille's examples take it from the environment, and are validated without one. */
    if (!connector->roots.locations.count) {
        mr_setup_warn(setup, "paths", "'paths' is empty, so a run will fail; is a variable unset?");
        return;
    }
    mr_roots_prepare(&connector->roots, setup);
    mr_file_filter_prepare(&connector->filter, setup);
    mr_mover_prepare(&files->mover, setup, "fileOptions.", connector->roots.items[0].path.store);
    if (mr_mover_is_on(&files->mover) && connector->roots.locations.count > 1)
        mr_setup_error(setup, "paths", "files can be moved only when paths has one entry");
    prepare_state(connector, setup);
}

static mr_status pre_execute(void *self, mr_run *run, mr_error *err)
{
    mr_file_connector *connector = self;
    return mr_mover_start(&connector->files.mover, run, err);
}

static mr_status close_connector(void *self, mr_error *err)
{
    mr_file_connector *connector = self;
    mr_mover_finish(&connector->files.mover);
    return MR_OK;
}

const mr_connector_def mr_connector_file = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "FileConnector",
            .summary = "Publish the files below some paths, whole or through file handlers.",
            .example = "paths: [\"data\"], fileHandlers { csv { idField: sku }, json {} }, "
                       "filterOptions.excludes: [\"[.].*\"]",
            .options = options,
            .size = sizeof(mr_file_connector),
            .prepare = prepare,
        },
    .pre_execute = pre_execute,
    .execute = mr_file_connector_execute,
    .close = close_connector,
    .measure = mr_file_connector_measure,
};
