/* For stages that turn the texts of source fields into the values of destination fields. */
#ifndef MR_STAGES_PAIRS_H
#define MR_STAGES_PAIRS_H

#include "millrace/stage.h"

/* The `source`, `dest` and `updateMode` options. */
typedef struct {
    mr_str_list source;
    mr_str_list dest;
    mr_update_mode update_mode;
} mr_pairs;

extern const mr_option mr_pairs_options[];
#define MR_PAIRS_OPTIONS(member_offset)                                                            \
    {                                                                                              \
        .type = MR_OPT_GROUP, .options = mr_pairs_options, .offset = (member_offset)               \
    }

/* Call from `prepare`. */
void mr_pairs_check(const mr_pairs *pairs, mr_setup *setup);

static inline mr_str mr_pairs_dest(const mr_pairs *pairs, size_t source_index)
{
    return pairs->dest.items[pairs->dest.count == 1 ? 0 : source_index];
}

/* A field's values; NULL when it is missing or null, which stages treat alike. */
static inline const mr_value *mr_stage_input(mr_doc *doc, mr_str name)
{
    const mr_value *value = mr_doc_get(doc, name);
    return value && mr_value_kind(value) != MR_NULL ? value : NULL;
}

/* Adds to `out` what one text gives: any number of values, from `out->arena` or slices of `text`.
 */
typedef mr_status mr_text_function(void *self, mr_str text, mr_builder *out, mr_error *err);

/* Calls `function` on the text of each of `values` but the nulls. With `keep_others`, nulls,
   objects and lists are instead copied to `out` as they are. */
mr_status mr_map_texts(const mr_value *values, bool keep_others, mr_text_function *function,
                       void *self, mr_builder *out, mr_error *err);

/*
 * Updates `dest` with what `function` gives for the texts of `source`. Nothing changes when it
 * gives nothing. A field that is overwritten in place keeps the values that are not text.
 * `gave_nothing` says whether the source was there but had no results.
 */
mr_status mr_map_field(mr_doc *doc, mr_str source, mr_str dest, mr_update_mode mode,
                       mr_text_function *function, void *self, bool *gave_nothing, mr_error *err);
/* mr_map_field on each pair in turn. */
mr_status mr_pairs_map(const mr_pairs *pairs, mr_doc *doc, mr_text_function *function, void *self,
                       mr_error *err);

#endif
