/* Where the modules and helper programs of this build or installation are. */
#include <glib.h>

#include "millrace/process.h"

const char *mr_module_file(mr_arena *arena, const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    /* Without /proc the path leads nowhere, and never to the working folder. */
    g_autofree char *folder = program ? g_path_get_dirname(program) : g_strdup("/proc/self/exe");
    return mr_arena_printf(arena, "%s/modules/%s", folder, name).ptr;
}
