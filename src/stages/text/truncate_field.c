/* TruncateField: keep the first characters of a text. */
#include "millrace/text.h"
#include "stages/common/rewrite.h"

typedef struct {
    mr_rewrite fields;
    int64_t max_size;
} truncate_field;

static const mr_option options[] = {
    MR_REWRITE_OPTIONS(offsetof(truncate_field, fields)),
    {.name = "maxSize",
     .type = MR_OPT_INT,
     .required = true,
     .min = "0",
     .help =
         "Most characters to keep, in UTF-16 units: an emoji counts as two, and is never split.",
     .offset = offsetof(truncate_field, max_size)},
    {0},
};

static mr_status shorten(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    const truncate_field *stage = self;
    mr_builder_add_text(out, mr_utf16_prefix(text, (size_t)stage->max_size));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const truncate_field *stage = self;
    return mr_rewrite_field(&stage->fields, doc, shorten, self, err);
}

const mr_stage_def mr_stage_truncate_field = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "TruncateField",
            .summary = "Shorten text to at most maxSize characters.",
            .example = "source: body, destination: teaser, maxSize: 200",
            .options = options,
            .size = sizeof(truncate_field),
        },
    .process = process,
};
