/* The file handlers that are built in. */
#ifndef MR_FORMATS_HANDLERS_H
#define MR_FORMATS_HANDLERS_H

#include "millrace/component.h"

/* Ends with NULL. */
extern const mr_component *const mr_builtin_handlers[];

#endif
