/* `serve`: its settings, its password, and waiting for a signal. */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/cli.h"
#include "millrace/text.h"
#include "server/server.h"

#define PASSWORD_VARIABLE "MILLRACE_API_PASSWORD"

enum {
    DEFAULT_PORT = 8080,
    PASSWORD_BYTES = 18,
};

void mr_hide_environment(void)
{
    static GSList *copies; /* They last as long as the process. */
    for (char **variable = environ; *variable; variable++) {
        char *original = *variable;
        copies = g_slist_prepend(copies, *variable = g_strdup(original));
        explicit_bzero(original, strlen(original));
    }
    prctl(PR_SET_DUMPABLE, 0);
}

/* No run inherits it. */
static const char *take_password_from_environment(mr_arena *arena)
{
    const char *value = getenv(PASSWORD_VARIABLE);
    if (!value || !*value)
        return NULL;
    const char *password = mr_arena_copy(arena, mr_str_from(value)).ptr;
    unsetenv(PASSWORD_VARIABLE);
    return password;
}

static int make_up_password(mr_server_settings *settings, mr_arena *arena)
{
    guchar bytes[PASSWORD_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return mr_complain(MR_EXIT_FAILED, "cannot make a password: %s", g_strerror(errno));
    g_autofree char *text = g_strdelimit(g_base64_encode(bytes, sizeof bytes), "+/", 'x');
    settings->password = mr_arena_copy(arena, mr_str_from(text)).ptr;
    mr_log(MR_LOG_WARN, "Server",
           PASSWORD_VARIABLE " is not set. Until the server stops, the password is %s", text);
    return MR_EXIT_OK;
}

static int load_file(mr_server_settings *settings, const char *path, mr_arena *arena)
{
    mr_problems problems;
    mr_server_settings_load(settings, path, arena, &problems);
    int status =
        mr_show_problems(mr_buf_str(&problems.text), problems.errors) ? MR_EXIT_OK : MR_EXIT_FAILED;
    mr_problems_free(&problems);
    return status;
}

static int settle(mr_server_settings *settings, const mr_invocation *invocation, mr_arena *arena)
{
    *settings = (mr_server_settings){.address = invocation->bind,
                                     .port = invocation->port,
                                     .certificate_path = invocation->tls_certificate,
                                     .key_path = invocation->tls_key,
                                     .password = take_password_from_environment(arena),
                                     .is_open_to_all = invocation->no_password,
                                     .config_folder = invocation->config_folder,
                                     .allowed_variables = invocation->allowed_variables,
                                     .runs_each_config_alone = invocation->one_run_per_config,
                                     .most_runs = invocation->most_runs,
                                     .log_format = invocation->log_format};
    if (!settings->certificate_path != !settings->key_path)
        return mr_complain(MR_EXIT_USAGE, "--tls-cert and --tls-key go together");
    if (invocation->operands->len &&
        load_file(settings, invocation->operands->pdata[0], arena) != MR_EXIT_OK)
        return MR_EXIT_FAILED;
    settings->address = settings->address ? settings->address : "127.0.0.1";
    settings->port = settings->port >= 0 ? settings->port : DEFAULT_PORT;
    return settings->password || settings->is_open_to_all ? MR_EXIT_OK
                                                          : make_up_password(settings, arena);
}

static int serve(const mr_server_settings *settings, mr_registry *registry)
{
    mr_server *server;
    mr_error err;
    mr_catch_signals();
    if (mr_server_start(settings, registry, &server, &err) != MR_OK)
        return mr_complain(MR_EXIT_FAILED, "%s", err.message);
    mr_wait_for_signal();
    mr_log(MR_LOG_INFO, "Server",
           "Stopping: each run finishes what it has read. Another signal ends them at once.");
    mr_server_stop(server);
    return MR_EXIT_OK;
}

int mr_command_serve(const mr_invocation *invocation)
{
    mr_hide_environment();
    mr_arena *arena = mr_arena_new();
    mr_server_settings settings;
    int status = settle(&settings, invocation, arena);
    if (status == MR_EXIT_OK)
        status = serve(&settings, invocation->registry);
    mr_arena_free(arena);
    return status;
}
