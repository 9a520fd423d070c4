/* Merging values into a field. */
#include "stages/common/values.h"

mr_status mr_merge_into_field(mr_doc *doc, mr_str name, const mr_value *values, mr_error *err)
{
    const mr_value *old = mr_doc_get(doc, name);
    if (!old)
        return mr_doc_set(doc, name, values, err);
    if (mr_value_count(values) > 0 || mr_value_kind(old) == MR_ARRAY)
        return mr_doc_update(doc, name, MR_UPDATE_APPEND, values, err);
    mr_builder wrapped = {mr_doc_arena(doc)};
    mr_builder_add(&wrapped, old);
    return mr_doc_set(doc, name, mr_builder_array(&wrapped), err);
}
