/* CreateChildrenStage: emit empty children, for trying out pipelines. */
#include "millrace/stage.h"
#include "millrace/text.h"

typedef struct {
    int64_t count;
    bool drop_parent;
    int64_t drop_child;
    int64_t fail_after;
} create_children;

static const mr_option options[] = {
    {.name = "numChildren",
     .type = MR_OPT_INT,
     .default_value = "3",
     .help = "Children to emit for each document.",
     .offset = offsetof(create_children, count)},
    {.name = "dropParent",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Drop the document itself.",
     .offset = offsetof(create_children, drop_parent)},
    {.name = "dropChild",
     .type = MR_OPT_INT,
     .help = "Drop the child with this number, counting from 1.",
     .offset = offsetof(create_children, drop_child)},
    {.name = "failAfter",
     .type = MR_OPT_INT,
     .help = "Fail the document instead of emitting more children than this.",
     .offset = offsetof(create_children, fail_after)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    create_children *stage = self;
    if (!mr_setup_has(setup, "failAfter"))
        stage->fail_after = INT64_MAX;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const create_children *stage = self;
    if (stage->drop_parent)
        mr_doc_drop(doc);
    mr_str prefix = mr_arena_concat(mr_doc_arena(doc), mr_doc_id(doc), MR_STR("_child"));
    for (int64_t made = 0; made < stage->count; made++) {
        if (made >= stage->fail_after)
            return mr_fail(err, MR_ERR_DOCUMENT, "failAfter allows only %lld children",
                           (long long)made);
        char digits[MR_FORMAT_MAX];
        mr_str number = {digits, mr_format_int(digits, made + 1)};
        mr_arena *arena = mr_emit_arena(doc);
        mr_doc *child = mr_doc_new(arena, mr_arena_concat(arena, prefix, number));
        if (made + 1 == stage->drop_child)
            mr_doc_drop(child);
        MR_TRY(mr_emit(doc, child, err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_create_children = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "CreateChildrenStage",
            .summary = "Emit empty documents <id>_child1, <id>_child2 and so on, for testing.",
            .example = "numChildren: 5, dropParent: true",
            .options = options,
            .size = sizeof(create_children),
            .prepare = prepare,
        },
    .process = process,
};
