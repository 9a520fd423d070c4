/* JSONPath in Jayway's dialect. */
#ifndef MR_FORMATS_JSONPATH_H
#define MR_FORMATS_JSONPATH_H

#include "millrace/options.h"

typedef struct mr_jsonpath mr_jsonpath;

/* The path lasts as long as the job, and threads may share it. Fails with MR_ERR_CONFIG. */
mr_status mr_jsonpath_compile(mr_setup *setup, const char *text, const mr_jsonpath **path,
                              mr_error *err);
/*
 * A path that can match several values gives an array. Any other gives its value, or NULL.
 * `root_size`, the length of the JSON text, bounds the work: past that the document fails.
 */
mr_status mr_jsonpath_read(const mr_jsonpath *path, const mr_value *root, size_t root_size,
                           mr_arena *arena, const mr_value **result, mr_error *err);

#endif
