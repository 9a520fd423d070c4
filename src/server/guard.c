#include "server/guard.h"

#include <glib.h>

#include "millrace/text.h"
#include "server/listener.h"

/* Comparing digests takes a time that says nothing of the password. */
static bool are_same_secret(mr_str one, const char *other)
{
    g_autofree char *a =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)one.ptr, one.len);
    g_autofree char *b = g_compute_checksum_for_string(G_CHECKSUM_SHA256, other, -1);
    return g_str_equal(a, b);
}

/* Any user name will do. */
static mr_str given_password(const mr_web_request *request)
{
    static const char scheme[] = "Basic ";
    const char *header = mr_web_header(request, "Authorization");
    mr_str pair;
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0 ||
        !mr_base64_decode(request->arena, mr_text_trim(mr_str_from(header + strlen(scheme))),
                          &pair))
        return MR_STR_NONE;
    const char *colon = pair.len ? memchr(pair.ptr, ':', pair.len) : NULL;
    return colon ? mr_str_between(colon + 1, pair.ptr + pair.len) : MR_STR_NONE;
}

bool mr_guard_password(const mr_web_request *request, mr_web_reply *reply, const char *password)
{
    mr_str given = given_password(request);
    if (given.ptr && are_same_secret(given, password))
        return true;
    reply->header_name = "WWW-Authenticate";
    reply->header_value = "Basic realm=\"millrace\", charset=\"UTF-8\"";
    return mr_web_refuse(reply, 401, "Give the server's password, with any user name.");
}

static bool header_is(const mr_web_request *request, const char *name, const char *value)
{
    return g_strcmp0(mr_web_header(request, name), value) == 0;
}

/* Browsers send Sec-Fetch-Site to loopback and over TLS, and otherwise Origin with each write. */
static bool is_from_this_site(const mr_web_request *request)
{
    if (mr_web_header(request, "Sec-Fetch-Site"))
        return header_is(request, "Sec-Fetch-Site", "same-origin") ||
               header_is(request, "Sec-Fetch-Site", "none");
    const char *origin = mr_web_header(request, "Origin");
    const char *scheme_end = origin ? strstr(origin, "://") : NULL;
    return !origin || (scheme_end && header_is(request, "Host", scheme_end + strlen("://")));
}

bool mr_guard_same_site(const mr_web_request *request, mr_web_reply *reply)
{
    bool is_link_to_dashboard = g_str_equal(request->method, "GET") &&
                                g_str_equal(request->path, "/") &&
                                header_is(request, "Sec-Fetch-Dest", "document");
    return is_link_to_dashboard || is_from_this_site(request) ||
           mr_web_refuse(reply, 403, "Requests from other sites are refused.");
}

bool mr_guard_loopback_name(const mr_web_request *request, mr_web_reply *reply)
{
    const char *header = mr_web_header(request, "Host");
    g_autofree char *uri = g_strconcat("http://", header ? header : "localhost", NULL);
    g_autofree char *host = NULL;
    return (g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL) &&
            mr_is_loopback(host)) ||
           mr_web_refuse(reply, 403,
                         "Without a password, the server answers only as localhost or by address.");
}
