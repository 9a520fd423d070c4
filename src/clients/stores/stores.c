/* The object stores that are built in. */
#include "clients/stores/service.h"
#include "clients/stores/store.h"

const mr_component *const mr_builtin_stores[] = {
    &mr_store_azure.component,
    &mr_store_google.component,
    &mr_store_s3.component,
    NULL,
};
