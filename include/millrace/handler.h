/* Writing and using file handlers, which turn the bytes of one file into documents. */
#ifndef MILLRACE_HANDLER_H
#define MILLRACE_HANDLER_H

#include "millrace/connector.h"
#include "millrace/input.h"

typedef struct {
    mr_component component;
    /* The extensions that choose it when the config names no class. Ends with NULL. */
    const char *const *extensions;
    /* Called from any thread, for several files at once. MR_ERR_DOCUMENT fails the rest of the
       file, and what was published stands. */
    mr_status (*read)(const void *self, mr_input *input, mr_publisher *publisher, mr_error *err);
} mr_handler_def;

#define MR_HANDLER_ABI MR_COMPONENT_ABI(mr_handler_def, MR_HANDLER)

typedef struct mr_handler mr_handler;
typedef struct mr_handlers mr_handlers;

/* From `prepare`: validates and builds a `fileHandlers` block (MR_OPT_CONFIG), which may be NULL.
 */
MR_API const mr_handlers *mr_setup_handlers(mr_setup *setup, const mr_config *block);
/* The same handlers and one more, whose block stands elsewhere in the config. */
MR_API const mr_handlers *mr_setup_extra_handler(mr_setup *setup, const mr_handlers *handlers,
                                                 mr_str extension, const mr_config *block);
/* The handler for an extension, given without its dot and in any letter case; or NULL. */
MR_API const mr_handler *mr_handlers_find(const mr_handlers *handlers, mr_str extension);
/* Whether some handler would take the extension if it were configured. */
MR_API bool mr_handlers_could_open(const mr_handlers *handlers, mr_str extension);
MR_API mr_status mr_handler_read(const mr_handler *handler, mr_input *input,
                                 mr_publisher *publisher, mr_error *err);
/* From a stage's `process`: emits the handler's documents as children of `parent`. A bad record is
   dead-lettered alone; an error for the whole input, or from a later stage, is to be returned. */
MR_API mr_status mr_handler_emit(const mr_handler *handler, mr_input *input, mr_doc *parent,
                                 mr_error *err);

#endif
