/* DropDocument: keep documents out of the index. */
#include <glib.h>

#include "millrace/stage.h"

typedef struct {
    double probability;
} drop_document;

static const mr_option options[] = {
    {.name = "percentage",
     .type = MR_OPT_NUMBER,
     .default_value = "1.0",
     .min = "0",
     .max = "1",
     .help = "The chance that a document is dropped, as a fraction.",
     .offset = offsetof(drop_document, probability)},
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const drop_document *stage = self;
    if (stage->probability >= 1 || g_random_double() < stage->probability)
        mr_doc_drop(doc);
    return MR_OK;
}

const mr_stage_def mr_stage_drop_document = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "DropDocument",
            .summary =
                "Drop the document, so that it is not indexed. Use conditions to choose which.",
            .example = "conditions: [{ fields: [status], values: [draft] }]",
            .options = options,
            .size = sizeof(drop_document),
        },
    .process = process,
};
