/* AddRandomNestedField: build a list of objects from fields and generators. */
#include "millrace/text.h"
#include "stages/random/generator.h"
#include "stages/random/random.h"

typedef struct {
    const mr_path *path;
    mr_str source;
    size_t generator; /* Its index; the number of generators if none has that name. */
} entry;

typedef struct {
    mr_str field;
    mr_str_map given_entries;
    int64_t num_objects;
    mr_random_count objects;
    const mr_value *generator_blocks;
    mr_random random;
    entry *entries;
    mr_generators generators;
} add_random_nested_field;

static const mr_option options[] = {
    {.name = "targetField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field that gets the list. Objects that it already holds are added to.",
     .offset = offsetof(add_random_nested_field, field)},
    {.name = "entries",
     .type = MR_OPT_STRING_MAP,
     .required = true,
     .non_empty = true,
     .help = "Each path within an object, such as \"a.b\" or \"a.0\", to the field that gives its "
             "value or, if the document has no such field, the generator.",
     .offset = offsetof(add_random_nested_field, given_entries)},
    {.name = "numObjects",
     .type = MR_OPT_INT,
     .min = "1",
     .max = "1000000",
     .help = "The number of objects; by default one.",
     .offset = offsetof(add_random_nested_field, num_objects)},
    {.name = "minNumObjects",
     .type = MR_OPT_INT,
     .min = "1",
     .max = "1000000",
     .help = "In place of numObjects, the fewest objects.",
     .offset = offsetof(add_random_nested_field, objects.min)},
    {.name = "maxNumObjects",
     .type = MR_OPT_INT,
     .min = "1",
     .max = "1000000",
     .help = "With minNumObjects, the most objects.",
     .offset = offsetof(add_random_nested_field, objects.max)},
    {.name = "generators",
     .type = MR_OPT_MAP,
     .help = "Names to blocks of stages that write to a fieldName, such as AddRandomInt. Each use "
             "gives a fresh value. One without a seed follows this stage's.",
     .offset = offsetof(add_random_nested_field, generator_blocks)},
    MR_SEED_OPTION(offsetof(add_random_nested_field, random)),
    {0},
};

static void prepare_entries(add_random_nested_field *stage, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    stage->entries = mr_arena_zero(arena, stage->given_entries.count * sizeof(entry));
    for (size_t i = 0; i < stage->given_entries.count; i++) {
        entry *next = &stage->entries[i];
        mr_error err;
        if (mr_path_parse_dotted(arena, mr_text_trim(stage->given_entries.keys[i]), &next->path,
                                 &err) != MR_OK)
            mr_setup_error(setup, "entries", "%s", err.message);
        next->source = mr_text_trim(stage->given_entries.values[i]);
        while (next->generator < stage->generators.count &&
               !mr_str_equal(stage->generators.items[next->generator].name, next->source))
            next->generator++;
    }
}

static void prepare(void *self, mr_setup *setup)
{
    add_random_nested_field *stage = self;
    mr_random_prepare(&stage->random, setup, "nested", stage->field);
    if (mr_field_is_reserved(stage->field))
        mr_setup_error(setup, "targetField", "field '%s' is reserved", stage->field.ptr);
    if (stage->num_objects && (stage->objects.min || stage->objects.max))
        mr_setup_error(setup, "numObjects",
                       "give numObjects, or minNumObjects and maxNumObjects, but not both");
    mr_random_count_check(&stage->objects, setup, "minNumObjects", "maxNumObjects",
                          stage->num_objects ? stage->num_objects : 1);
    mr_random_lend_seed(&stage->random, setup);
    stage->generators = mr_generators_prepare(setup, stage->generator_blocks);
    mr_random_lend_seed(NULL, setup);
    prepare_entries(stage, setup);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    add_random_nested_field *stage = self;
    return mr_generators_start(&stage->generators, run, worker, err);
}

static mr_status stop(void *self, mr_error *err)
{
    add_random_nested_field *stage = self;
    return mr_generators_stop(&stage->generators, err);
}

/* The work on one document. */
typedef struct {
    const add_random_nested_field *stage;
    mr_doc *doc;
    mr_doc *scratch;
    uint64_t draw;
    bool has_warned;
} filler;

/* `*value` is NULL when there is nothing to write. */
static mr_status find_value(filler *work, const entry *current, const mr_value **value,
                            mr_error *err)
{
    const mr_generators *generators = &work->stage->generators;
    *value = mr_doc_get(work->doc, current->source);
    if (!*value && current->generator == generators->count)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "there is neither a field nor a generator named '%.*s'",
                       MR_STR_ARG(current->source));
    if (!*value)
        MR_TRY(mr_generate(&generators->items[current->generator], work->scratch, work->draw++,
                           value, err));
    if (*value && mr_value_kind(*value) != MR_NULL)
        return MR_OK;
    if (!work->has_warned)
        mr_log(MR_LOG_WARN, "AddRandomNestedField", "'%.*s' is null, so it is left out.",
               MR_STR_ARG(current->source));
    work->has_warned = true;
    *value = NULL;
    return MR_OK;
}

/* `*object` may start as NULL, and stays as it is if every entry is null. */
static mr_status fill_object(filler *work, const mr_value **object, mr_error *err)
{
    for (size_t i = 0; i < work->stage->given_entries.count; i++) {
        const entry *current = &work->stage->entries[i];
        const mr_value *value;
        MR_TRY(find_value(work, current, &value, err));
        if (value)
            MR_TRY(mr_value_set_path(mr_doc_arena(work->doc), object, current->path, value, err));
    }
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    add_random_nested_field *stage = self;
    const mr_value *old = mr_doc_get(doc, stage->field);
    const mr_value *list = old && mr_value_kind(old) == MR_ARRAY ? old : NULL;
    mr_str id = mr_doc_id(doc);
    mr_random_begin(&stage->random, id);
    size_t count = mr_random_count_draw(&stage->random, stage->objects);

    mr_builder objects = {mr_doc_arena(doc)};
    filler work = {stage, doc, mr_doc_new(objects.arena, id), mr_random_hash(&stage->random, id)};
    for (size_t i = 0; i < count || i < mr_value_count(list); i++) {
        const mr_value *object = mr_value_at(list, i);
        if (i < count && fill_object(&work, &object, err) != MR_OK)
            return mr_error_prefix(err, "%s[%zu]", stage->field.ptr, i);
        if (object)
            mr_builder_add(&objects, object);
    }
    if (old == list)
        return mr_doc_set(doc, stage->field, mr_builder_array(&objects), err);
    if (objects.count == 0)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "field '%s' is %s, not a list", stage->field.ptr,
                   mr_value_type_name(old));
}

const mr_stage_def mr_stage_add_random_nested_field = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "AddRandomNestedField",
            .summary =
                "Build a list of objects from the document's fields and from random generators.",
            .example = "targetField: reviews, entries { \"author.name\": user, stars: rating }, "
                       "minNumObjects: 1, maxNumObjects: 3, generators.rating { class: "
                       "AddRandomInt, rangeStart: 1, rangeEnd: 6 }",
            .options = options,
            .size = sizeof(add_random_nested_field),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
