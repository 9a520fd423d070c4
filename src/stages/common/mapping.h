/* For stages whose option maps source fields to destination fields. */
#ifndef MR_STAGES_MAPPING_H
#define MR_STAGES_MAPPING_H

#include "millrace/stage.h"

/* Warns when the order of the entries matters: two write one field or, if they read and write the
   `same_document`, one writes what another reads. */
void mr_mapping_check_order(mr_setup *setup, const char *key, mr_str_map mapping,
                            bool same_document);
/* The field name that `fieldMapping` gives for `source`. Reports an error, and is absent, if
   `target` is not a string. */
mr_str mr_mapping_target(mr_setup *setup, mr_str source, const mr_value *target);

#endif
