/* Which files and folders FileConnector takes: its `filterOptions`. */
#include "connectors/file_filter.h"

#include "connectors/store_path.h"

const mr_option mr_file_filter_options[] = {
    {.name = "includes",
     .type = MR_OPT_STRING_LIST,
     .help = "Take only files whose whole name matches one of these regular expressions.",
     .offset = offsetof(mr_file_filter, includes.patterns)},
    {.name = "excludes",
     .type = MR_OPT_STRING_LIST,
     .help = "Leave files whose whole name matches one of these regular expressions.",
     .offset = offsetof(mr_file_filter, excludes.patterns)},
    {.name = "pathsToSkip",
     .type = MR_OPT_STRING_LIST,
     .help = "Folders not to enter.",
     .offset = offsetof(mr_file_filter, paths_to_skip)},
    {.name = "lastModifiedCutoff",
     .type = MR_OPT_DURATION,
     .min = "0",
     .help = "Leave files last changed longer ago than this, such as \"3 d\".",
     .offset = offsetof(mr_file_filter, max_age)},
    {.name = "lastPublishedCutoff",
     .type = MR_OPT_DURATION,
     .min = "0",
     .help = "In incremental mode, a changed file waits until it was last published this long ago.",
     .offset = offsetof(mr_file_filter, least_published_age)},
    {.name = "publishMode",
     .type = MR_OPT_CHOICE,
     .choices = (const char *const[]){"full", "incremental", NULL},
     .default_value = "full",
     .help = "`incremental` publishes only the files that are new or changed. It needs `state`.",
     .offset = offsetof(mr_file_filter, publish_mode)},
    {.name = "sendTombstones",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "In incremental mode, publish a document with `file_expired: true` for a file that "
             "has gone, and for each document that came of it.",
     .offset = offsetof(mr_file_filter, send_tombstones)},
    {0},
};

static void compile(mr_name_patterns *names, mr_setup *setup, const char *key)
{
    mr_str_list patterns = names->patterns;
    names->compiled = mr_arena_zero(mr_setup_arena(setup), patterns.count * sizeof(mr_regex *));
    for (size_t i = 0; i < patterns.count; i++) {
        mr_error err;
        if (mr_regex_compile(patterns.items[i], MR_REGEX_WHOLE, &names->compiled[i], &err) == MR_OK)
            mr_setup_defer(setup, mr_regex_free, names->compiled[i]);
        else
            mr_setup_error(setup, key, "%s: %s%s", key, err.message,
                           patterns.items[i].ptr[0] == '*' ? " (for *.csv, write .*[.]csv)" : "");
    }
}

void mr_file_filter_prepare(mr_file_filter *filter, mr_setup *setup)
{
    compile(&filter->includes, setup, "filterOptions.includes");
    compile(&filter->excludes, setup, "filterOptions.excludes");
    filter->has_max_age = mr_setup_has(setup, "filterOptions.lastModifiedCutoff");
    if (filter->send_tombstones && !filter->publish_mode)
        mr_setup_error(setup, "filterOptions.sendTombstones", "it needs publishMode: incremental");

    mr_str_list skipped = filter->paths_to_skip;
    filter->skipped = mr_arena_zero(mr_setup_arena(setup), skipped.count * sizeof *filter->skipped);
    for (size_t i = 0; i < skipped.count; i++)
        filter->skipped[i] =
            mr_setup_store_path(setup, "filterOptions.pathsToSkip", skipped.items[i]);
}

static bool any_skipped(const mr_file_filter *filter, const mr_store_path *folder,
                        bool (*relation)(const mr_store_path *, const mr_store_path *))
{
    for (size_t i = 0; i < filter->paths_to_skip.count; i++) {
        if (relation(&filter->skipped[i], folder))
            return true;
    }
    return false;
}

bool mr_file_filter_skips_folder(const mr_file_filter *filter, const mr_store_path *folder)
{
    return any_skipped(filter, folder, mr_store_paths_equal);
}

bool mr_file_filter_skips_below(const mr_file_filter *filter, const mr_store_path *folder)
{
    return any_skipped(filter, folder, mr_store_path_is_below);
}

static mr_status any_matches(const mr_name_patterns *names, const char *name, bool *found,
                             mr_error *err)
{
    *found = false;
    for (size_t i = 0; i < names->patterns.count && !*found; i++) {
        /* `.` is to match a byte that is not UTF-8, too. */
        g_autofree char *text = g_utf8_make_valid(name, -1);
        MR_TRY(mr_regex_test(names->compiled[i], mr_str_from(text), found, err));
    }
    return MR_OK;
}

mr_status mr_file_filter_takes_name(const mr_file_filter *filter, const char *name, bool *taken,
                                    mr_error *err)
{
    bool excluded;
    MR_TRY(any_matches(&filter->excludes, name, &excluded, err));
    *taken = !excluded;
    if (excluded || !filter->includes.patterns.count)
        return MR_OK;
    return any_matches(&filter->includes, name, taken, err);
}

bool mr_file_filter_is_too_old(const mr_file_filter *filter, const mr_file_info *info, int64_t now)
{
    double modified = (double)info->modified.tv_sec * 1e3 + (double)info->modified.tv_nsec / 1e6;
    return (double)now / 1e3 - modified > (double)filter->max_age;
}
