/* Loading libcurl. */
#include "clients/http/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>

mr_libcurl mr_curl;

static mr_error load_error;

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        mr_fail(&load_error, MR_ERR_FATAL, "libcurl is too old: it lacks %s", name);
    return function;
}

static void load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        mr_fail(&load_error, MR_ERR_FATAL, "HTTP needs libcurl (the package libcurl4): %s",
                dlerror());
        return;
    }
#define FIND(name) mr_curl.name = find(library, "curl_" #name);
    MR_CURL_FUNCTIONS(FIND)
#undef FIND
    if (load_error.status == MR_OK && mr_curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        mr_fail(&load_error, MR_ERR_FATAL, "libcurl could not start");
}

mr_status mr_libcurl_load(mr_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_error.status != MR_OK)
        *err = load_error;
    return load_error.status;
}
