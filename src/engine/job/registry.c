/* The registry of components. */
#include "engine/job/registry.h"

#include "config/problems.h"
#include "millrace/codec.h"
#include "millrace/handler.h"
#include "millrace/indexer.h"
#include "millrace/stage.h"
#include "millrace/store.h"

typedef union {
    mr_component component;
    mr_connector_def connector;
    mr_handler_def handler;
    mr_stage_def stage;
    mr_indexer_def indexer;
    mr_store_def store;
    mr_codec_def codec;
} definition;

typedef struct {
    definition copy; /* Zero beyond what the plugin's headers knew of. */
    const mr_component *original;
} entry;

struct mr_registry {
    GPtrArray *entries;
};

mr_registry *mr_registry_new(void)
{
    mr_registry *registry = g_new0(mr_registry, 1);
    registry->entries = g_ptr_array_new_with_free_func(g_free);
    return registry;
}

void mr_registry_free(mr_registry *registry)
{
    g_ptr_array_unref(registry->entries);
    g_free(registry);
}

size_t mr_registry_count(const mr_registry *registry)
{
    return registry->entries->len;
}

static const entry *entry_at(const mr_registry *registry, size_t index)
{
    return registry->entries->pdata[index];
}

const mr_component *mr_registry_at(const mr_registry *registry, size_t index)
{
    return &entry_at(registry, index)->copy.component;
}

const char *mr_component_kind_name(mr_component_kind kind)
{
    static const char *const names[] = {
        [MR_CONNECTOR] = "connector", [MR_HANDLER] = "file handler", [MR_STAGE] = "stage",
        [MR_INDEXER] = "indexer",     [MR_STORE] = "store",          [MR_CODEC] = "codec"};
    return names[kind];
}

mr_str mr_short_class_name(mr_str name)
{
    const char *dot = memrchr(name.ptr, '.', name.len);
    return dot ? mr_str_between(dot + 1, name.ptr + name.len) : name;
}

static bool is_named(const mr_component *component, mr_str name)
{
    return mr_str_equal_nocase(name, mr_str_from(component->name)) ||
           (component->alias && mr_str_equal_nocase(name, mr_str_from(component->alias)));
}

bool mr_component_answers_to(const mr_component *component, mr_str name)
{
    /* A class in another package is somebody's own, whatever it is called. */
    return is_named(component, name) || (mr_str_starts_with(name, MR_STR("com.kmwllc.lucille.")) &&
                                         is_named(component, mr_short_class_name(name)));
}

static const entry *look_up(const mr_registry *registry, mr_component_kind kind, mr_str name)
{
    for (size_t i = 0; i < mr_registry_count(registry); i++) {
        const mr_component *component = mr_registry_at(registry, i);
        if (component->abi.kind == kind && mr_component_answers_to(component, name))
            return entry_at(registry, i);
    }
    return NULL;
}

static bool is_complete(const definition *def)
{
    switch (def->component.abi.kind) {
    case MR_CONNECTOR:
        return def->connector.execute;
    case MR_HANDLER:
        return def->handler.read;
    case MR_STAGE:
        return def->stage.process || def->stage.submit;
    case MR_INDEXER:
        return def->indexer.encode && def->indexer.send;
    case MR_STORE:
        return def->store.schemes && def->store.block && def->store.list && def->store.examine &&
               def->store.fetch;
    case MR_CODEC:
        return def->codec.decode || def->codec.encode;
    }
    return false;
}

static mr_status add_one(mr_registry *registry, const mr_component *component, mr_error *err)
{
    if (component->abi.version != MR_ABI_VERSION)
        return mr_fail(
            err, MR_ERR_CONFIG,
            "it was built for ABI version %u, and this millrace has version %d; rebuild it",
            component->abi.version, MR_ABI_VERSION);
    if (component->abi.definition_size > sizeof(definition))
        return mr_fail(err, MR_ERR_CONFIG, "it was built for a newer millrace than " MR_VERSION);
    entry added = {.original = component};
    memcpy(&added.copy, component, component->abi.definition_size);
    if (!added.copy.component.name || !is_complete(&added.copy))
        return mr_fail(err, MR_ERR_CONFIG, "a component lacks its name or a required function");

    const entry *holder = look_up(registry, component->abi.kind, mr_str_from(component->name));
    if (!holder)
        g_ptr_array_add(registry->entries, g_memdup2(&added, sizeof added));
    else if (holder->original != component)
        return mr_fail(err, MR_ERR_CONFIG, "there is already a %s named '%s'",
                       mr_component_kind_name(component->abi.kind), component->name);
    return MR_OK;
}

mr_status mr_registry_add(mr_registry *registry, const mr_component *const *components,
                          mr_error *err)
{
    for (; *components; components++)
        MR_TRY(add_one(registry, *components, err));
    return MR_OK;
}

static mr_status unknown(const mr_registry *registry, mr_component_kind kind, mr_str name,
                         mr_error *err)
{
    MR_TRY(mr_check_not_replaced(name, err));
    mr_suggestion suggestion = {mr_short_class_name(name)};
    for (size_t i = 0; i < mr_registry_count(registry); i++) {
        if (mr_registry_at(registry, i)->abi.kind == kind)
            mr_suggestion_offer(&suggestion, mr_registry_at(registry, i)->name);
    }
    const char *what = mr_component_kind_name(kind);
    if (suggestion.best)
        return mr_fail(err, MR_ERR_CONFIG, "unknown %s '%.*s'; did you mean '%s'?", what,
                       MR_STR_ARG(name), suggestion.best);
    return mr_fail(err, MR_ERR_CONFIG,
                   "unknown %s '%.*s'; 'millrace list' shows those in this build", what,
                   MR_STR_ARG(name));
}

mr_status mr_registry_find(mr_registry *registry, mr_component_kind kind, mr_str name,
                           const mr_component **found, mr_error *err)
{
    if (!look_up(registry, kind, name))
        MR_TRY(mr_registry_load_module(registry, name, err));
    /* The name may be a module's in another letter case, or misspelt. */
    if (!look_up(registry, kind, name))
        mr_registry_load_modules(registry);
    const entry *match = look_up(registry, kind, name);
    if (!match)
        return unknown(registry, kind, name, err);
    *found = &match->copy.component;
    return MR_OK;
}
