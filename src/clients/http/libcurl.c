/* Loading libcurl. */
#include "clients/http/libcurl.h"

#include "base/library.h"

mr_libcurl mr_curl;

static bool start(void)
{
    return mr_curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

mr_status mr_libcurl_load(mr_error *err)
{
#define NAME(name) MR_LIBRARY_NAME(curl_##name)
    static mr_library library = {"libcurl.so.4", "HTTP needs libcurl (the package libcurl4)",
                                 MR_CURL_FUNCTIONS(NAME), &mr_curl, start};
    return mr_library_load(&library, err);
}
