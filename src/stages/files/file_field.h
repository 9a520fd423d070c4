/* For stages that open the file whose location a document holds. */
#ifndef MR_STAGES_FILE_FIELD_H
#define MR_STAGES_FILE_FIELD_H

#include "millrace/stage.h"
#include "millrace/store.h"

/* The `filePathField` and `fileContentField` options. */
typedef struct {
    mr_str path_field;
    mr_str content_field;
    const mr_stores *stores; /* Set by `prepare`. */
    mr_cancel *cancel;       /* Set by `start`. */
} mr_file_fields;

extern const mr_option mr_file_field_options[];

/* `origin->name` is the location. Only a regular file is opened, since another may never end. */
mr_status mr_file_fields_open(const mr_file_fields *fields, const mr_origin *origin,
                              mr_arena *arena, mr_input **input, uint64_t *size, mr_error *err);
/* The document's location, followed by a NUL; NULL if it has none. */
mr_status mr_file_fields_location(const mr_file_fields *fields, mr_doc *doc, const char **location,
                                  mr_error *err);

#endif
