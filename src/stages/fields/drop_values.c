/* DropValues: remove listed values from fields. */
#include "stages/common/text_set.h"
#include "stages/common/values.h"

typedef struct {
    mr_str_list source;
    mr_str_list values;
    mr_text_set unwanted;
} drop_values;

static const mr_option options[] = {
    {.name = "source",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Fields to change in place.",
     .offset = offsetof(drop_values, source)},
    {.name = "values",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "Texts to remove, matched exactly.",
     .offset = offsetof(drop_values, values)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    drop_values *stage = self;
    stage->unwanted = mr_text_set_new(mr_setup_arena(setup), stage->values.count);
    for (size_t i = 0; i < stage->values.count; i++)
        mr_text_set_add(&stage->unwanted, stage->values.items[i]);
}

static const mr_value *survivors(const drop_values *stage, const mr_value *values, mr_arena *arena)
{
    mr_builder kept = {arena};
    for (size_t i = 0; i < mr_value_count(values); i++) {
        const mr_value *value = mr_scalar_as_string(mr_value_at(values, i), arena);
        if (!mr_value_is_scalar(value) ||
            !mr_text_set_has(&stage->unwanted, mr_value_text(value, arena)))
            mr_builder_add(&kept, value);
    }
    return mr_builder_array(&kept);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const drop_values *stage = self;
    for (size_t i = 0; i < stage->source.count; i++) {
        mr_str name = stage->source.items[i];
        const mr_value *values = mr_doc_get(doc, name);
        if (!values)
            continue;
        values = survivors(stage, values, mr_doc_arena(doc));
        MR_TRY(mr_doc_remove(doc, name, err));
        if (mr_value_count(values) > 0)
            MR_TRY(mr_doc_set(doc, name, values, err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_drop_values = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "DropValues",
            .summary = "Remove listed values from fields. What is left becomes a list of texts; "
                       "with nothing left, the field goes.",
            .example = "source: [colour, size], values: [\"N/A\", unknown]",
            .options = options,
            .size = sizeof(drop_values),
            .prepare = prepare,
        },
    .process = process,
};
