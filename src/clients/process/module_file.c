/* Where the modules and helper programs of this build or installation are. */
#include <dlfcn.h>
#include <glib.h>
#include <link.h>

#include "millrace/process.h"

/* The program or the library that this code is part of. */
static const char *own_file(void)
{
    static const char landmark;
    struct link_map *object = NULL;
    dladdr1(&landmark, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP);
    return object && *object->l_name ? object->l_name : "/proc/self/exe";
}

const char *mr_module_file(mr_arena *arena, const char *name)
{
    g_autofree char *file = realpath(own_file(), NULL);
    /* Without /proc the path leads nowhere, and never to the working folder. */
    g_autofree char *folder = file ? g_path_get_dirname(file) : g_strdup("/proc/self/exe");
    return mr_arena_printf(arena, "%s/modules/%s", folder, name).ptr;
}
