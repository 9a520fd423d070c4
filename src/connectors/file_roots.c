/* FileConnector's `paths`, and the files below them that would have the same ids. */
#include "connectors/file_roots.h"

#include "connectors/local_path.h"

static void release(void *object)
{
    mr_roots *roots = object;
    g_ptr_array_unref(roots->folders);
    g_hash_table_destroy(roots->files);
}

void mr_roots_prepare(mr_roots *roots, mr_setup *setup)
{
    roots->items = mr_arena_zero(mr_setup_arena(setup), roots->locations.count * sizeof(mr_root));
    roots->folders = g_ptr_array_new();
    roots->files = g_hash_table_new(g_str_hash, g_str_equal);
    mr_setup_defer(setup, release, roots);
    for (size_t i = 0; i < roots->locations.count; i++) {
        mr_root *root = &roots->items[i];
        root->location = roots->locations.items[i];
        root->path = mr_setup_absolute_path(setup, "paths", root->location);
        if (root->path)
            mr_setup_reads(setup, "paths", root->path);
    }
}

mr_status mr_root_examine(mr_root *root, mr_error *err)
{
    if (mr_file_examine(root->path, true, &root->info, err) != MR_OK) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "%s", root->location.ptr);
    }
    const char *name = strrchr(root->path, '/') + 1;
    root->stem_start = (size_t)(name - root->path);
    if (root->info.folder && *name)
        root->stem_start += strlen(name) + 1;
    return MR_OK;
}

mr_status mr_roots_start(mr_roots *roots, mr_error *err)
{
    for (size_t i = 0; i < roots->locations.count; i++) {
        mr_root *root = &roots->items[i];
        MR_TRY(mr_root_examine(root, err));
        root->folders_before = roots->folders->len;
        if (root->info.folder)
            g_ptr_array_add(roots->folders, root);
        else if (!g_hash_table_contains(roots->files, root->path + root->stem_start))
            g_hash_table_insert(roots->files, (char *)root->path + root->stem_start, root);
    }
    return MR_OK;
}

/* Whether the walk of `folder` reaches a file at `path`. */
static bool is_reached(const mr_root *folder, char *path, const mr_file_filter *filter)
{
    mr_file_info info;
    mr_error ignored;
    bool reached = mr_file_examine(path, true, &info, &ignored) == MR_OK && !info.folder;
    for (char *p = path + folder->stem_start - 1; reached && p; p = strchr(p + 1, '/')) {
        *p = '\0';
        reached = !mr_file_filter_skips_folder(filter, path);
        *p = '/';
    }
    return reached;
}

bool mr_roots_find_namesake(const mr_roots *roots, const mr_root *root, const char *path,
                            const mr_file_filter *filter, mr_buf *uri)
{
    const char *stem = path + root->stem_start;
    const mr_root *file = g_hash_table_lookup(roots->files, stem);
    if (file && file < root && strcmp(file->path, path) != 0)
        return mr_file_uri(uri, mr_str_from(file->path));
    for (size_t i = 0; i < root->folders_before; i++) {
        const mr_root *folder = roots->folders->pdata[i];
        g_autofree char *other = g_build_filename(folder->path, stem, NULL);
        if (strcmp(other, path) != 0 && is_reached(folder, other, filter))
            return mr_file_uri(uri, mr_str_from(other));
    }
    return false;
}
