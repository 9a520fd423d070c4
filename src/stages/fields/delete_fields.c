/* DeleteFields: remove fields. */
#include "millrace/stage.h"

typedef struct {
    mr_str_list fields;
} delete_fields;

static const mr_option options[] = {
    {.name = "fields",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Exact names of the fields to remove.",
     .offset = offsetof(delete_fields, fields)},
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const delete_fields *stage = self;
    for (size_t i = 0; i < stage->fields.count; i++) {
        if (mr_doc_has(doc, stage->fields.items[i]))
            MR_TRY(mr_doc_remove(doc, stage->fields.items[i], err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_delete_fields = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "DeleteFields",
            .summary = "Remove fields by name.",
            .example = "fields: [file_content, internal_notes]",
            .options = options,
            .size = sizeof(delete_fields),
        },
    .process = process,
};
