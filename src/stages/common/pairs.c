/* The options of source and destination pairs, and the driver that maps one to the other. */
#include "stages/common/pairs.h"

const mr_option mr_pairs_options[] = {
    {.name = "source",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Fields to read, in order. A missing or null one is passed over.",
     .offset = offsetof(mr_pairs, source)},
    {.name = "dest",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Fields to write: one for each source, or one for them all.",
     .offset = offsetof(mr_pairs, dest)},
    MR_UPDATE_MODE_OPTION(offsetof(mr_pairs, update_mode)),
    {0},
};

void mr_pairs_check(const mr_pairs *pairs, mr_setup *setup)
{
    if (pairs->dest.count != 1 && pairs->dest.count != pairs->source.count)
        mr_setup_error(setup, "dest",
                       "dest has %zu fields and source has %zu; give one dest, or one per source",
                       pairs->dest.count, pairs->source.count);
}

mr_status mr_map_texts(const mr_value *values, bool keep_others, mr_text_function *function,
                       void *self, mr_builder *out, mr_error *err)
{
    size_t count = mr_value_count(values);
    for (size_t i = 0; i < count; i++) {
        const mr_value *value = mr_value_at(values, i);
        if (keep_others && !mr_value_is_scalar(value))
            mr_builder_add(out, value);
        else if (mr_value_kind(value) != MR_NULL)
            MR_TRY(function(self, mr_value_text(value, out->arena), out, err));
    }
    return MR_OK;
}

static size_t count_others(const mr_value *values)
{
    size_t others = 0;
    for (size_t i = 0; i < mr_value_count(values); i++)
        others += !mr_value_is_scalar(mr_value_at(values, i));
    return others;
}

static bool is_same_text(const mr_value *value, const mr_value *results)
{
    const mr_value *result = mr_value_at(results, 0);
    if (mr_value_count(results) != 1 || mr_value_kind(value) != MR_STRING ||
        mr_value_kind(result) != MR_STRING)
        return false;
    mr_str before = mr_value_text(value, NULL);
    mr_str after = mr_value_text(result, NULL);
    return before.ptr == after.ptr && before.len == after.len;
}

mr_status mr_map_field(mr_doc *doc, mr_str source, mr_str dest, mr_update_mode mode,
                       mr_text_function *function, void *self, bool *gave_nothing, mr_error *err)
{
    *gave_nothing = false;
    const mr_value *values = mr_stage_input(doc, source);
    if (!values)
        return MR_OK;
    bool in_place = mode == MR_UPDATE_OVERWRITE && mr_str_equal(source, dest);
    size_t kept = in_place ? count_others(values) : 0;
    mr_builder out = {mr_doc_arena(doc)};
    MR_TRY(mr_map_texts(values, kept > 0, function, self, &out, err));

    const mr_value *results = mr_builder_array(&out);
    *gave_nothing = mr_value_count(results) == kept;
    if (*gave_nothing)
        return MR_OK;
    /* A field that is left alone is written out as it was read, without encoding. */
    if (in_place && is_same_text(values, results) && !mr_field_is_reserved(dest))
        return MR_OK;
    /* An update would merge a list that comes first with the values after it. */
    return kept ? mr_doc_set(doc, dest, results, err)
                : mr_doc_update(doc, dest, mode, results, err);
}

mr_status mr_pairs_map(const mr_pairs *pairs, mr_doc *doc, mr_text_function *function, void *self,
                       mr_error *err)
{
    bool gave_nothing;
    for (size_t i = 0; i < pairs->source.count; i++)
        MR_TRY(mr_map_field(doc, pairs->source.items[i], mr_pairs_dest(pairs, i),
                            pairs->update_mode, function, self, &gave_nothing, err));
    return MR_OK;
}
