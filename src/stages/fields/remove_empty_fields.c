/* RemoveEmptyFields: remove the fields that hold nothing. */
#include "stages/common/values.h"

static bool is_empty(const mr_value *value)
{
    switch (mr_value_kind(value)) {
    case MR_NULL:
        return true;
    case MR_STRING:
        return mr_value_text(value, NULL).len == 0;
    case MR_BYTES:
        return mr_value_as_bytes(value, NULL).len == 0;
    case MR_OBJECT:
        return mr_value_member_count(value) == 0;
    case MR_ARRAY:
        for (size_t i = 0; i < mr_value_count(value); i++) {
            if (!is_empty(mr_value_at(value, i)))
                return false;
        }
        return true;
    default:
        return false;
    }
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        if (mr_field_is_editable(name) && is_empty(mr_doc_get(doc, name)))
            MR_TRY(mr_doc_remove(doc, name, err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_remove_empty_fields = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "RemoveEmptyFields",
            .summary = "Remove fields that are null, \"\", {} or a list of only such values. White "
                       "space is not empty.",
            .example = "name: tidy",
        },
    .process = process,
};
