/* Preparing, starting and running generators. */
#include "stages/random/generator.h"

#include <glib.h>
#include <stdlib.h>

#include "millrace/text.h"

#define OUTPUT_FIELD MR_STR("generated")

/* Returns false if the stage has no `fieldName` to point at the output field. */
static bool redirect_output(const mr_generator *generator)
{
    const mr_option *option = generator->def->component.options;
    for (; option && option->type; option++) {
        if ((option->type == MR_OPT_FIELD || option->type == MR_OPT_STRING) &&
            strcmp(option->name, "fieldName") == 0) {
            *(mr_str *)((char *)generator->self + option->offset) = OUTPUT_FIELD;
            return true;
        }
    }
    return false;
}

mr_generators mr_generators_prepare(mr_setup *setup, const mr_value *blocks)
{
    mr_arena *arena = mr_setup_arena(setup);
    size_t count = mr_value_member_count(blocks);
    mr_generator *items = mr_arena_zero(arena, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        mr_generator *generator = &items[i];
        generator->name = mr_value_member_name(blocks, i);
        const char *key = mr_arena_concat(arena, MR_STR("generators."), generator->name).ptr;
        generator->def = mr_setup_stage(setup, key, &generator->self);
        if (generator->def && !(generator->def->process && redirect_output(generator)))
            mr_setup_error(setup, key,
                           "%s cannot be a generator; use a stage that writes to a fieldName, such "
                           "as AddRandomInt",
                           generator->def->component.name);
    }
    return (mr_generators){items, count};
}

static mr_status blame(const mr_generator *generator, mr_error *err)
{
    return mr_error_prefix(err, "generator '%.*s'", MR_STR_ARG(generator->name));
}

mr_status mr_generators_start(mr_generators *generators, mr_run *run, size_t worker, mr_error *err)
{
    mr_generators prepared = *generators;
    *generators = (mr_generators){g_new(mr_generator, prepared.count)};
    for (size_t i = 0; i < prepared.count; i++) {
        mr_generator own = prepared.items[i];
        size_t size = own.def->component.size;
        own.self = memcpy(mr_alloc_apart(size), own.self, size);
        if (own.def->start && own.def->start(own.self, run, worker, err) != MR_OK) {
            free(own.self);
            mr_generators_stop(generators, &(mr_error){0});
            return blame(&own, err);
        }
        generators->items[generators->count++] = own;
    }
    return MR_OK;
}

mr_status mr_generators_stop(mr_generators *generators, mr_error *err)
{
    mr_status status = MR_OK;
    for (size_t i = 0; i < generators->count; i++) {
        const mr_generator *generator = &generators->items[i];
        if (generator->def->stop && generator->def->stop(generator->self, err) != MR_OK)
            status = blame(generator, err);
        free(generator->self);
    }
    g_free(generators->items);
    return status;
}

mr_status mr_generate(const mr_generator *generator, mr_doc *scratch, uint64_t draw,
                      const mr_value **value, mr_error *err)
{
    char *id = mr_arena_alloc(mr_doc_arena(scratch), MR_FORMAT_MAX);
    mr_doc_set_id(scratch, (mr_str){id, mr_format_int(id, (int64_t)draw)});
    if (generator->def->process(generator->self, scratch, err) != MR_OK)
        return blame(generator, err);
    *value = mr_doc_get(scratch, OUTPUT_FIELD);
    return mr_doc_remove(scratch, OUTPUT_FIELD, err);
}
