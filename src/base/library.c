#include "base/library.h"

#include <dlfcn.h>
#include <glib.h>
#include <pthread.h>

/* Returns what went wrong, or NULL. */
static const char *load(const mr_library *library)
{
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return g_strdup(dlerror());
    g_auto(GStrv) names = g_strsplit(library->names, " ", -1);
    for (size_t i = 0; *names[i]; i++) {
        void *function = dlsym(handle, names[i]);
        if (!function)
            return g_strdup(dlerror());
        memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
    }
    return !library->start || library->start() ? NULL : "it could not start";
}

mr_status mr_library_load(mr_library *library, mr_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!library->is_tried) {
        pthread_mutex_lock(&lock);
        if (!library->is_tried)
            library->problem = load(library);
        library->is_tried = true;
        pthread_mutex_unlock(&lock);
    }
    if (library->problem)
        return mr_fail(err, MR_ERR_FATAL, "%s: %s", library->need, library->problem);
    return MR_OK;
}
