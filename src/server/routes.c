/* From a request to its endpoint, or to a file of the dashboard. */
#include <inttypes.h>

#include "millrace/text.h"
#include "server/api.h"
#include "server/assets.h"

static void send_asset(const mr_call *call, const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const mr_asset *asset = mr_assets;
    while (asset->name && !g_str_equal(asset->name, name))
        asset++;
    if (!asset->name) {
        mr_web_refuse(call->reply, 404, "The dashboard has no file '%s'.", name);
        return;
    }
    for (size_t i = 0; i < MR_COUNT(types); i++) {
        if (g_str_has_suffix(name, types[i][0]))
            call->reply->type = types[i][1];
    }
    mr_buf_append(&call->reply->body, (mr_str){asset->bytes, asset->length});
}

static void dashboard(const mr_call *call)
{
    send_asset(call, "index.html");
}

static void dashboard_file(const mr_call *call)
{
    send_asset(call, call->id);
}

static void description(const mr_call *call)
{
    send_asset(call, "openapi.json");
}

static const struct {
    const char *method;
    const char *pattern;
    mr_endpoint *endpoint;
} routes[] = {
    {"GET", "/", dashboard},
    {"GET", "/dashboard/{}", dashboard_file},
    {"GET", "/metrics", mr_api_prometheus},
    {"GET", "/v1/openapi.json", description},
    {"GET", "/v1/livez", mr_api_liveness},
    {"GET", "/v1/readyz", mr_api_readiness},
    {"GET", "/v1/systemstats", mr_api_system_statistics},
    {"GET", "/v1/systemstats/metrics", mr_api_dropwizard},
    {"GET", "/v1/config-info/connector-list", mr_api_list_connectors},
    {"GET", "/v1/config-info/stage-list", mr_api_list_stages},
    {"GET", "/v1/config-info/indexer-list", mr_api_list_indexers},
    {"GET", "/v1/config", mr_api_list_configs},
    {"POST", "/v1/config", mr_api_create_config},
    {"GET", "/v1/config/{}", mr_api_get_config},
    {"DELETE", "/v1/config/{}", mr_api_delete_config},
    {"POST", "/v1/config/{}/preview", mr_api_preview},
    {"GET", "/v1/run", mr_api_list_runs},
    {"POST", "/v1/run", mr_api_start_run},
    {"GET", "/v1/run/{}", mr_api_get_run},
    {"POST", "/v1/run/{}/cancel", mr_api_cancel_run},
    {"POST", "/v1/run/{}/kill", mr_api_kill_run},
    {"POST", "/v1/run/{}/pause", mr_api_pause_run},
    {"POST", "/v1/run/{}/resume", mr_api_resume_run},
    {"GET", "/v1/run/{}/failures", mr_api_list_failures},
};

static bool matches(const char *pattern, const char *path, mr_call *call)
{
    const char *hole = strstr(pattern, "{}");
    size_t before = hole ? (size_t)(hole - pattern) : strlen(pattern);
    if (strncmp(pattern, path, before) != 0)
        return false;
    const char *rest = path + before;
    size_t id_length = hole ? strcspn(rest, "/") : 0;
    const char *after = hole ? hole + strlen("{}") : "";
    if ((hole && !id_length) || !g_str_has_prefix(rest + id_length, after))
        return false;
    call->id = mr_arena_copy(call->arena, (mr_str){rest, id_length}).ptr;
    rest += id_length + strlen(after);
    /* The dashboard's links are relative, so it alone cannot do with a slash too many. */
    return !*rest || (g_str_equal(rest, "/") && before > 1);
}

void mr_api_route(void *server, const mr_web_request *request, mr_web_reply *reply)
{
    mr_call call = {server, request, reply, request->arena};
    const char *allowed = NULL;
    for (size_t i = 0; i < MR_COUNT(routes); i++) {
        if (!matches(routes[i].pattern, request->path, &call))
            continue;
        if (g_str_equal(routes[i].method, request->method)) {
            routes[i].endpoint(&call);
            return;
        }
        allowed = allowed ? mr_arena_printf(call.arena, "%s, %s", allowed, routes[i].method).ptr
                          : routes[i].method;
    }
    if (!allowed) {
        mr_web_refuse(reply, 404, "There is nothing at %s; see /v1/openapi.json.", request->path);
        return;
    }
    reply->header_name = "Allow";
    reply->header_value = allowed;
    mr_web_refuse(reply, 405, "%s takes %s.", request->path, allowed);
}

/* No form can send these types, nor can another site's script without the server's consent. */
bool mr_call_has_type(const mr_call *call, const char *const *types)
{
    const char *header = mr_web_header(call->request, "Content-Type");
    mr_str given = header ? mr_text_trim((mr_str){header, strcspn(header, ";")}) : MR_STR("");
    for (const char *const *type = types; *type; type++) {
        if (mr_str_equal_nocase(given, mr_str_from(*type)))
            return true;
    }
    g_autofree char *wanted = g_strjoinv(" or ", (char **)types);
    return mr_web_refuse(call->reply, 415, "Content-Type must be %s.", wanted);
}

bool mr_call_number(const mr_call *call, const char *name, int64_t least, int64_t most,
                    int64_t *number)
{
    const char *text = mr_web_parameter(call->request, name);
    return !text || g_ascii_string_to_signed(text, 10, least, most, number, NULL) ||
           mr_web_refuse(call->reply, 400, "'%s' takes a number from %" PRId64 " to %" PRId64 ".",
                         name, least, most);
}
