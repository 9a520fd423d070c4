/* The configs that the server holds. Any thread may use them. */
#ifndef MR_SERVER_CONFIGS_H
#define MR_SERVER_CONFIGS_H

#include "server/launcher.h"

typedef struct mr_configs mr_configs;

mr_configs *mr_configs_new(mr_launcher *launcher);
void mr_configs_free(mr_configs *configs);

/* Returns false, with the reasons in `why`, if it does not parse or there is no room. */
bool mr_configs_add(mr_configs *configs, const char *id, mr_config_source source, mr_arena *arena,
                    mr_str *why);
/* Each config file in the folder, under its own name. One that does not parse gets a warning. */
mr_status mr_configs_add_folder(mr_configs *configs, const char *folder, mr_error *err);

/* Each returns false if there is none with this id. */
bool mr_configs_remove(mr_configs *configs, const char *id);
bool mr_configs_find(mr_configs *configs, const char *id, mr_arena *arena,
                     mr_config_source *source);
/* As JSON, with secrets masked. */
bool mr_configs_write(mr_configs *configs, const char *id, mr_buf *out);
/* An object of them, by id. */
void mr_configs_write_all(mr_configs *configs, mr_buf *out);

#endif
