/* A plugin from another era. */
#include "millrace/component.h"

static const mr_component stranger = {.abi = {.version = 999}};

const mr_component *const mr_plugin_components[] = {&stranger, NULL};
