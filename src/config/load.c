/* Loading a config: its files, then the overrides, then the substitutions. */
#include <unistd.h>

#include "config/loader.h"
#include "millrace/text.h"

#define FORCE_PREFIX "CONFIG_FORCE_"
#define FORCE_SWITCH "config.override_with_env_vars"

/* Splits "name=value"; without a `=` the value is empty. */
static mr_str split_setting(mr_str setting, mr_str *value)
{
    const char *end = setting.ptr + setting.len;
    const char *equals = memchr(setting.ptr, '=', setting.len);
    *value = mr_str_between(equals ? equals + 1 : end, end);
    return mr_str_between(setting.ptr, equals ? equals : end);
}

/* `origin` stands for the file in messages. */
static void override(mr_loader *loader, mr_str origin, mr_str key, mr_str value)
{
    mr_place place = {origin.ptr};
    if (!key.len)
        mr_problems_error(loader->problems, place, "an override is written key=value");
    else if (mr_utf8_valid_prefix(key) < key.len || mr_utf8_valid_prefix(value) < value.len)
        mr_problems_error(loader->problems, place, "this override is not UTF-8 text");
    else
        mr_node_define(loader, loader->root, mr_path_split(loader->arena, key),
                       mr_node_scalar(loader, MR_CONFIG_STRING, value, place), place);
}

/* In a variable's name, one underscore stands for '.', two for '-' and three for '_'. */
static void force_from_variable(mr_loader *loader, mr_str name, mr_str value)
{
    mr_str origin = mr_arena_copy(loader->arena, name);
    char *key = mr_arena_alloc(loader->arena, name.len);
    size_t length = 0;
    for (const char *at = origin.ptr + strlen(FORCE_PREFIX); *at;) {
        size_t underscores = strspn(at, "_");
        if (underscores > 3) {
            mr_problems_error(loader->problems, (mr_place){origin.ptr},
                              "more than three underscores in a row stand for nothing");
            return;
        }
        key[length++] = *(underscores ? &".-_"[underscores - 1] : at);
        at += MAX(underscores, 1);
    }
    override(loader, origin, (mr_str){key, length}, value);
}

static void apply_overrides(mr_loader *loader, mr_str_list overrides)
{
    bool forced = false;
    mr_str value;
    for (size_t i = 0; i < overrides.count; i++) {
        mr_str key = split_setting(overrides.items[i], &value);
        if (mr_str_equal(key, MR_STR(FORCE_SWITCH)))
            forced = mr_str_equal_nocase(value, MR_STR("true"));
        else
            override(loader, mr_arena_concat(loader->arena, MR_STR("-D"), key), key, value);
    }
    for (char **variable = environ; forced && *variable; variable++) {
        mr_str name = split_setting(mr_str_from(*variable), &value);
        if (mr_str_starts_with(name, MR_STR(FORCE_PREFIX)))
            force_from_variable(loader, name, value);
    }
}

static mr_loader new_loader(mr_arena *arena, const char *path, mr_problems *problems)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return (mr_loader){arena, problems, mr_arena_copy(arena, mr_str_from(folder)).ptr};
}

static const mr_config *complete(mr_loader *loader, mr_str_list overrides, size_t earlier_errors)
{
    if (loader->root) {
        apply_overrides(loader, overrides);
        mr_resolve(loader);
    }
    if (loader->literals) {
        mr_literals_warn(loader);
        g_array_unref(loader->literals);
    }
    return loader->problems->errors == earlier_errors ? loader->root : NULL;
}

const mr_config *mr_config_load(mr_arena *arena, const char *path, mr_str_list overrides,
                                mr_problems *problems)
{
    size_t earlier_errors = problems->errors;
    mr_loader loader = new_loader(arena, path, problems);
    loader.root = mr_load_file(&loader, mr_arena_copy(arena, mr_str_from(path)).ptr, NULL);
    return complete(&loader, overrides, earlier_errors);
}

static const mr_config *parse(mr_arena *arena, mr_str text, mr_syntax syntax, const char *name,
                              const mr_str_list *allowed, mr_problems *problems)
{
    size_t earlier_errors = problems->errors;
    mr_loader loader = new_loader(arena, name, problems);
    loader.allowed = allowed;
    loader.root = mr_load_text(
        (mr_source){&loader, mr_arena_copy(arena, mr_str_from(name)).ptr, text, syntax});
    return complete(&loader, (mr_str_list){0}, earlier_errors);
}

const mr_config *mr_config_parse(mr_arena *arena, mr_str text, const char *name,
                                 mr_problems *problems)
{
    return parse(arena, text, MR_SYNTAX_HOCON, name, NULL, problems);
}

const mr_config *mr_config_parse_posted(mr_arena *arena, mr_str text, const char *name,
                                        mr_str_list allowed, mr_problems *problems)
{
    return parse(arena, text, MR_SYNTAX_HOCON, name, &allowed, problems);
}

const mr_config *mr_config_parse_properties(mr_arena *arena, mr_str text, const char *name,
                                            mr_problems *problems)
{
    return parse(arena, text, MR_SYNTAX_PROPERTIES, name, NULL, problems);
}
