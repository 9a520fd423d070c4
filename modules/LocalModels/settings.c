/* Reading the JSON files that describe a model. */
#include "settings.h"

#include <glib.h>

#include "millrace/json.h"

enum {
    MAX_DEPTH = 32
};

bool model_has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

mr_status model_read_text(mr_arena *arena, const char *folder, const char *name, mr_str *text,
                          mr_error *err)
{
    *text = MR_STR_NONE;
    if (!model_has_file(folder, name))
        return MR_OK;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *bytes = NULL;
    g_autoptr(GError) error = NULL;
    gsize length;
    if (!g_file_get_contents(path, &bytes, &length, &error))
        return mr_fail(err, MR_ERR_CONFIG, "%s", error->message);
    size_t mark = g_str_has_prefix(bytes, "\xEF\xBB\xBF") ? 3 : 0;
    *text = mr_arena_copy(arena, (mr_str){bytes + mark, length - mark});
    return MR_OK;
}

mr_status model_parse_json(mr_arena *arena, const char *name, mr_str text, const mr_value **json,
                           mr_error *err)
{
    mr_json_scan scan = {.max_depth = MAX_DEPTH};
    if (mr_json_parse(arena, text, &scan, json, err) == MR_OK)
        return MR_OK;
    err->status = MR_ERR_CONFIG;
    return mr_error_prefix(err, "%s is damaged", name);
}

mr_status model_read_json(mr_arena *arena, const char *folder, const char *name,
                          const mr_value **json, mr_error *err)
{
    mr_str text;
    *json = NULL;
    MR_TRY(model_read_text(arena, folder, name, &text, err));
    return text.ptr ? model_parse_json(arena, name, text, json, err) : MR_OK;
}

const mr_value *setting(const mr_value *object, const char *name)
{
    const mr_value *value = mr_value_member(object, mr_str_from(name));
    return value && mr_value_kind(value) != MR_NULL ? value : NULL;
}

mr_str text_of(const mr_value *value)
{
    return value && mr_value_kind(value) == MR_STRING ? mr_value_text(value, NULL) : MR_STR("");
}

mr_str setting_text(const mr_value *object, const char *name)
{
    return text_of(setting(object, name));
}

bool setting_is(const mr_value *object, const char *name, const char *text)
{
    return mr_str_equal(setting_text(object, name), mr_str_from(text));
}

bool setting_bool(const mr_value *object, const char *name, bool otherwise)
{
    const mr_value *value = setting(object, name);
    return value ? mr_value_as_bool(value) : otherwise;
}

int64_t setting_int(const mr_value *object, const char *name, int64_t otherwise)
{
    const mr_value *value = setting(object, name);
    return value ? mr_value_as_int(value) : otherwise;
}
