#include "server/api.h"
#include "server/guard.h"
#include "server/listener.h"

/* They say nothing but that the server is there, and a probe has nowhere to keep a password. */
static bool is_probe(const char *path)
{
    return g_str_equal(path, "/v1/livez") || g_str_equal(path, "/v1/readyz");
}

static bool admit(void *data, const mr_web_request *request, mr_web_reply *reply)
{
    const mr_server_settings *settings = ((const mr_server *)data)->settings;
    if (!mr_guard_same_site(request, reply))
        return false;
    if (is_probe(request->path))
        return true;
    if (!settings->is_open_to_all)
        return mr_guard_password(request, reply, settings->password);
    return !mr_is_loopback(settings->address) || mr_guard_loopback_name(request, reply);
}

static void warn_of_exposure(const mr_server_settings *settings)
{
    if (settings->is_open_to_all)
        mr_log(MR_LOG_WARN, "Server",
               "There is no password: whoever reaches this port can run code as this user.");
    else if (!settings->key_path && !mr_is_loopback(settings->address))
        mr_log(MR_LOG_WARN, "Server",
               "The password crosses the network unencrypted, unless a proxy adds TLS.");
}

static mr_status start(mr_server *server, mr_error *err)
{
    const mr_server_settings *settings = server->settings;
    if (settings->config_folder)
        MR_TRY(mr_configs_add_folder(server->configs, settings->config_folder, err));
    mr_web_spec spec = {settings->address,  settings->port, settings->certificate_path,
                        settings->key_path, server,         admit,
                        mr_api_route};
    MR_TRY(mr_web_start(&spec, &server->web, err));
    warn_of_exposure(settings);
    mr_log(MR_LOG_INFO, "Server", "Listening on %s/", mr_web_url(server->web));
    return MR_OK;
}

mr_status mr_server_start(const mr_server_settings *settings, mr_registry *registry,
                          mr_server **started, mr_error *err)
{
    mr_server *server = g_new(mr_server, 1);
    *server =
        (mr_server){settings, .registry_lock = PTHREAD_MUTEX_INITIALIZER, .registry = registry};
    mr_launcher_init(&server->launcher, settings);
    server->configs = mr_configs_new(&server->launcher);
    mr_runs_init(&server->runs, &server->launcher);
    mr_status status = start(server, err);
    if (status == MR_OK)
        *started = server;
    else
        mr_server_stop(server);
    return status;
}

void mr_server_stop(mr_server *server)
{
    mr_runs_close(&server->runs);
    mr_cancel_set(&server->launcher.closing, true);
    mr_web_stop(server->web);
    mr_runs_clear(&server->runs);
    mr_configs_free(server->configs);
    mr_launcher_clear(&server->launcher);
    g_free(server);
}
