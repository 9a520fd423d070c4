/* For stages that parse the text of a field. */
#ifndef MR_STAGES_SOURCE_TEXT_H
#define MR_STAGES_SOURCE_TEXT_H

#include "stages/common/values.h"

/* Text read from a file often still starts with its byte-order mark. */
static inline mr_str mr_without_byte_order_mark(mr_str text)
{
    const mr_str mark = MR_STR("\uFEFF");
    return mr_str_starts_with(text, mark) ? (mr_str){text.ptr + mark.len, text.len - mark.len}
                                          : text;
}

/* Fails unless `value` is bytes or base64. */
static inline mr_status mr_source_bytes(const mr_value *value, mr_arena *arena, mr_str *bytes,
                                        mr_error *err)
{
    *bytes = mr_value_as_bytes(value, arena);
    if (bytes->ptr)
        return MR_OK;
    mr_fail(err, MR_ERR_DOCUMENT, "expected bytes or base64, found %s",
            mr_value_kind(value) == MR_STRING ? "other text" : mr_value_type_name(value));
    return MR_ERR_DOCUMENT;
}

/* From `prepare`: reports a destination that cannot be written. */
static inline void mr_check_destination(mr_setup *setup, const char *key, mr_str field)
{
    if (!mr_field_is_editable(field))
        mr_setup_error(setup, key, "cannot write to the field '%.*s': its name is %s",
                       MR_STR_ARG(field), field.len ? "reserved" : "empty");
}

#endif
