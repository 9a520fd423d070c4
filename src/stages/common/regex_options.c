/* The options that modify a regular expression, and compiling one from a config. */
#include "stages/common/regex_options.h"

const mr_option mr_regex_flag_options[] = {
    {.name = "ignoreCase",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Ignore the case of ASCII letters; of all letters if the pattern starts with (?u).",
     .offset = offsetof(mr_regex_flags, ignore_case)},
    {.name = "multiline",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Let ^ and $ match at every line.",
     .offset = offsetof(mr_regex_flags, multiline)},
    {.name = "dotall",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Let a dot match a line break.",
     .offset = offsetof(mr_regex_flags, dotall)},
    {.name = "literal",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Take the pattern as plain text.",
     .offset = offsetof(mr_regex_flags, literal)},
    {0},
};

const mr_regex *mr_prepare_regex(mr_setup *setup, const char *key, mr_str pattern,
                                 mr_regex_flags flags)
{
    unsigned bits = (flags.ignore_case ? MR_REGEX_IGNORE_CASE : 0) |
                    (flags.multiline ? MR_REGEX_MULTILINE : 0) |
                    (flags.dotall ? MR_REGEX_DOTALL : 0) | (flags.literal ? MR_REGEX_LITERAL : 0);
    mr_regex *regex;
    mr_error err;
    if (mr_regex_compile(pattern, bits, &regex, &err) != MR_OK) {
        mr_setup_error(setup, key, "%s", err.message);
        return NULL;
    }
    mr_setup_defer(setup, mr_regex_free, regex);
    return regex;
}
