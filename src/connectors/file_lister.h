/* Listing the files of one root that FileConnector takes. */
#ifndef MR_CONNECTORS_FILE_LISTER_H
#define MR_CONNECTORS_FILE_LISTER_H

#include "connectors/file_connector.h"

typedef struct {
    const mr_file_connector *connector;
    const mr_root *root;
    mr_run *run;
    /* MR_ERR_DOCUMENT from this goes to `failed`. Any other error ends the listing. The file is not
       opened yet, and mr_store_describe gives its version. */
    mr_status (*taken)(void *context, mr_entry *file, mr_error *err);
    /* `err` says why the file or folder cannot be read. */
    mr_status (*failed)(void *context, const mr_entry *entry, mr_error *err);
    void *context;
    /* Optional. A filter has left the file out. */
    void (*omitted)(void *context, const mr_entry *file, bool is_too_old);
} mr_file_lister;

/* An object store that gives no listing at all fails the connector, as a missing folder does. */
mr_status mr_file_list(const mr_file_lister *lister, mr_error *err);

#endif
