/* Listing the files of one root that FileConnector takes. */
#include "connectors/file_lister.h"

#include <stdlib.h>

#include "connectors/store_path.h"

typedef struct {
    mr_file_lister lister;
    int64_t started;
    GString *real_path; /* A local root's, with its links resolved; else NULL. */
    size_t real_root_len;
    uint64_t visited;
} listing;

/* It lasts until the next call. */
static const char *real_path_of(const listing *self, const mr_entry *entry)
{
    if (!self->real_path)
        return NULL;
    const mr_root *root = self->lister.root;
    g_string_truncate(self->real_path, self->real_root_len);
    if (entry->path.key.len > root->path.key.len)
        g_string_append(self->real_path,
                        entry->path.key.ptr + root->stem_start - (self->real_root_len > 1));
    return self->real_path->str;
}

static bool is_own_output(const listing *self, const mr_entry *entry)
{
    if (!self->real_path)
        return false;
    g_autofree char *target =
        entry->kind == MR_ENTRY_LINK ? realpath(entry->path.key.ptr, NULL) : NULL;
    return mr_run_writes_to(self->lister.run, target ? target : real_path_of(self, entry));
}

static mr_status is_taken(const listing *self, mr_entry *entry, bool *taken, mr_error *err)
{
    const mr_file_filter *filter = &self->lister.connector->filter;
    const char *key = entry->path.key.ptr;
    const char *name = self->real_path ? strrchr(key, '/') + 1 : key;
    MR_TRY(mr_file_filter_takes_name(filter, name, taken, err));
    *taken = *taken && !is_own_output(self, entry);
    bool is_wanted = *taken;
    if (is_wanted && filter->has_max_age) {
        MR_TRY(mr_store_describe(entry, err));
        *taken = !mr_file_filter_is_too_old(filter, &entry->info, self->started);
    }
    if (!*taken && self->lister.omitted)
        self->lister.omitted(self->lister.context, entry, is_wanted);
    return MR_OK;
}

static bool skips_folder(const listing *self, const mr_entry *folder)
{
    const mr_file_connector *connector = self->lister.connector;
    mr_store_path root = self->lister.root->path;
    bool is_root = folder->path.key.len == root.key.len;
    if (mr_file_filter_skips_folder(&connector->filter, &folder->path))
        return true;
    return !is_root &&
           (mr_mover_owns(&connector->files.mover, &folder->path, real_path_of(self, folder)) ||
            is_own_output(self, folder));
}

static bool may_skip_below(void *context, const mr_store_path *prefix)
{
    const mr_file_connector *connector = ((const listing *)context)->lister.connector;
    /* The prefix "a/b" also covers the folder "a/bc". */
    mr_store_path folder = *prefix;
    while (folder.key.len && folder.key.ptr[folder.key.len - 1] != '/')
        folder.key.len--;
    return mr_file_filter_skips_below(&connector->filter, &folder) ||
           mr_mover_owns_below(&connector->files.mover, &folder);
}

static mr_status fail(void *context, const mr_entry *entry, mr_error *err)
{
    const listing *self = context;
    if (self->real_path || self->visited > 1)
        return self->lister.failed(self->lister.context, entry, err);
    err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "%s", self->lister.root->location.ptr);
}

static mr_status visit(void *context, mr_entry *entry, bool *skip, mr_error *err)
{
    listing *self = context;
    self->visited++;
    if (mr_run_is_stopping(self->lister.run))
        return mr_stopped(err);
    if (entry->kind == MR_ENTRY_FOLDER) {
        *skip = skips_folder(self, entry);
        return MR_OK;
    }
    bool taken;
    mr_status status = is_taken(self, entry, &taken, err);
    if (status == MR_OK && taken)
        status = self->lister.taken(self->lister.context, entry, err);
    return status == MR_ERR_DOCUMENT ? fail(context, entry, err) : status;
}

static mr_status visit_root(listing *self, mr_error *err)
{
    static const mr_visitor visitor = {visit, fail, may_skip_below};
    const mr_root *root = self->lister.root;
    if (root->info.folder)
        return mr_store_walk(&root->path, &visitor, self, mr_run_stop_signal(self->lister.run),
                             err);
    bool is_link = g_file_test(root->path.key.ptr, G_FILE_TEST_IS_SYMLINK);
    mr_entry entry = {root->path, !root->info.regular ? MR_ENTRY_SPECIAL
                                  : is_link           ? MR_ENTRY_LINK
                                                      : MR_ENTRY_FILE};
    return visit(self, &entry, &(bool){false}, err);
}

mr_status mr_file_list(const mr_file_lister *lister, mr_error *err)
{
    const mr_store_path *root = &lister->root->path;
    bool is_local = mr_store_is_local(root->store);
    g_autofree char *real_root = is_local ? realpath(root->key.ptr, NULL) : NULL;
    g_autoptr(GString) real_path = g_string_new(real_root ? real_root : root->key.ptr);
    listing self = {*lister, g_get_real_time(), is_local ? real_path : NULL, real_path->len};
    MR_TRY(visit_root(&self, err));
    if (!is_local && self.visited == 1)
        mr_log(MR_LOG_WARN, "FileConnector", "nothing was found at %s", lister->root->location.ptr);
    return MR_OK;
}
