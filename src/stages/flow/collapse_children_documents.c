/* CollapseChildrenDocuments: gather the values of attached children in their parent. */
#include "stages/common/values.h"

typedef struct {
    mr_str_list fields;
    bool drop_children;
} collapse_children_documents;

static const mr_option options[] = {
    {.name = "fieldsToCopy",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help =
         "Fields whose values, child by child, are appended to the parent's field of that name.",
     .offset = offsetof(collapse_children_documents, fields)},
    {.name = "dropChildren",
     .type = MR_OPT_BOOL,
     .required = true,
     .help = "Then remove the children.",
     .offset = offsetof(collapse_children_documents, drop_children)},
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const collapse_children_documents *stage = self;
    const mr_value *children = mr_doc_children(doc);
    for (size_t i = 0; i < mr_value_count(children); i++) {
        for (size_t j = 0; j < stage->fields.count; j++) {
            const mr_value *value =
                mr_value_member(mr_value_at(children, i), stage->fields.items[j]);
            if (value)
                MR_TRY(mr_merge_into_field(doc, stage->fields.items[j], value, err));
        }
    }
    if (children && stage->drop_children)
        mr_doc_set_children(doc, NULL);
    return MR_OK;
}

const mr_stage_def mr_stage_collapse_children_documents = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "CollapseChildrenDocuments",
            .summary = "Gather fields of attached children in their parent, keeping their types.",
            .example = "fieldsToCopy: [colour, size], dropChildren: true",
            .options = options,
            .size = sizeof(collapse_children_documents),
        },
    .process = process,
};
