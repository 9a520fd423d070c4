/* Reading one of FileConnector's files, on whichever thread is to do it. */
#ifndef MR_CONNECTORS_FILE_READER_H
#define MR_CONNECTORS_FILE_READER_H

#include "connectors/file_connector.h"

typedef struct {
    const mr_file_connector *connector;
    const mr_root *root;
    mr_str path; /* Followed by a NUL. */
    bool link;
} mr_found_file;

/* What follows the last dot of the name; empty if it has none. */
mr_str mr_file_extension(mr_str path);
/* Publishes the file's documents. A fault in the file is counted, and is no error. */
mr_status mr_file_read(const mr_found_file *file, mr_publisher *publisher, mr_error *err);
/* Counts the failure that `err` describes. */
mr_status mr_file_fail(mr_str path, mr_publisher *publisher, mr_error *err);

/* A source through which workers read the files of one root. */
mr_source *mr_file_source_open(const mr_file_connector *connector, const mr_root *root,
                               mr_publisher *publisher);
mr_status mr_file_read_on_worker(const mr_found_file *file, mr_source *source,
                                 mr_publisher *publisher, mr_error *err);

#endif
