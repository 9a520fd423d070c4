/* EmitNestedChildren: turn attached children into documents of their own. */
#include "millrace/stage.h"
#include "stages/common/mapping.h"

typedef struct {
    bool drop_parent;
    mr_str_map fields_to_copy;
    mr_update_mode update_mode;
} emit_nested_children;

static const mr_option options[] = {
    {.name = "dropParent",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Drop the parent, unless it has no children.",
     .offset = offsetof(emit_nested_children, drop_parent)},
    {.name = "fieldsToCopy",
     .type = MR_OPT_STRING_MAP,
     .help = "Fields of the parent, to the fields of each child that receive their values.",
     .offset = offsetof(emit_nested_children, fields_to_copy)},
    MR_UPDATE_MODE_OPTION(offsetof(emit_nested_children, update_mode)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    const emit_nested_children *stage = self;
    mr_mapping_check_order(setup, "fieldsToCopy", stage->fields_to_copy, false);
}

static mr_status emit_child(const emit_nested_children *stage, mr_doc *parent,
                            const mr_value *object, mr_error *err)
{
    mr_doc *child;
    MR_TRY(mr_doc_from_object(mr_emit_arena(parent), object, &child, err));
    for (size_t i = 0; i < stage->fields_to_copy.count; i++) {
        const mr_value *values = mr_doc_get(parent, stage->fields_to_copy.keys[i]);
        if (values)
            MR_TRY(mr_doc_update(child, stage->fields_to_copy.values[i], stage->update_mode, values,
                                 err));
    }
    return mr_emit(parent, child, err);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const emit_nested_children *stage = self;
    const mr_value *children = mr_doc_children(doc);
    if (!children)
        return MR_OK;
    for (size_t i = 0; i < mr_value_count(children); i++)
        MR_TRY(emit_child(stage, doc, mr_value_at(children, i), err));
    mr_doc_set_children(doc, NULL);
    if (stage->drop_parent)
        mr_doc_drop(doc);
    return MR_OK;
}

const mr_stage_def mr_stage_emit_nested_children = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "EmitNestedChildren",
            .summary = "Detach a document's children and emit each as a document of its own.",
            .example = "dropParent: true, fieldsToCopy { id: parent_id, title: title }",
            .options = options,
            .size = sizeof(emit_nested_children),
            .prepare = prepare,
        },
    .process = process,
};
