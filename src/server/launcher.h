/*
 * Starting millrace on a stored config. The server never parses or loads one itself, so no config,
 * plugin or document can bring it down.
 */
#ifndef MR_SERVER_LAUNCHER_H
#define MR_SERVER_LAUNCHER_H

#include "base/cancel.h"
#include "millrace/process.h"
#include "server/settings.h"

/* A file of the server's, which is trusted; or else text that somebody posted. */
typedef struct {
    const char *path;
    mr_str text;
} mr_config_source;

typedef struct {
    const mr_server_settings *settings;
    char *program;
    char **withheld; /* The variables that a posted config must not see. */
    mr_cancel closing;
} mr_launcher;

void mr_launcher_init(mr_launcher *launcher, const mr_server_settings *settings);
void mr_launcher_clear(mr_launcher *launcher);

/* `words` are a command and its options, and end with NULL. This sets the arguments, environment
   and input of `spec`. */
mr_status mr_launcher_start(const mr_launcher *launcher, mr_config_source source,
                            const char *const *words, mr_process_spec spec, mr_process **process,
                            mr_error *err);

/* In the caller's arena. */
typedef struct {
    bool has_succeeded;
    mr_str output;
    mr_str complaints;
} mr_command_result;

/* Runs a command that is quick and changes nothing. */
mr_command_result mr_launcher_ask(mr_launcher *launcher, mr_config_source source,
                                  const char *const *words, mr_arena *arena);

#endif
