/* What applies here of a Tika config file. */
#ifndef MR_STAGES_EXTRACTION_TIKA_CONFIG_H
#define MR_STAGES_EXTRACTION_TIKA_CONFIG_H

#include <glib.h>

#include "millrace/options.h"

/* Adds the types that it excludes, or gives to EmptyParser, as strings in the setup's arena. */
void mr_tika_config_read(mr_setup *setup, const char *key, mr_str location,
                         GPtrArray *ignored_types);

#endif
