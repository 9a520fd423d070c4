/* Listing the files of one root that FileConnector takes. */
#ifndef MR_CONNECTORS_FILE_LISTER_H
#define MR_CONNECTORS_FILE_LISTER_H

#include "connectors/file_connector.h"
#include "connectors/walk.h"

typedef struct {
    const mr_file_connector *connector;
    const mr_root *root;
    const mr_run *run;
    /* MR_ERR_DOCUMENT from this goes to `failed`. Any other error ends the listing. */
    mr_status (*taken)(void *context, const mr_entry *file, mr_error *err);
    /* `err` says why the file or folder cannot be read. */
    mr_status (*failed)(void *context, const mr_entry *entry, mr_error *err);
    void *context;
    int64_t started; /* Set by mr_file_list. */
} mr_file_lister;

mr_status mr_file_list(mr_file_lister *lister, mr_error *err);

#endif
