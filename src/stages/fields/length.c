/* Length: count the values of fields. */
#include "stages/common/mapping.h"

typedef struct {
    mr_str_map mapping;
} length;

static const mr_option options[] = {
    {.name = "fieldMapping",
     .type = MR_OPT_STRING_MAP,
     .required = true,
     .help = "Each field to count, to the field that gets the number.",
     .offset = offsetof(length, mapping)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    const length *stage = self;
    mr_mapping_check_order(setup, "fieldMapping", stage->mapping, true);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const length *stage = self;
    for (size_t i = 0; i < stage->mapping.count; i++) {
        size_t count = mr_value_count(mr_doc_get(doc, stage->mapping.keys[i]));
        MR_TRY(mr_doc_set(doc, stage->mapping.values[i],
                          mr_value_int(mr_doc_arena(doc), (int64_t)count), err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_length = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "Length",
            .summary = "Count the values (not the characters) of fields. A missing field has 0.",
            .example = "fieldMapping { authors: author_count }",
            .options = options,
            .size = sizeof(length),
            .prepare = prepare,
        },
    .process = process,
};
