/* The registry of all built-in components. */
#include <glib.h>

#include "clients/stores/store.h"
#include "connectors/connectors.h"
#include "formats/handlers.h"
#include "indexers/indexers.h"
#include "millrace/run.h"
#include "stages/stages.h"

mr_registry *mr_registry_new_built_in(void)
{
    const mr_component *const *const lists[] = {mr_builtin_connectors, mr_builtin_handlers,
                                                mr_builtin_stages, mr_builtin_indexers,
                                                mr_builtin_stores};
    mr_registry *registry = mr_registry_new();
    mr_error err;
    for (size_t i = 0; i < MR_COUNT(lists); i++) {
        if (mr_registry_add(registry, lists[i], &err) != MR_OK)
            g_error("%s", err.message);
    }
    return registry;
}
