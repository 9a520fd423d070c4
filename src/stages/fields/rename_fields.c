/* RenameFields: move values to other field names. */
#include "millrace/stage.h"
#include "stages/common/mapping.h"

typedef struct {
    mr_str_map mapping;
    bool apply_to_children;
    mr_update_mode update_mode;
} rename_fields;

static const mr_option options[] = {
    {.name = "fieldMapping",
     .type = MR_OPT_STRING_MAP,
     .required = true,
     .non_empty = true,
     .help = "Old names to new names, applied in the order written. The old field always goes.",
     .offset = offsetof(rename_fields, mapping)},
    {.name = "applyToChildren",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Also rename in attached children, at every depth.",
     .offset = offsetof(rename_fields, apply_to_children)},
    MR_UPDATE_MODE_OPTION(offsetof(rename_fields, update_mode)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    const rename_fields *stage = self;
    mr_mapping_check_order(setup, "fieldMapping", stage->mapping, true);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err);

static mr_status process_children(void *self, mr_doc *doc, mr_error *err)
{
    const mr_value *children = mr_doc_children(doc);
    if (!children)
        return MR_OK;
    mr_builder renamed = {mr_doc_arena(doc)};
    for (size_t i = 0; i < mr_value_count(children); i++) {
        mr_doc *child;
        MR_TRY(mr_doc_from_object(renamed.arena, mr_value_at(children, i), &child, err));
        MR_TRY(process(self, child, err));
        mr_builder_add(&renamed, mr_doc_to_object(child));
    }
    mr_doc_set_children(doc, mr_builder_array(&renamed));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const rename_fields *stage = self;
    for (size_t i = 0; i < stage->mapping.count; i++) {
        mr_str from = stage->mapping.keys[i];
        if (mr_doc_has(doc, from))
            MR_TRY(mr_doc_rename(doc, from, stage->mapping.values[i], stage->update_mode, err));
    }
    return stage->apply_to_children ? process_children(self, doc, err) : MR_OK;
}

const mr_stage_def mr_stage_rename_fields = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "RenameFields",
            .summary = "Rename fields, keeping their values and types.",
            .example = "fieldMapping { name: title, mpn: part_number }",
            .options = options,
            .size = sizeof(rename_fields),
            .prepare = prepare,
        },
    .process = process,
};
