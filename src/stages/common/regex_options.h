/* For stages that take regular expressions. */
#ifndef MR_STAGES_REGEX_OPTIONS_H
#define MR_STAGES_REGEX_OPTIONS_H

#include "millrace/regex.h"
#include "millrace/stage.h"

typedef struct {
    bool ignore_case;
    bool multiline;
    bool dotall;
    bool literal;
} mr_regex_flags;

extern const mr_option mr_regex_flag_options[];
#define MR_REGEX_FLAG_OPTIONS(member_offset)                                                       \
    {                                                                                              \
        .type = MR_OPT_GROUP, .options = mr_regex_flag_options, .offset = (member_offset)          \
    }

/* The regex lasts as long as the job. Reports an error at `key` and returns NULL for a bad one. */
const mr_regex *mr_prepare_regex(mr_setup *setup, const char *key, mr_str pattern,
                                 mr_regex_flags flags);

#endif
