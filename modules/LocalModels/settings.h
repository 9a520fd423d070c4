/* Reading the JSON files that describe a model. A missing value is NULL throughout. */
#ifndef MR_MODELS_SETTINGS_H
#define MR_MODELS_SETTINGS_H

#include "millrace/value.h"

bool model_has_file(const char *folder, const char *name);
/* These fail with MR_ERR_CONFIG. A file that does not exist gives an absent result. */
mr_status model_read_text(mr_arena *arena, const char *folder, const char *name, mr_str *text,
                          mr_error *err);
mr_status model_read_json(mr_arena *arena, const char *folder, const char *name,
                          const mr_value **json, mr_error *err);
mr_status model_parse_json(mr_arena *arena, const char *name, mr_str text, const mr_value **json,
                           mr_error *err);

/* A member that is null counts as missing. */
const mr_value *setting(const mr_value *object, const char *name);
/* "" for anything but a string. */
mr_str text_of(const mr_value *value);
mr_str setting_text(const mr_value *object, const char *name);
bool setting_is(const mr_value *object, const char *name, const char *text);
bool setting_bool(const mr_value *object, const char *name, bool otherwise);
int64_t setting_int(const mr_value *object, const char *name, int64_t otherwise);

#endif
