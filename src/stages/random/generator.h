/* Generators: stages that are run on a scratch document, for the value that they write. */
#ifndef MR_STAGES_GENERATOR_H
#define MR_STAGES_GENERATOR_H

#include "millrace/stage.h"

typedef struct {
    mr_str name;
    const mr_stage_def *def;
    void *self;
} mr_generator;

typedef struct {
    mr_generator *items;
    size_t count;
} mr_generators;

/* From `prepare`: one for each member of `blocks`, the value of the option `generators`. */
mr_generators mr_generators_prepare(mr_setup *setup, const mr_value *blocks);
/* Replaces them with one worker's own copies, which need stopping only if this succeeds. */
mr_status mr_generators_start(mr_generators *generators, mr_run *run, size_t worker, mr_error *err);
mr_status mr_generators_stop(mr_generators *generators, mr_error *err);
/* `*value` is NULL if it wrote none. A seeded generator gives the same for the same `draw`. */
mr_status mr_generate(const mr_generator *generator, mr_doc *scratch, uint64_t draw,
                      const mr_value **value, mr_error *err);

#endif
