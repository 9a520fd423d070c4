/* For stages whose option maps source fields to destination fields. */
#ifndef MR_STAGES_MAPPING_H
#define MR_STAGES_MAPPING_H

#include "millrace/stage.h"

/* Warns when the order of the entries matters: two write one field or, if they read and write the
   `same_document`, one writes what another reads. */
void mr_mapping_check_order(mr_setup *setup, const char *key, mr_str_map mapping,
                            bool same_document);

#endif
