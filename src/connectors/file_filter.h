/* Which files and folders FileConnector takes: its `filterOptions`. */
#ifndef MR_CONNECTORS_FILE_FILTER_H
#define MR_CONNECTORS_FILE_FILTER_H

#include <glib.h>

#include "millrace/regex.h"
#include "millrace/store.h"

typedef struct {
    mr_str_list patterns;
    mr_regex **compiled;
} mr_name_patterns;

typedef struct {
    mr_name_patterns includes;
    mr_name_patterns excludes;
    mr_str_list paths_to_skip;
    int64_t max_age; /* Milliseconds */
    int64_t least_published_age;
    int publish_mode;
    bool send_tombstones;
    bool has_max_age;
    mr_store_path *skipped; /* One for each of `paths_to_skip`. */
} mr_file_filter;

extern const mr_option mr_file_filter_options[];

void mr_file_filter_prepare(mr_file_filter *filter, mr_setup *setup);
bool mr_file_filter_skips_folder(const mr_file_filter *filter, const mr_store_path *folder);
bool mr_file_filter_skips_below(const mr_file_filter *filter, const mr_store_path *folder);
mr_status mr_file_filter_takes_name(const mr_file_filter *filter, const char *name, bool *taken,
                                    mr_error *err);
/* For a filter that `has_max_age`. `now` is from g_get_real_time. */
bool mr_file_filter_is_too_old(const mr_file_filter *filter, const mr_file_info *info, int64_t now);

#endif
