/* The shared AWS files, ~/.aws/config and ~/.aws/credentials. */
#include "clients/aws/aws.h"
#include "millrace/text.h"

/* Settings, the latest first. Each section also leaves one with no key. */
struct mr_aws_profiles {
    const mr_aws_profiles *earlier;
    mr_str profile;
    mr_str key;
    mr_str value;
};

static const mr_aws_profiles *add(mr_arena *arena, mr_aws_profiles setting)
{
    return memcpy(mr_arena_alloc(arena, sizeof setting), &setting, sizeof setting);
}

/* In the config file, a section other than "default" and "profile NAME" is not a profile. */
static mr_str profile_of_section(const char *line, bool is_config)
{
    mr_str name = mr_text_trim(mr_str_between(line + 1, strchrnul(line, ']')));
    mr_str prefix = MR_STR("profile ");
    if (!is_config || mr_str_equal(name, MR_STR("default")))
        return name;
    return mr_str_starts_with(name, prefix)
               ? mr_text_trim(mr_str_between(name.ptr + prefix.len, name.ptr + name.len))
               : MR_STR_NONE;
}

/* GKeyFile refuses a whole file for one ';' comment, and would not skip nested settings. */
static const mr_aws_profiles *parse(const mr_aws_profiles *settings, mr_arena *arena, char *text,
                                    bool is_config)
{
    mr_str profile = MR_STR_NONE;
    size_t parent_indent = SIZE_MAX;
    for (char *line; (line = strsep(&text, "\n"));) {
        size_t indent = strspn(line, " \t");
        line = g_strchomp(line + indent);
        char *sign = strchr(line, '=');
        if (*line == '[') {
            profile = profile_of_section(line, is_config);
            parent_indent = SIZE_MAX;
            settings = add(arena, (mr_aws_profiles){settings, profile});
        } else if (sign && *line != '#' && *line != ';' && indent <= parent_indent) {
            mr_str value = mr_text_trim(mr_str_from(sign + 1));
            mr_str key = mr_text_trim(mr_str_between(line, sign));
            parent_indent = value.len ? SIZE_MAX : indent;
            settings = add(arena, (mr_aws_profiles){settings, profile, key, value});
        }
    }
    return settings;
}

static char *read_file(mr_arena *arena, const char *variable, const char *usual_path)
{
    const char *given = mr_aws_variable(variable).ptr;
    const char *location = given ? given : usual_path;
    g_autofree char *path = g_str_has_prefix(location, "~/")
                                ? g_build_filename(g_get_home_dir(), location + 2, NULL)
                                : g_strdup(location);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    const char *mark = "\xEF\xBB\xBF";
    const char *start = g_str_has_prefix(text, mark) ? text + strlen(mark) : text;
    return (char *)mr_arena_copy(arena, mr_str_from(start)).ptr;
}

const mr_aws_profiles *mr_aws_profiles_read(mr_arena *arena)
{
    char *config = read_file(arena, "AWS_CONFIG_FILE", "~/.aws/config");
    char *credentials = read_file(arena, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    return parse(parse(NULL, arena, config, true), arena, credentials, false);
}

mr_str mr_aws_chosen_profile(const mr_aws_settings *settings)
{
    return settings->profile.ptr ? settings->profile : mr_aws_variable("AWS_PROFILE");
}

static const mr_aws_profiles *find(const mr_aws_profiles *setting, mr_str profile, mr_str key)
{
    if (!profile.ptr)
        profile = MR_STR("default");
    while (setting &&
           !(mr_str_equal(setting->profile, profile) && mr_str_equal_nocase(setting->key, key)))
        setting = setting->earlier;
    return setting;
}

bool mr_aws_profile_exists(const mr_aws_profiles *profiles, mr_str profile)
{
    return find(profiles, profile, MR_STR_NONE) != NULL;
}

mr_str mr_aws_profile_value(const mr_aws_profiles *profiles, mr_str profile, const char *key)
{
    const mr_aws_profiles *setting = find(profiles, profile, mr_str_from(key));
    return setting && setting->value.len ? setting->value : MR_STR_NONE;
}
