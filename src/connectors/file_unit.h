/* Files as the units of a ledger. */
#ifndef MR_CONNECTORS_FILE_UNIT_H
#define MR_CONNECTORS_FILE_UNIT_H

#include "millrace/store.h"
#include "millrace/sync.h"

/* A zeroed one is ready. */
typedef struct {
    mr_unit unit; /* Its name is absent unless the file is one. */
    mr_buf uri;
    struct timespec changed;
} mr_file_unit;

/* Without a ledger this does nothing. What is not a regular file, or is missing, is no unit. */
void mr_file_unit_describe(mr_file_unit *file, const mr_entry *entry, mr_publisher *publisher);
void mr_file_unit_clear(mr_file_unit *file);

#endif
