/* AddRandomBoolean: set a field to true or false at random. */
#include "stages/random/random.h"

typedef struct {
    mr_str field;
    double percent_true;
    mr_random random;
} add_random_boolean;

static const mr_option options[] = {
    MR_RANDOM_FIELD_OPTION(offsetof(add_random_boolean, field)),
    {.name = "percentTrue",
     .type = MR_OPT_NUMBER,
     .default_value = "50",
     .min = "0",
     .max = "100",
     .help = "The chance of true, in percent.",
     .offset = offsetof(add_random_boolean, percent_true)},
    MR_SEED_OPTION(offsetof(add_random_boolean, random)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    add_random_boolean *stage = self;
    mr_random_prepare(&stage->random, setup, "boolean", stage->field);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    add_random_boolean *stage = self;
    mr_random_begin(&stage->random, mr_doc_id(doc));
    bool truth = mr_random_fraction(&stage->random) < stage->percent_true / 100;
    return mr_doc_set(doc, stage->field, mr_value_bool(truth), err);
}

const mr_stage_def mr_stage_add_random_boolean = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "AddRandomBoolean",
            .summary = "Set a field to true or false at random.",
            .example = "fieldName: in_stock, percentTrue: 80",
            .options = options,
            .size = sizeof(add_random_boolean),
            .prepare = prepare,
        },
    .process = process,
};
