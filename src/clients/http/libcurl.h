/* libcurl, loaded on first use: linking it would triple the program's start-up time. */
#ifndef MR_CLIENTS_HTTP_LIBCURL_H
#define MR_CLIENTS_HTTP_LIBCURL_H

#include <curl/curl.h>

#include "millrace/base.h"

#define MR_CURL_FUNCTIONS(X)                                                                       \
    X(global_init)                                                                                 \
    X(easy_init)                                                                                   \
    X(easy_setopt)                                                                                 \
    X(easy_getinfo)                                                                                \
    X(easy_nextheader)                                                                             \
    X(easy_strerror)                                                                               \
    X(easy_cleanup)                                                                                \
    X(multi_init)                                                                                  \
    X(multi_add_handle)                                                                            \
    X(multi_perform)                                                                               \
    X(multi_poll)                                                                                  \
    X(multi_info_read)                                                                             \
    X(multi_remove_handle)                                                                         \
    X(multi_cleanup)

typedef struct {
#define MR_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    MR_CURL_FUNCTIONS(MR_CURL_MEMBER)
#undef MR_CURL_MEMBER
} mr_libcurl;

/* Usable once mr_libcurl_load has succeeded. */
extern mr_libcurl mr_curl;

mr_status mr_libcurl_load(mr_error *err);

#endif
