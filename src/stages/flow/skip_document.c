/* SkipDocument: send documents straight to the indexer. */
#include "millrace/stage.h"

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    mr_doc_skip(doc);
    return MR_OK;
}

const mr_stage_def mr_stage_skip_document = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "SkipDocument",
            .summary = "Index the document without running the later stages. Use conditions to "
                       "choose which.",
            .example = "conditions: [{ fields: [is_deleted], values: [true] }]",
        },
    .process = process,
};
