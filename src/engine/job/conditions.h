/* A stage's `conditions`: which documents it runs on. */
#ifndef MR_ENGINE_JOB_CONDITIONS_H
#define MR_ENGINE_JOB_CONDITIONS_H

#include "millrace/options.h"

typedef struct {
    mr_object_list list;
    int policy;
} mr_conditions;

extern const mr_option mr_condition_options[];

void mr_conditions_prepare(mr_conditions *conditions, mr_setup *setup);
bool mr_conditions_hold(const mr_conditions *conditions, mr_doc *doc);

#endif
