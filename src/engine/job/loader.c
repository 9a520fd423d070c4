/* Loading plugins, which a config names, and modules, which are found by the class they provide. */
#include <dlfcn.h>
#include <glib.h>

#include "engine/job/registry.h"
#include "millrace/process.h"

mr_status mr_registry_load(mr_registry *registry, const char *path, mr_error *err)
{
    /* Given a bare name, dlopen would search the system's libraries. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    void *library = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return mr_fail(err, MR_ERR_CONFIG, "cannot load plugin %s", dlerror());
    const mr_component *const *components = dlsym(library, "mr_plugin_components");
    if (!components)
        return mr_fail(err, MR_ERR_CONFIG,
                       "%s is not a millrace plugin: it does not define mr_plugin_components",
                       path);
    if (mr_registry_add(registry, components, err) != MR_OK)
        return mr_error_prefix(err, "plugin %s", path);
    return MR_OK;
}

static char *own_module_folder(void)
{
    mr_arena *arena = mr_arena_new();
    char *folder = g_canonicalize_filename(mr_module_file(arena, ""), NULL);
    mr_arena_free(arena);
    return folder;
}

/* MILLRACE_PATH, then the modules that were built or installed with this program. */
static char **module_folders(void)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    const char *search_path = g_getenv("MILLRACE_PATH");
    g_auto(GStrv) listed = g_strsplit(search_path ? search_path : "", ":", -1);
    g_strv_builder_addv(folders, (const char **)listed);

    g_autofree char *own = own_module_folder();
    g_strv_builder_add(folders, own);
    return g_strv_builder_end(folders);
}

mr_status mr_registry_load_module(mr_registry *registry, mr_str name, mr_error *err)
{
    name = mr_short_class_name(name);
    if (memchr(name.ptr, '/', name.len))
        return MR_OK;
    g_auto(GStrv) folders = module_folders();
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_strdup_printf("%s/%.*s.so", *folder, MR_STR_ARG(name));
        if (**folder && g_file_test(path, G_FILE_TEST_EXISTS))
            return mr_registry_load(registry, path, err);
    }
    return MR_OK;
}

static void load_folder(mr_registry *registry, const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        mr_error err;
        if (g_str_has_suffix(name, ".so") && mr_registry_load(registry, path, &err) != MR_OK)
            mr_log(MR_LOG_WARN, "modules", "%s", err.message);
    }
}

void mr_registry_load_modules(mr_registry *registry)
{
    g_auto(GStrv) folders = module_folders();
    for (char **folder = folders; *folder; folder++)
        load_folder(registry, *folder);
}
