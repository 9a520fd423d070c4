/* For stages that move values between fields. */
#ifndef MR_STAGES_VALUES_H
#define MR_STAGES_VALUES_H

#include "millrace/stage.h"

static inline bool mr_field_is_editable(mr_str name)
{
    return name.len > 0 && !mr_field_is_reserved(name);
}

/* A number, a boolean or bytes as a string; any other value as it is. */
static inline const mr_value *mr_scalar_as_string(const mr_value *value, mr_arena *arena)
{
    if (mr_value_kind(value) == MR_STRING || !mr_value_is_scalar(value))
        return value;
    return mr_value_string(arena, mr_value_text(value, arena));
}

/* A missing field takes `values` as they are. Another becomes a list, and gains each of them. */
mr_status mr_merge_into_field(mr_doc *doc, mr_str name, const mr_value *values, mr_error *err);

#endif
