/* What `serve` is told, by its flags or by the settings file of Lucille's API. */
#ifndef MR_SERVER_SETTINGS_H
#define MR_SERVER_SETTINGS_H

#include "config/problems.h"

/* NULL and -1 are "not given". */
typedef struct {
    const char *address;
    int64_t port;
    const char *certificate_path;
    const char *key_path;
    const char *password;
    bool is_open_to_all;
    const char *config_folder;
    mr_str_list allowed_variables;
    bool runs_each_config_alone;
    int64_t most_runs; /* At one time. */
    const char *log_format;
} mr_server_settings;

/* Fills in, from the file, what is not given yet. Its text lives in `arena`. */
void mr_server_settings_load(mr_server_settings *settings, const char *path, mr_arena *arena,
                             mr_problems *problems);

#endif
