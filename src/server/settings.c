#include "server/settings.h"

#include "config/setup.h"

typedef struct {
    struct auth {
        bool enabled;
        int type;
        mr_str password;
    } auth;
    struct presets {
        mr_str folder;
    } presets;
    bool runs_each_config_alone;
    const mr_config *server;
    const mr_config *unused;
} file_settings;

typedef struct {
    int is_secure;
    int64_t port;
    mr_str address;
} connector_settings;

static const mr_option auth_options[] = {
    {"enabled", MR_OPT_BOOL, offsetof(struct auth, enabled), .default_value = "true"},
    {"type", MR_OPT_CHOICE, offsetof(struct auth, type),
     .choices = (const char *const[]){"basicAuth", NULL}},
    {"password", MR_OPT_STRING, offsetof(struct auth, password), .secret = true, .non_empty = true},
    {0},
};

static const mr_option preset_options[] = {
    {"configDirectoryPath", MR_OPT_STRING, offsetof(struct presets, folder)},
    {0},
};

static const mr_option file_options[] = {
    {"auth", MR_OPT_OBJECT, offsetof(file_settings, auth), .options = auth_options},
    {"presetConfig", MR_OPT_OBJECT, offsetof(file_settings, presets), .options = preset_options},
    {"preventConcurrentRuns", MR_OPT_BOOL, offsetof(file_settings, runs_each_config_alone)},
    {"server", MR_OPT_CONFIG, offsetof(file_settings, server)},
    {"swagger", MR_OPT_CONFIG, offsetof(file_settings, unused)},
    {"logging", MR_OPT_CONFIG, offsetof(file_settings, unused)},
    {0},
};

static const mr_option connector_options[] = {
    {"type", MR_OPT_CHOICE, offsetof(connector_settings, is_secure),
     .choices = (const char *const[]){"http", "https", NULL}},
    {"port", MR_OPT_INT, offsetof(connector_settings, port), .default_value = "8080", .min = "0",
     .max = "65535"},
    {"bindHost", MR_OPT_STRING, offsetof(connector_settings, address)},
    {0},
};

static const char *unless_given(const char *given, mr_str text, mr_arena *arena)
{
    return given || !text.ptr ? given : mr_arena_copy(arena, text).ptr;
}

static void take_connector(mr_server_settings *settings, mr_workspace *workspace,
                           const mr_config *connectors, mr_arena *arena)
{
    connector_settings connector = {0};
    mr_setup setup = {workspace, mr_config_at(connectors, 0), .label = "applicationConnectors"};
    if (mr_config_count(connectors) > 1)
        mr_setup_error(&setup, NULL, "the server listens on one port, so keep one of these");
    mr_setup_bind(&setup, &(mr_binding){connector_options, &connector}, 1, MR_BIND_ALLOW_UNKNOWN);
    if (connector.is_secure && !settings->key_path)
        mr_setup_error(&setup, "type",
                       "https needs --tls-cert and --tls-key. To make one PEM file for both from a "
                       "PKCS#12 key store: openssl pkcs12 -in STORE -noenc -out server.pem");
    settings->address = unless_given(settings->address, connector.address, arena);
    if (settings->port < 0)
        settings->port = connector.port;
}

static void take_file(mr_server_settings *settings, mr_workspace *workspace, mr_arena *arena)
{
    file_settings file = {0};
    mr_setup setup = {workspace, workspace->root};
    if (!mr_setup_bind(&setup, &(mr_binding){file_options, &file}, 1, 0))
        return;
    settings->is_open_to_all |= !file.auth.enabled && !settings->password;
    settings->password = unless_given(settings->password, file.auth.password, arena);
    settings->config_folder = unless_given(settings->config_folder, file.presets.folder, arena);
    settings->runs_each_config_alone |= file.runs_each_config_alone;
    const mr_config *connectors = mr_config_get(file.server, "applicationConnectors");
    if (mr_config_count(connectors))
        take_connector(settings, workspace, connectors, arena);
}

void mr_server_settings_load(mr_server_settings *settings, const char *path, mr_arena *arena,
                             mr_problems *problems)
{
    mr_workspace workspace;
    mr_workspace_init(&workspace);
    workspace.root = mr_config_load(workspace.arena, path, (mr_str_list){0}, &workspace.problems);
    if (workspace.root)
        take_file(settings, &workspace, arena);
    *problems = workspace.problems;
    workspace.problems = (mr_problems){0};
    mr_workspace_clear(&workspace);
}
