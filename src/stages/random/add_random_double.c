/* AddRandomDouble: set a field to a random real number. */
#include "stages/random/random.h"

typedef struct {
    mr_str field;
    double start, end;
    mr_random random;
} add_random_double;

static const mr_option options[] = {
    MR_RANDOM_FIELD_OPTION(offsetof(add_random_double, field)),
    {.name = "rangeStart",
     .type = MR_OPT_NUMBER,
     .default_value = "0",
     .help = "The least value.",
     .offset = offsetof(add_random_double, start)},
    {.name = "rangeEnd",
     .type = MR_OPT_NUMBER,
     .default_value = "1000000",
     .help = "Values are below this, unless it equals rangeStart.",
     .offset = offsetof(add_random_double, end)},
    MR_SEED_OPTION(offsetof(add_random_double, random)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    add_random_double *stage = self;
    mr_random_prepare(&stage->random, setup, "double", stage->field);
    if (stage->start > stage->end)
        mr_setup_error(setup, "rangeStart", "rangeStart must not be above rangeEnd");
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    add_random_double *stage = self;
    mr_random_begin(&stage->random, mr_doc_id(doc));
    double fraction = mr_random_fraction(&stage->random);
    /* The width of the range could overflow, so it is not used. Rounding can still leave it. */
    double number = stage->start * (1 - fraction) + stage->end * fraction;
    if (number < stage->start || number >= stage->end)
        number = stage->start;
    return mr_doc_set(doc, stage->field, mr_value_double(mr_doc_arena(doc), number), err);
}

const mr_stage_def mr_stage_add_random_double = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "AddRandomDouble",
            .summary = "Set a field to a random real number.",
            .example = "fieldName: price, rangeStart: 0.5, rangeEnd: 100",
            .options = options,
            .size = sizeof(add_random_double),
            .prepare = prepare,
        },
    .process = process,
};
