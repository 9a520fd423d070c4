/* What the connectors that give named files to one handler have in common. */
#ifndef MR_CONNECTORS_SINGLE_FILE_H
#define MR_CONNECTORS_SINGLE_FILE_H

#include "connectors/mover.h"
#include "millrace/handler.h"

typedef struct {
    mr_str location; /* As written, which is how documents and messages name the file. */
    mr_store_path path;
} mr_single_file;

/* Finds the path of `location`, and declares that the run reads it. */
void mr_single_file_prepare(mr_single_file *file, mr_setup *setup, const char *key);
/* The file's share of a connector's `measure`. */
uint64_t mr_single_file_measure(const mr_single_file *file);
/* Has a handler, of which `handler` is the prepared `self`, read the file. A file that cannot be
   opened fails the connector; a fault in it is a counted failure. `mover` may be NULL. */
mr_status mr_single_file_read(const mr_single_file *file, const mr_handler_def *definition,
                              const void *handler, mr_mover *mover, mr_publisher *publisher,
                              mr_error *err);

#endif
