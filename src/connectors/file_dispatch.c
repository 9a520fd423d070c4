/* FileConnector's own thread: it hands files to workers, and reads those too large for one. */
#include "connectors/file_lister.h"
#include "connectors/file_reader.h"

/* Up to this size, one worker reads all of a handler's file. */
static const uint64_t small_file_size = (uint64_t)64 * 1024;
/* Progress is in bytes of handlers' files. Any file, whose size may not be known, adds this. */
static const uint64_t work_per_file = 4096;

typedef struct {
    mr_file_connector *connector;
    mr_publisher *publisher;
    const mr_root *root;
    mr_source *source;
    GHashTable *extensions_noted;
} dispatcher;

static bool is_packed(mr_str extension)
{
    return mr_str_equal_nocase(extension, MR_STR("gz")) ||
           mr_str_equal_nocase(extension, MR_STR("tar")) ||
           mr_str_equal_nocase(extension, MR_STR("zip"));
}

/* Says, once for each extension, that files whose contents could be documents are not opened. */
static void note_unopened(dispatcher *self, mr_str extension)
{
    bool packed = is_packed(extension);
    if (!packed && !mr_handlers_could_open(self->connector->handlers, extension))
        return;
    g_autofree char *lower = g_ascii_strdown(extension.ptr, (gssize)extension.len);
    if (!g_hash_table_add(self->extensions_noted, g_strdup(lower)))
        return;
    if (packed)
        mr_log(MR_LOG_WARN, "FileConnector",
               "each .%s file becomes one document; fileOptions.%s is not supported, so unpack "
               "them first to index what they hold",
               lower, lower[0] == 'g' ? "handleCompressedFiles" : "handleArchivedFiles");
    else
        mr_log(MR_LOG_WARN, "FileConnector",
               "each .%s file becomes one document; for one per record, add fileHandlers { %s {} }",
               lower, lower);
}

/* A pipe or device is read only when `paths` names it, since it may never end. */
static mr_status check_readable(const dispatcher *self, const mr_file_info *info, mr_error *err)
{
    if (info->regular || !self->root->info.folder)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "%s; name it in paths or in filterOptions.excludes",
                   info->folder ? "a link to a folder is not followed"
                                : "a pipe, socket or device is not read");
}

static mr_status read_file(dispatcher *self, const mr_entry *entry, mr_error *err)
{
    const mr_file_connector *connector = self->connector;
    mr_str extension = mr_file_extension(entry->path);
    bool handled = mr_handlers_find(connector->handlers, extension);
    if (!handled)
        note_unopened(self, extension);

    mr_file_info info = {.regular = true};
    if (handled || (entry->kind != MR_ENTRY_FILE && connector->files.get_content)) {
        MR_TRY(mr_file_examine(entry->path.ptr, true, &info, err));
        MR_TRY(check_readable(self, &info, err));
    }
    mr_found_file file = {connector, self->root, entry->path, entry->kind == MR_ENTRY_LINK};
    bool share_out = handled && (info.size > small_file_size ||
                                 mr_publisher_records_are_costly(self->publisher));
    if (share_out || !info.regular)
        return mr_file_read(&file, self->publisher, err);
    mr_publisher_advance(self->publisher, handled ? info.size : 0);
    return mr_file_read_on_worker(&file, self->source, self->publisher, err);
}

static mr_status publish_file(void *context, const mr_entry *entry, mr_error *err)
{
    dispatcher *self = context;
    mr_publisher_advance(self->publisher, work_per_file);
    MR_TRY(read_file(self, entry, err));
    mr_mover_settle(&self->connector->files.mover, self->publisher,
                    entry->kind == MR_ENTRY_SPECIAL ? NULL : entry->path.ptr);
    return MR_OK;
}

/* The failure of something that is not moved, and so must not count against the next file. */
static mr_status publish_failure(void *context, const mr_entry *entry, mr_error *err)
{
    dispatcher *self = context;
    MR_TRY(mr_file_fail(entry->path, self->publisher, err));
    mr_mover_settle(&self->connector->files.mover, self->publisher, NULL);
    return MR_OK;
}

mr_status mr_file_connector_execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    mr_file_connector *connector = self;
    MR_TRY(mr_roots_start(&connector->roots, err));
    g_autoptr(GHashTable) noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mr_status status = MR_OK;
    for (size_t i = 0; i < connector->roots.locations.count && status == MR_OK; i++) {
        const mr_root *root = &connector->roots.items[i];
        mr_source *source = mr_file_source_open(connector, root, publisher);
        dispatcher files = {connector, publisher, root, source, noted};
        mr_file_lister lister = {connector, root, run, publish_file, publish_failure, &files};
        status = mr_file_list(&lister, err);
        mr_source_close(source);
    }
    return status;
}

typedef struct {
    const mr_handlers *handlers;
    uint64_t work;
} tally;

static mr_status measure_file(void *context, const mr_entry *entry, mr_error *err)
{
    tally *total = context;
    mr_file_info info = {0};
    if (mr_handlers_find(total->handlers, mr_file_extension(entry->path)))
        MR_TRY(mr_file_examine(entry->path.ptr, true, &info, err));
    total->work += work_per_file + info.size;
    return MR_OK;
}

static mr_status ignore_failure(void *context, const mr_entry *entry, mr_error *err)
{
    return MR_OK;
}

uint64_t mr_file_connector_measure(const void *self, mr_run *run)
{
    const mr_file_connector *connector = self;
    tally total = {connector->handlers};
    for (size_t i = 0; i < connector->roots.locations.count; i++) {
        /* A copy, since `execute` is examining the connector's own. */
        mr_root root = {connector->roots.items[i].location, connector->roots.items[i].path};
        mr_file_lister lister = {connector, &root, run, measure_file, ignore_failure, &total};
        mr_error ignored;
        if (mr_root_examine(&root, &ignored) != MR_OK || !(root.info.regular || root.info.folder) ||
            mr_file_list(&lister, &ignored) != MR_OK)
            return 0;
    }
    return total.work;
}
