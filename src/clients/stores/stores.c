/* The object stores that are built in. */
#include "clients/stores/store.h"

const mr_component *const mr_builtin_stores[] = {
    NULL,
};
