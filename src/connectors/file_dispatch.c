/* FileConnector's own thread: it hands files to workers, and reads those too large for one. */
#include "connectors/file_lister.h"
#include "connectors/file_reader.h"
#include "connectors/file_unit.h"

/* Up to this size, one worker reads all of a handler's file. */
static const uint64_t small_file_size = (uint64_t)64 * 1024;
/* The same for a compressed one, which may hold ten times as much. */
static const uint64_t small_packed_size = (uint64_t)16 * 1024;
/* Progress is in bytes of handlers' files. Any file, whose size may not be known, adds this. */
static const uint64_t work_per_file = 4096;

typedef struct {
    mr_file_connector *connector;
    mr_publisher *publisher;
    const mr_root *root;
    mr_source *source;
    GHashTable *extensions_noted;
    mr_downloads *downloads; /* NULL for local files. */
    mr_file_unit version;    /* Of the file in hand. */
} dispatcher;

/* Says, once for each extension, that files whose contents could be documents are not opened. */
static void note_unopened(dispatcher *self, mr_str extension)
{
    const char *setting = mr_file_unpacking_setting(extension);
    if (!setting && !mr_handlers_could_open(self->connector->handlers, extension))
        return;
    g_autofree char *lower = g_ascii_strdown(extension.ptr, (gssize)extension.len);
    if (!g_hash_table_add(self->extensions_noted, g_strdup(lower)))
        return;
    if (setting)
        mr_log(MR_LOG_WARN, "FileConnector",
               "each .%s file becomes one document; to read what it holds, set fileOptions.%s",
               lower, setting);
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

/* Notes the size, and whether it is regular, in `*info` if either matters. */
static mr_status examine_local(const dispatcher *self, const mr_entry *entry, bool is_opened,
                               mr_file_info *info, mr_error *err)
{
    *info = (mr_file_info){.regular = true};
    if (!is_opened && (entry->kind == MR_ENTRY_FILE || !self->connector->files.get_content))
        return MR_OK;
    MR_TRY(mr_file_examine(entry->path.key.ptr, true, info, err));
    return check_readable(self, info, err);
}

static mr_status read_file(dispatcher *self, const mr_found_file *file, mr_error *err)
{
    const mr_entry *entry = &file->entry;
    mr_file_plan plan = mr_file_plan_for(self->connector, entry->path.key);
    bool is_opened = mr_file_plan_opens(&plan);
    if (!is_opened)
        note_unopened(self,
                      plan.is_short_for_tar ? MR_STR("tar") : mr_file_extension(plan.inner_name));

    mr_file_info info = entry->info;
    if (!self->downloads)
        MR_TRY(examine_local(self, entry, is_opened, &info, err));
    uint64_t small_size =
        plan.is_compressed || plan.is_archive ? small_packed_size : small_file_size;
    bool share_out =
        is_opened && (info.size > small_size || mr_publisher_records_are_costly(self->publisher));
    if (!info.regular)
        mr_publisher_reads_stream(self->publisher);
    if (share_out || !info.regular || file->content.size_hint > small_file_size)
        return mr_file_read(file, self->publisher, err);
    mr_publisher_advance(self->publisher, is_opened ? info.size : 0);
    return mr_file_read_on_worker(file, self->source, self->publisher, err);
}

/* The failure of something that is not moved, and so must not count against the next file. */
static mr_status publish_failure(void *context, const mr_entry *entry, mr_error *err)
{
    dispatcher *self = context;
    MR_TRY(mr_file_fail(&entry->path, self->publisher, err));
    mr_mover_settle(&self->connector->files.mover, self->publisher, NULL);
    return MR_OK;
}

/* Every file of every store passes here, in the order of its listing. */
static mr_status publish_file(dispatcher *self, const mr_found_file *file, mr_error *err)
{
    const mr_entry *entry = &file->entry;
    mr_publisher_advance(self->publisher, work_per_file);
    if (self->downloads)
        mr_file_unit_describe(&self->version, entry, self->publisher);
    mr_publish_unit_start(self->publisher, &self->version.unit);
    mr_status status = read_file(self, file, err);
    if (status == MR_OK)
        mr_mover_settle(&self->connector->files.mover, self->publisher,
                        entry->kind == MR_ENTRY_SPECIAL ? NULL : entry);
    else
        MR_TRY(status == MR_ERR_DOCUMENT ? publish_failure(self, entry, err) : status);
    mr_publish_unit_end(self->publisher, &self->version.unit);
    return MR_OK;
}

/* Publishes what has been queued: all of it, or enough to make room. */
static mr_status publish_downloads(dispatcher *self, bool all, mr_error *err)
{
    mr_found_file file = {self->connector, self->root};
    const mr_entry *first;
    while ((all || mr_downloads_are_full(self->downloads)) &&
           (first = mr_downloads_first(self->downloads, &file.content))) {
        file.entry = *first;
        MR_TRY(publish_file(self, &file, err));
        mr_downloads_drop_first(self->downloads);
    }
    return MR_OK;
}

static mr_status take_file(void *context, mr_entry *entry, mr_error *err)
{
    dispatcher *self = context;
    const mr_file_connector *connector = self->connector;
    mr_file_unit_describe(&self->version, entry, self->publisher);
    if (mr_publisher_skips_unit(self->publisher, &self->version.unit))
        return MR_OK;
    if (!self->downloads)
        return publish_file(self, &(mr_found_file){connector, self->root, *entry}, err);
    mr_file_plan plan = mr_file_plan_for(connector, entry->path.key);
    bool fits = entry->info.size <= (uint64_t)connector->limits.max_record_bytes;
    mr_downloads_add(self->downloads, entry,
                     mr_file_plan_opens(&plan) || (connector->files.get_content && fits));
    return publish_downloads(self, false, err);
}

static void omit_file(void *context, const mr_entry *entry, bool is_too_old)
{
    dispatcher *self = context;
    if (mr_publisher_has_ledger(self->publisher))
        mr_publisher_omit_unit(self->publisher,
                               mr_str_from(mr_store_uri(&self->version.uri, &entry->path)),
                               is_too_old ? MR_UNIT_NOT_DUE : MR_UNIT_UNWANTED);
}

static mr_status publish_root(dispatcher *self, mr_run *run, mr_error *err)
{
    const mr_root *root = self->root;
    if (!mr_store_is_local(root->path.store))
        MR_TRY(mr_downloads_new(root->path.store, mr_run_stop_signal(run), &self->downloads, err));
    self->source = mr_file_source_open(self->connector, root, self->publisher);
    mr_file_lister lister = {self->connector, root, run,      take_file,
                             publish_failure, self, omit_file};
    mr_status status = mr_file_list(&lister, err);
    if (status == MR_OK && self->downloads)
        status = publish_downloads(self, true, err);
    g_clear_pointer(&self->downloads, mr_downloads_free);
    mr_source_close(self->source);
    mr_file_unit_clear(&self->version);
    return status;
}

mr_status mr_file_connector_execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    mr_file_connector *connector = self;
    if (!connector->roots.locations.count)
        return mr_fail(err, MR_ERR_FATAL, "'paths' is empty");
    MR_TRY(mr_roots_start(&connector->roots, run, err));
    g_autoptr(GHashTable) noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < connector->roots.locations.count; i++) {
        dispatcher files = {connector, publisher, &connector->roots.items[i],
                            .extensions_noted = noted};
        MR_TRY(publish_root(&files, run, err));
    }
    return MR_OK;
}

typedef struct {
    const mr_file_connector *connector;
    uint64_t work;
} tally;

static mr_status measure_file(void *context, mr_entry *entry, mr_error *err)
{
    tally *total = context;
    mr_file_info info = {0};
    mr_file_plan plan = mr_file_plan_for(total->connector, entry->path.key);
    if (mr_file_plan_opens(&plan))
        MR_TRY(mr_file_examine(entry->path.key.ptr, true, &info, err));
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
    tally total = {connector};
    for (size_t i = 0; i < connector->roots.locations.count; i++) {
        /* A copy, since `execute` is examining the connector's own. */
        mr_root root = {connector->roots.items[i].location, connector->roots.items[i].path};
        mr_file_lister lister = {connector, &root, run, measure_file, ignore_failure, &total};
        mr_error ignored;
        /* Listing an object store twice would cost time and money. */
        if (!mr_store_is_local(root.path.store) || mr_root_examine(&root, &ignored) != MR_OK ||
            !(root.info.regular || root.info.folder) || mr_file_list(&lister, &ignored) != MR_OK)
            return 0;
    }
    return total.work;
}
