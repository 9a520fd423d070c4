/* AddRandomInt: set a field to a random integer. */
#include "stages/random/random.h"

typedef struct {
    mr_str field;
    int64_t start, end;
    mr_random random;
} add_random_int;

static const mr_option options[] = {
    MR_RANDOM_FIELD_OPTION(offsetof(add_random_int, field)),
    {.name = "rangeStart",
     .type = MR_OPT_INT,
     .default_value = "0",
     .help = "The least value.",
     .offset = offsetof(add_random_int, start)},
    {.name = "rangeEnd",
     .type = MR_OPT_INT,
     .default_value = "1000000",
     .help = "Values are below this, unless it equals rangeStart.",
     .offset = offsetof(add_random_int, end)},
    MR_SEED_OPTION(offsetof(add_random_int, random)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    add_random_int *stage = self;
    mr_random_prepare(&stage->random, setup, "integer", stage->field);
    if (stage->start > stage->end)
        mr_setup_error(setup, "rangeStart", "rangeStart must not be above rangeEnd");
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    add_random_int *stage = self;
    mr_random_begin(&stage->random, mr_doc_id(doc));
    int64_t number = mr_random_between(&stage->random, stage->start, stage->end);
    return mr_doc_set(doc, stage->field, mr_value_int(mr_doc_arena(doc), number), err);
}

const mr_stage_def mr_stage_add_random_int = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "AddRandomInt",
            .summary = "Set a field to a random integer.",
            .example = "fieldName: stock, rangeStart: 0, rangeEnd: 500, seed: 1",
            .options = options,
            .size = sizeof(add_random_int),
            .prepare = prepare,
        },
    .process = process,
};
