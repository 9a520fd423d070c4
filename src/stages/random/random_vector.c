/* RandomVector: write vectors of random floats. */
#include "stages/random/random.h"

typedef struct {
    mr_str_list fields;
    mr_str_list dest;
    int64_t dimensions;
    mr_update_mode update_mode;
    mr_random random;
} random_vector;

static const mr_option options[] = {
    {.name = "fields",
     .type = MR_OPT_STRING_LIST,
     .help = "Fields to write, each with a vector of its own.",
     .offset = offsetof(random_vector, fields)},
    {.name = "dest",
     .type = MR_OPT_STRING_LIST,
     .lenient = true,
     .help = "Another name for fields. If both are given, both are written.",
     .offset = offsetof(random_vector, dest)},
    {.name = "dimensions",
     .type = MR_OPT_INT,
     .required = true,
     .min = "0",
     .max = "1000000",
     .help = "The number of floats in a vector.",
     .offset = offsetof(random_vector, dimensions)},
    MR_UPDATE_MODE_OPTION(offsetof(random_vector, update_mode)),
    MR_SEED_OPTION(offsetof(random_vector, random)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    random_vector *stage = self;
    if (!mr_setup_has(setup, "fields") && !mr_setup_has(setup, "dest")) {
        mr_setup_error(setup, NULL, "missing required key 'fields' (list of strings)");
        return;
    }
    mr_str *names = mr_arena_alloc(mr_setup_arena(setup),
                                   (stage->fields.count + stage->dest.count) * sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < stage->fields.count; i++)
        names[count++] = stage->fields.items[i];
    for (size_t i = 0; i < stage->dest.count; i++) {
        if (!mr_str_list_has(stage->fields, stage->dest.items[i]))
            names[count++] = stage->dest.items[i];
    }
    stage->fields = (mr_str_list){names, count};
    mr_random_prepare(&stage->random, setup, "vector", count ? names[0] : MR_STR(""));
}

static const mr_value *draw_vector(random_vector *stage, mr_arena *arena)
{
    size_t count = (size_t)stage->dimensions;
    float *numbers = mr_arena_alloc(arena, count * sizeof *numbers);
    for (size_t i = 0; i < count; i++) /* A float holds 24 bits exactly. */
        numbers[i] = (float)(int32_t)(mr_random_bits(&stage->random) >> 40) * 0x1p-23F - 1;
    return mr_value_floats(arena, numbers, count);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    random_vector *stage = self;
    mr_random_begin(&stage->random, mr_doc_id(doc));
    for (size_t i = 0; i < stage->fields.count; i++)
        MR_TRY(mr_doc_update(doc, stage->fields.items[i], stage->update_mode,
                             draw_vector(stage, mr_doc_arena(doc)), err));
    return MR_OK;
}

const mr_stage_def mr_stage_random_vector = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "RandomVector",
            .summary = "Write vectors of random 32-bit floats, from -1 to just below 1.",
            .example = "fields: [embedding], dimensions: 384",
            .options = options,
            .size = sizeof(random_vector),
            .prepare = prepare,
        },
    .process = process,
};
