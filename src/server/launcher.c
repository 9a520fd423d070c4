#include "server/launcher.h"

#include <stdlib.h>

#include "millrace/text.h"

enum {
    MOST_MILLISECONDS = 60000,
    MOST_OUTPUT_MIB = 8,
};

/* What programs need in order to run at all. A config cannot substitute these either. */
static bool is_harmless(const char *name)
{
    static const char *const patterns[] = {
        "PATH",          "HOME",       "TMPDIR",      "TZ",         "TZDIR",
        "LANG",          "LC_*",       "XDG_*_HOME",  "SSL_CERT_*", "LD_LIBRARY_PATH",
        "MILLRACE_PATH", "PYTHONPATH", "VIRTUAL_ENV", "G_SLICE",    "*SAN_OPTIONS"};
    for (size_t i = 0; i < MR_COUNT(patterns); i++) {
        if (g_pattern_match_simple(patterns[i], name))
            return true;
    }
    return false;
}

static char **list_withheld(mr_str_list allowed)
{
    g_auto(GStrv) names = g_listenv();
    g_autoptr(GStrvBuilder) withheld = g_strv_builder_new();
    for (char **name = names; *name; name++) {
        if (!is_harmless(*name) && !mr_str_list_has(allowed, mr_str_from(*name)))
            g_strv_builder_add(withheld, *name);
    }
    return g_strv_builder_end(withheld);
}

void mr_launcher_init(mr_launcher *launcher, const mr_server_settings *settings)
{
    char *program = g_file_read_link("/proc/self/exe", NULL);
    *launcher = (mr_launcher){settings, program ? program : g_strdup("millrace"),
                              list_withheld(settings->allowed_variables)};
    mr_cancel_init(&launcher->closing);
}

void mr_launcher_clear(mr_launcher *launcher)
{
    g_free(launcher->program);
    g_strfreev(launcher->withheld);
}

static char **arguments_for(const mr_launcher *launcher, mr_config_source source,
                            const char *const *words)
{
    mr_str_list allowed = launcher->settings->allowed_variables;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add(arguments, launcher->program);
    g_strv_builder_addv(arguments, (const char **)words);
    for (size_t i = 0; !source.path && i < allowed.count; i++)
        g_strv_builder_add_many(arguments, "--allow-env", allowed.items[i].ptr, NULL);
    if (source.path)
        g_strv_builder_add_many(arguments, "--", source.path, NULL);
    else
        g_strv_builder_add_many(arguments, "--posted", "config", NULL);
    return g_strv_builder_end(arguments);
}

mr_status mr_launcher_start(const mr_launcher *launcher, mr_config_source source,
                            const char *const *words, mr_process_spec spec, mr_process **process,
                            mr_error *err)
{
    g_auto(GStrv) arguments = arguments_for(launcher, source, words);
    spec.arguments = (const char *const *)arguments;
    spec.environment = source.path ? NULL : (const char *const *)launcher->withheld;
    spec.input = source.text;
    return mr_process_start(&spec, process, err);
}

static mr_status collect(void *text, mr_str bytes, mr_error *err)
{
    mr_buf_append(text, bytes);
    return ((mr_buf *)text)->len <= MOST_OUTPUT_MIB << 20
               ? MR_OK
               : mr_fail(err, MR_ERR_FATAL, "the answer is over %d MiB", MOST_OUTPUT_MIB);
}

static mr_str keep(mr_arena *arena, mr_buf *text)
{
    mr_str kept = mr_arena_copy(arena, mr_text_trim(mr_buf_str(text)));
    mr_buf_free(text);
    return kept;
}

mr_command_result mr_launcher_ask(mr_launcher *launcher, mr_config_source source,
                                  const char *const *words, mr_arena *arena)
{
    mr_buf output = {0};
    mr_buf complaints = {0};
    mr_process_spec spec = {.output = {collect, &output},
                            .errors = {collect, &complaints},
                            .time_limit = MOST_MILLISECONDS,
                            .cancel = &launcher->closing};
    mr_process *process;
    mr_error err;
    mr_status status = mr_launcher_start(launcher, source, words, spec, &process, &err);
    if (status == MR_OK)
        status = mr_process_wait(process, &err);
    /* A command that exits by itself has said why. */
    int code = process ? mr_process_exit_code(process) : -1;
    if (code < 0)
        mr_buf_printf(&complaints, "%s", err.message);
    mr_process_free(process);
    bool has_succeeded = status == MR_OK || code == 3; /* Only some documents failed. */
    return (mr_command_result){has_succeeded, keep(arena, &output), keep(arena, &complaints)};
}
