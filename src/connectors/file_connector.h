/* FileConnector's settings, shared by the thread that lists files and those that read them. */
#ifndef MR_CONNECTORS_FILE_CONNECTOR_H
#define MR_CONNECTORS_FILE_CONNECTOR_H

#include "connectors/file_roots.h"
#include "connectors/mover.h"
#include "millrace/handler.h"
#include "millrace/sync.h"

typedef struct {
    bool get_content;
    bool open_archives;
    bool decompress;
    int64_t max_expansion;
    mr_mover mover;
    const mr_config *csv;
    const mr_config *json;
} mr_file_options;

typedef struct {
    mr_roots roots;
    const mr_config *handlers_block;
    mr_file_options files;
    mr_file_filter filter;
    mr_state state;
    const mr_handlers *handlers;
    mr_str id_prefix;
    mr_limits limits;
} mr_file_connector;

mr_status mr_file_connector_execute(void *self, mr_run *run, mr_publisher *publisher,
                                    mr_error *err);
uint64_t mr_file_connector_measure(const void *self, mr_run *run);

#endif
