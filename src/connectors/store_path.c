/* The places that a connector's options name. */
#include "connectors/store_path.h"

#include <glib.h>
#include <unistd.h>

#include "millrace/sync.h"

static mr_str absolute_path(mr_arena *arena, const char *path, mr_str location)
{
    g_autofree char *decoded = g_uri_unescape_string(path, NULL);
    if (decoded && strcmp(path, location.ptr) == 0 && !g_file_test(path, G_FILE_TEST_EXISTS) &&
        g_file_test(decoded, G_FILE_TEST_EXISTS))
        path = decoded;
    /* GLib's own idea of this folder is $PWD, which would make ids depend on the shell's links. */
    g_autofree char *working_folder = getcwd(NULL, 0);
    g_autofree char *absolute = g_canonicalize_filename(path, working_folder);
    /* POSIX lets "//a" differ from "/a", so GLib keeps it; Java does not. */
    return mr_arena_copy(arena, mr_str_from(absolute + (absolute[1] == '/')));
}

mr_store_path mr_setup_store_path(mr_setup *setup, const char *key, mr_str location)
{
    mr_arena *arena = mr_setup_arena(setup);
    mr_store_path path;
    mr_error err;
    if (mr_stores_locate(mr_setup_stores(setup), arena, location, &path, &err) != MR_OK) {
        mr_setup_error(setup, key, "%s", err.message);
        return (mr_store_path){0};
    }
    if (mr_store_is_local(path.store))
        path.key = absolute_path(arena, path.key.ptr, location);
    return path;
}

mr_store_path mr_setup_source_path(mr_setup *setup, const char *key, mr_str location)
{
    mr_store_path path = mr_setup_store_path(setup, key, location);
    if (mr_store_is_local(path.store)) {
        mr_setup_reads(setup, key, path.key.ptr);
        mr_setup_watch(setup, path.key.ptr);
    }
    return path;
}

/* Whether they are in one bucket, or both local. */
static bool share_base(const mr_store_path *a, const mr_store_path *b)
{
    return a->store && a->store == b->store && strcmp(a->base, b->base) == 0;
}

static mr_str without_final_slash(mr_str key)
{
    return (mr_str){key.ptr, key.len - (key.len && key.ptr[key.len - 1] == '/')};
}

bool mr_store_path_is_below(const mr_store_path *inner, const mr_store_path *folder)
{
    mr_str key = without_final_slash(inner->key);
    mr_str start = without_final_slash(folder->key);
    return share_base(inner, folder) && key.len > start.len && mr_str_starts_with(key, start) &&
           (!start.len || key.ptr[start.len] == '/');
}

bool mr_store_paths_equal(const mr_store_path *a, const mr_store_path *b)
{
    return share_base(a, b) &&
           mr_str_equal(without_final_slash(a->key), without_final_slash(b->key));
}
