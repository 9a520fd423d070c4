/* SetStaticValues: write the same values to every document. */
#include "millrace/stage.h"

typedef struct {
    const mr_value *values;
    bool skip_document;
    mr_update_mode update_mode;
} set_static_values;

static const mr_option options[] = {
    {.name = "staticValues",
     .type = MR_OPT_MAP,
     .required = true,
     .help = "Field names to values, which keep their types. A list supplies several values.",
     .offset = offsetof(set_static_values, values)},
    {.name = "skipDocument",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Then send the document to the indexer without running the later stages.",
     .offset = offsetof(set_static_values, skip_document)},
    MR_UPDATE_MODE_OPTION(offsetof(set_static_values, update_mode)),
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const set_static_values *stage = self;
    for (size_t i = 0; i < mr_value_member_count(stage->values); i++)
        MR_TRY(mr_doc_update(doc, mr_value_member_name(stage->values, i), stage->update_mode,
                             mr_value_member_at(stage->values, i), err));
    if (stage->skip_document)
        mr_doc_skip(doc);
    return MR_OK;
}

const mr_stage_def mr_stage_set_static_values = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "SetStaticValues",
            .summary = "Set fields to fixed values.",
            .example = "staticValues { catalog: spring, in_stock: true }",
            .options = options,
            .size = sizeof(set_static_values),
        },
    .process = process,
};
