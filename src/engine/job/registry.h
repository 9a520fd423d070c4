/* Finding a component by the name that a config gives. */
#ifndef MR_ENGINE_JOB_REGISTRY_H
#define MR_ENGINE_JOB_REGISTRY_H

#include "millrace/run.h"

/* "connector", "file handler", "stage", "indexer", "store" or "codec". */
const char *mr_component_kind_name(mr_component_kind kind);
/* Whether `name` is the component's name, its alias or Lucille's class, in any letter case. */
bool mr_component_answers_to(const mr_component *component, mr_str name);
/* Loads the module of that name if no component has it yet. Fails with MR_ERR_CONFIG. */
mr_status mr_registry_find(mr_registry *registry, mr_component_kind kind, mr_str name,
                           const mr_component **found, mr_error *err);
/* Loads the module for a class, if there is one. */
mr_status mr_registry_load_module(mr_registry *registry, mr_str name, mr_error *err);
/* Loads all the modules on MILLRACE_PATH and beside the program, with a warning for any that cannot
 * be loaded. */
void mr_registry_load_modules(mr_registry *registry);
/* Fails with MR_ERR_CONFIG, and names the successor, for a class of Lucille's that has one. */
mr_status mr_check_not_replaced(mr_str name, mr_error *err);
/* A class name less its package. */
mr_str mr_short_class_name(mr_str name);

#endif
