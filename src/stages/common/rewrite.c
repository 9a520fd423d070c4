/* The options of a source and its destination, and the driver that rewrites one as the other. */
#include "stages/common/rewrite.h"

const mr_option mr_rewrite_options[] = {
    {.name = "source",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field to read. A missing or null one is passed over.",
     .offset = offsetof(mr_rewrite, source)},
    {.name = "destination",
     .type = MR_OPT_FIELD,
     .default_value = "${source}",
     .help =
         "Field to replace. In place, every value is converted; another field gets only the first.",
     .offset = offsetof(mr_rewrite, destination)},
    {0},
};

mr_status mr_rewrite_field(const mr_rewrite *fields, mr_doc *doc, mr_text_function *function,
                           void *self, mr_error *err)
{
    bool gave_nothing;
    if (mr_str_equal(fields->source, fields->destination))
        return mr_map_field(doc, fields->source, fields->source, MR_UPDATE_OVERWRITE, function,
                            self, &gave_nothing, err);
    mr_str text = mr_doc_text(doc, fields->source);
    if (!text.ptr)
        return MR_OK;
    mr_builder out = {mr_doc_arena(doc)};
    MR_TRY(function(self, text, &out, err));
    return mr_doc_update(doc, fields->destination, MR_UPDATE_OVERWRITE, mr_builder_array(&out),
                         err);
}

mr_str mr_text_to_rewrite(mr_doc *doc, mr_str source, mr_str dest)
{
    const mr_value *first = mr_doc_first(doc, source);
    if (!mr_value_is_scalar(first) && mr_str_equal(source, dest))
        return MR_STR_NONE;
    return mr_value_text(first, mr_doc_arena(doc));
}
