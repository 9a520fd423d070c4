/* Reading one of FileConnector's files, on whichever thread is to do it. */
#ifndef MR_CONNECTORS_FILE_READER_H
#define MR_CONNECTORS_FILE_READER_H

#include "connectors/file_connector.h"

typedef struct {
    const mr_file_connector *connector;
    const mr_root *root;
    mr_entry entry;
    mr_stream content; /* Of a download. Without it, the reader opens the file. */
} mr_found_file;

/* What a file's name and the connector's options say is to be done with it. */
typedef struct {
    bool is_compressed;
    bool is_archive;           /* Once it is decompressed. */
    const mr_handler *handler; /* Likewise. */
    mr_str inner_name;         /* The last segment, less a suffix of compression. */
    bool is_short_for_tar;     /* As `.tgz` is. */
} mr_file_plan;

mr_file_plan mr_file_plan_for(const mr_file_connector *connector, mr_str name);
/* Whether it becomes documents by what it holds, rather than one document. */
bool mr_file_plan_opens(const mr_file_plan *plan);
/* The setting that would have a file of this extension unpacked, or NULL. */
const char *mr_file_unpacking_setting(mr_str extension);
/* What follows the last dot of the name; empty if it has none. */
mr_str mr_file_extension(mr_str path);

/* Publishes the file's documents. A fault in the file is counted, and is no error. */
mr_status mr_file_read(const mr_found_file *file, mr_publisher *publisher, mr_error *err);
/* Counts the failure that `err` describes. */
mr_status mr_file_fail(const mr_store_path *path, mr_publisher *publisher, mr_error *err);

/* A source through which workers read the files of one root. */
mr_source *mr_file_source_open(const mr_file_connector *connector, const mr_root *root,
                               mr_publisher *publisher);
/* Any `content` is read here, and travels with the record. */
mr_status mr_file_read_on_worker(const mr_found_file *file, mr_source *source,
                                 mr_publisher *publisher, mr_error *err);

#endif
