/* FileConnector's `paths`, and the files below them that would have the same ids. */
#include "connectors/file_roots.h"

#include "connectors/store_path.h"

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
        root->path = mr_setup_source_path(setup, "paths", root->location);
    }
}

mr_status mr_root_examine(mr_root *root, mr_error *err)
{
    const char *key = root->path.key.ptr;
    bool is_local = mr_store_is_local(root->path.store);
    root->info.folder = true;
    if (is_local && mr_file_examine(key, true, &root->info, err) != MR_OK) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "%s", root->location.ptr);
    }
    const char *slash = strrchr(key, '/');
    const char *name = slash ? slash + 1 : key;
    bool lacks_slash = is_local && root->info.folder && *name;
    mr_store_path above = root->path;
    if (!lacks_slash)
        above.key.len = (size_t)(name - key);
    mr_buf uri = {0};
    root->stem_start = above.key.len + lacks_slash;
    root->uri_stem_start = strlen(mr_store_uri(&uri, &above)) + lacks_slash;
    mr_buf_free(&uri);
    return MR_OK;
}

mr_status mr_roots_start(mr_roots *roots, mr_run *run, mr_error *err)
{
    roots->cancel = mr_run_stop_signal(run);
    for (size_t i = 0; i < roots->locations.count; i++) {
        mr_root *root = &roots->items[i];
        MR_TRY(mr_root_examine(root, err));
        root->folders_before = roots->folders->len;
        const char *name = root->path.key.ptr + root->stem_start;
        if (root->info.folder)
            g_ptr_array_add(roots->folders, root);
        else if (!g_hash_table_contains(roots->files, name))
            g_hash_table_insert(roots->files, (char *)name, root);
    }
    return MR_OK;
}

/* Whether the walk of `folder` reaches a file at `path`. */
static bool is_reached(const mr_roots *roots, const mr_root *folder, const mr_store_path *path,
                       const mr_file_filter *filter)
{
    if (!mr_str_starts_with(path->key, folder->path.key))
        return false;
    mr_store_path above = *path;
    for (above.key.len = folder->stem_start; above.key.len < path->key.len; above.key.len++) {
        if (above.key.len && above.key.ptr[above.key.len - 1] == '/' &&
            mr_file_filter_skips_folder(filter, &above))
            return false;
    }
    mr_store_call call = {roots->cancel, mr_arena_new()};
    mr_entry entry;
    bool is_missing = false;
    mr_status status = mr_store_examine(&call, path, &entry, &is_missing, &(mr_error){0});
    mr_arena_free(call.arena);
    /* When a store cannot say, failing this file is safer than overwriting another's documents. */
    return status == MR_OK ? !is_missing && !entry.info.folder : !mr_store_is_local(path->store);
}

bool mr_roots_find_namesake(const mr_roots *roots, const mr_root *root, const mr_store_path *file,
                            const mr_file_filter *filter, mr_buf *uri)
{
    const char *stem = file->key.ptr + root->stem_start;
    const mr_root *named = g_hash_table_lookup(roots->files, stem);
    if (named && named < root && !mr_store_paths_equal(&named->path, file))
        return mr_store_uri(uri, &named->path);
    for (size_t i = 0; i < root->folders_before; i++) {
        const mr_root *folder = roots->folders->pdata[i];
        mr_store_path other = folder->path;
        g_autofree char *key = g_strdup_printf("%.*s%s%s", (int)folder->stem_start, other.key.ptr,
                                               folder->stem_start > other.key.len ? "/" : "", stem);
        other.key = mr_str_from(key);
        if (!mr_store_paths_equal(&other, file) && is_reached(roots, folder, &other, filter))
            return mr_store_uri(uri, &other);
    }
    return false;
}
