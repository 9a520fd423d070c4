/* Listing the files of one root that FileConnector takes. */
#include "connectors/file_lister.h"

#include <stdlib.h>

static bool is_own_output(const mr_file_lister *self, const mr_entry *entry)
{
    g_autofree char *target = entry->kind == MR_ENTRY_LINK ? realpath(entry->path.ptr, NULL) : NULL;
    return mr_run_writes_to(self->run, target ? target : entry->real_path);
}

static mr_status is_taken(const mr_file_lister *self, const mr_entry *entry, bool *taken,
                          mr_error *err)
{
    const mr_file_filter *filter = &self->connector->filter;
    MR_TRY(mr_file_filter_takes_name(filter, entry->name, taken, err));
    *taken = *taken && !is_own_output(self, entry);
    if (*taken && filter->has_max_age) {
        mr_file_info info;
        MR_TRY(mr_file_examine(entry->path.ptr, false, &info, err));
        *taken = !mr_file_filter_is_too_old(filter, &info, self->started);
    }
    return MR_OK;
}

static bool skips_folder(const mr_file_lister *self, const mr_entry *folder)
{
    const mr_file_connector *connector = self->connector;
    if (mr_file_filter_skips_folder(&connector->filter, folder->path.ptr))
        return true;
    bool is_root = folder->path.len <= self->root->stem_start;
    return !is_root && (mr_mover_owns(&connector->files.mover, folder->real_path) ||
                        is_own_output(self, folder));
}

static mr_status fail(void *context, const mr_entry *entry, mr_error *err)
{
    const mr_file_lister *self = context;
    return self->failed(self->context, entry, err);
}

static mr_status visit(void *context, const mr_entry *entry, bool *skip, mr_error *err)
{
    const mr_file_lister *self = context;
    if (mr_run_is_stopping(self->run))
        return mr_stopped(err);
    if (entry->kind == MR_ENTRY_FOLDER) {
        *skip = skips_folder(self, entry);
        return MR_OK;
    }
    bool taken;
    mr_status status = is_taken(self, entry, &taken, err);
    if (status == MR_OK && taken)
        status = self->taken(self->context, entry, err);
    return status == MR_ERR_DOCUMENT ? fail(context, entry, err) : status;
}

mr_status mr_file_list(mr_file_lister *lister, mr_error *err)
{
    static const mr_visitor visitor = {visit, fail};
    const mr_root *root = lister->root;
    lister->started = g_get_real_time();
    if (root->info.folder)
        return mr_walk(root->path, &visitor, lister, err);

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
    return visit(lister, &entry, &skip, err);
}
