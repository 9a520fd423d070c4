/* The built-in stages. */
#ifndef MR_STAGES_STAGES_H
#define MR_STAGES_STAGES_H

#include "millrace/stage.h"

/* Ends with NULL. */
extern const mr_component *const mr_builtin_stages[];

#endif
