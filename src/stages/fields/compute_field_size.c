/* ComputeFieldSize: count the bytes of a binary field. */
#include "millrace/stage.h"

typedef struct {
    mr_str source;
    mr_str dest;
} compute_field_size;

static const mr_option options[] = {
    {.name = "source",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first value is bytes, or base64 text to measure decoded. Any other value "
             "fails the document.",
     .offset = offsetof(compute_field_size, source)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field that gets the number.",
     .offset = offsetof(compute_field_size, dest)},
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const compute_field_size *stage = self;
    const mr_value *value = mr_doc_first(doc, stage->source);
    if (!value)
        return MR_OK;
    mr_str bytes = mr_value_as_bytes(value, mr_doc_arena(doc));
    if (!bytes.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "field '%s' holds %s, which is neither bytes nor base64", stage->source.ptr,
                       mr_value_type_name(value));
    return mr_doc_set(doc, stage->dest, mr_value_int(mr_doc_arena(doc), (int64_t)bytes.len), err);
}

const mr_stage_def mr_stage_compute_field_size = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ComputeFieldSize",
            .summary = "Count the bytes of a binary field.",
            .example = "source: file_content, dest: file_size",
            .options = options,
            .size = sizeof(compute_field_size),
        },
    .process = process,
};
