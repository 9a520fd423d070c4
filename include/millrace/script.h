/* What stages that run a user's script have in common. */
#ifndef MILLRACE_SCRIPT_H
#define MILLRACE_SCRIPT_H

#include "millrace/options.h"

typedef struct {
    mr_str text;
    mr_str path; /* Absent for an inline script. */
} mr_script;

/* `script` and `scriptPath`, for an MR_OPT_GROUP row. */
MR_API extern const mr_option mr_script_options[];

/* From `prepare`: makes `path` a local path, and reads it into `text` and the fingerprint. Reports
   an error and returns false unless there is exactly one of the two. */
MR_API bool mr_script_read(mr_script *script, mr_setup *setup);

/* The key to report its errors at. */
static inline const char *mr_script_key(const mr_script *script)
{
    return script->path.ptr ? "scriptPath" : "script";
}

/* What messages call it. */
static inline const char *mr_script_name(const mr_script *script)
{
    return script->path.ptr ? script->path.ptr : "script";
}

/* The `timeout` row, for an int64_t. */
#define MR_SCRIPT_TIMEOUT_OPTION(member_offset)                                                    \
    {                                                                                              \
        .name = "timeout", .type = MR_OPT_DURATION, .default_value = "\"60 s\"", .min = "0",       \
        .tuning = true, .help = "The longest that one document may take; 0 is no limit.",          \
        .offset = (member_offset)                                                                  \
    }

#endif
