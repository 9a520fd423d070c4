/* For stages that turn the text of one field into another text. */
#ifndef MR_STAGES_REWRITE_H
#define MR_STAGES_REWRITE_H

#include "stages/common/pairs.h"

/* The `source` and `destination` options. */
typedef struct {
    mr_str source;
    mr_str destination;
} mr_rewrite;

extern const mr_option mr_rewrite_options[];
#define MR_REWRITE_OPTIONS(member_offset)                                                          \
    {                                                                                              \
        .type = MR_OPT_GROUP, .options = mr_rewrite_options, .offset = (member_offset)             \
    }

/* Applies `function` to every text of a field in place, or to the first for another field. */
mr_status mr_rewrite_field(const mr_rewrite *fields, mr_doc *doc, mr_text_function *function,
                           void *self, mr_error *err);

/* The first text of `source`, from which to make `dest`. Absent when there is none, and for an
   object or a nested list that the result would replace. */
mr_str mr_text_to_rewrite(mr_doc *doc, mr_str source, mr_str dest);

#endif
