/* FileConnector's own thread: it chooses files, and reads only those too large for one worker. */
#include <stdlib.h>

#include "connectors/file_reader.h"
#include "connectors/walk.h"

/* Up to this size, one worker reads all of a handler's file. */
static const uint64_t small_file_size = (uint64_t)64 * 1024;

typedef struct {
    mr_file_connector *connector;
    mr_publisher *publisher;
    const mr_root *root;
    mr_source *source;
    GHashTable *extensions_noted;
} lister;

static bool is_packed(mr_str extension)
{
    return mr_str_equal_nocase(extension, MR_STR("gz")) ||
           mr_str_equal_nocase(extension, MR_STR("tar")) ||
           mr_str_equal_nocase(extension, MR_STR("zip"));
}

/* Says, once for each extension, that files whose contents could be documents are not opened. */
static void note_unopened(lister *self, mr_str extension)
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

static bool is_own_output(const lister *self, const mr_entry *entry)
{
    g_autofree char *target = entry->kind == MR_ENTRY_LINK ? realpath(entry->path.ptr, NULL) : NULL;
    return mr_run_writes_to(mr_publisher_run(self->publisher), target ? target : entry->real_path);
}

static mr_status is_taken(const lister *self, const mr_entry *entry, bool *taken, mr_error *err)
{
    const mr_file_filter *filter = &self->connector->filter;
    MR_TRY(mr_file_filter_takes_name(filter, entry->name, taken, err));
    *taken = *taken && !is_own_output(self, entry);
    if (*taken && filter->has_max_age) {
        mr_file_info info;
        MR_TRY(mr_file_examine(entry->path.ptr, false, &info, err));
        *taken = !mr_file_filter_is_too_old(filter, &info);
    }
    return MR_OK;
}

/* A pipe or device is read only when `paths` names it, since it may never end. */
static mr_status check_readable(const lister *self, const mr_file_info *info, mr_error *err)
{
    if (info->regular || !self->root->info.folder)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "%s; name it in paths or in filterOptions.excludes",
                   info->folder ? "a link to a folder is not followed"
                                : "a pipe, socket or device is not read");
}

static mr_status publish_file(lister *self, const mr_entry *entry, mr_error *err)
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
    if (!info.regular || (handled && info.size > small_file_size))
        return mr_file_read(&file, self->publisher, err);
    return mr_file_read_on_worker(&file, self->source, self->publisher, err);
}

/* The failure of something that is not moved, and so must not count against the next file. */
static mr_status fail_entry(void *context, const mr_entry *entry, mr_error *err)
{
    lister *self = context;
    MR_TRY(mr_file_fail(entry->path, self->publisher, err));
    mr_mover_settle(&self->connector->files.mover, self->publisher, NULL);
    return MR_OK;
}

static mr_status visit_file(lister *self, const mr_entry *entry, mr_error *err)
{
    bool taken;
    MR_TRY(is_taken(self, entry, &taken, err));
    if (!taken)
        return MR_OK;
    MR_TRY(publish_file(self, entry, err));
    mr_mover_settle(&self->connector->files.mover, self->publisher,
                    entry->kind == MR_ENTRY_SPECIAL ? NULL : entry->path.ptr);
    return MR_OK;
}

static bool skips_folder(const lister *self, const mr_entry *folder)
{
    const mr_file_connector *connector = self->connector;
    if (mr_file_filter_skips_folder(&connector->filter, folder->path.ptr))
        return true;
    bool is_root = folder->path.len <= self->root->stem_start;
    return !is_root && (mr_mover_owns(&connector->files.mover, folder->real_path) ||
                        is_own_output(self, folder));
}

static mr_status visit(void *context, const mr_entry *entry, bool *skip, mr_error *err)
{
    lister *self = context;
    if (mr_run_is_stopping(mr_publisher_run(self->publisher)))
        return mr_fail(err, MR_ERR_STOPPED, "the run is stopping");
    if (entry->kind == MR_ENTRY_FOLDER) {
        *skip = skips_folder(self, entry);
        return MR_OK;
    }
    mr_status status = visit_file(self, entry, err);
    return status == MR_ERR_DOCUMENT ? fail_entry(self, entry, err) : status;
}

static mr_status list_root(lister *self, mr_error *err)
{
    static const mr_visitor visitor = {visit, fail_entry};
    const mr_root *root = self->root;
    if (root->info.folder)
        return mr_walk(root->path, &visitor, self, err);

    g_autofree char *real_path = realpath(root->path, NULL);
    mr_entry entry = {
        .kind = !root->info.regular                               ? MR_ENTRY_SPECIAL
                : g_file_test(root->path, G_FILE_TEST_IS_SYMLINK) ? MR_ENTRY_LINK
                                                                  : MR_ENTRY_FILE,
        .path = mr_str_from(root->path),
        .name = root->path + root->stem_start,
        .real_path = real_path ? real_path : root->path,
    };
    bool skip;
    return visit(self, &entry, &skip, err);
}

mr_status mr_file_list_roots(mr_file_connector *connector, mr_publisher *publisher, mr_error *err)
{
    g_autoptr(GHashTable) noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mr_status status = MR_OK;
    for (size_t i = 0; i < connector->roots.locations.count && status == MR_OK; i++) {
        const mr_root *root = &connector->roots.items[i];
        mr_source *source = mr_file_source_open(connector, root, publisher);
        status = list_root(&(lister){connector, publisher, root, source, noted}, err);
        mr_source_close(source);
    }
    return status;
}
