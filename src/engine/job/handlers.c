/* Planning a `fileHandlers` block, and choosing a handler from it. */
#include "engine/job/job.h"
#include "millrace/handler.h"

struct mr_handler {
    const mr_handler_def *def;
    void *self;
    mr_str extension;
    mr_str class_name;
    mr_str id_prefix;
};

struct mr_handlers {
    const mr_registry *registry;
    size_t count;
    mr_handler items[];
};

const mr_option mr_common_handler_options[] = {
    {.name = "class",
     .type = MR_OPT_STRING,
     .help = "The handler, when the block's key is not an extension that chooses one.",
     .offset = offsetof(mr_handler, class_name)},
    {.name = "docIdPrefix",
     .type = MR_OPT_STRING,
     .help = "Text to put before every document id, in place of the connector's.",
     .offset = offsetof(mr_handler, id_prefix)},
    {0},
};

static bool takes_extension(const mr_handler_def *def, mr_str extension)
{
    for (const char *const *known = def->extensions; known && *known; known++) {
        if (mr_str_equal_nocase(extension, mr_str_from(*known)))
            return true;
    }
    return false;
}

static const mr_component *default_for(const mr_registry *registry, mr_str extension)
{
    for (size_t i = 0; i < mr_registry_count(registry); i++) {
        const mr_component *component = mr_registry_at(registry, i);
        if (component->abi.kind == MR_HANDLER &&
            takes_extension((const mr_handler_def *)component, extension))
            return component;
    }
    return NULL;
}

static const mr_component *choose_component(const mr_handlers *handlers, mr_setup *setup,
                                            mr_str extension)
{
    if (mr_config_get(setup->block, "class"))
        return mr_job_find_component(setup, MR_HANDLER, "class");
    const mr_component *component = default_for(handlers->registry, extension);
    if (!component)
        mr_setup_error(setup, NULL,
                       "no handler takes this extension by default; name one with 'class', such as "
                       "CSVFileHandler");
    return component;
}

static void plan_handler(mr_handlers *handlers, mr_setup *owner, mr_str extension,
                         const mr_config *block)
{
    mr_handler *handler = &handlers->items[handlers->count];
    mr_setup_scope scope = *(mr_setup_scope *)owner->engine;
    mr_str label = mr_arena_printf(mr_setup_arena(owner), "%s, handler '%.*s'", owner->label,
                                   MR_STR_ARG(extension));
    mr_setup setup = mr_job_setup(&scope, block, label.ptr);

    const mr_component *component = choose_component(handlers, &setup, extension);
    *handler = (mr_handler){.def = (const mr_handler_def *)component, .extension = extension};
    if (!mr_job_bind_component(&setup, component, (mr_binding){mr_common_handler_options, handler},
                               &handler->self))
        return;
    if (handler->id_prefix.ptr)
        scope.id_prefix = handler->id_prefix;
    mr_job_prepare_component(&setup, component, handler->self);
    mr_setup_fingerprint(owner,
                         (mr_str){(const char *)&setup.fingerprint, sizeof setup.fingerprint});
    handlers->count++;
}

const mr_handlers *mr_setup_handlers(mr_setup *setup, const mr_config *block)
{
    const mr_setup_scope *scope = setup->engine;
    size_t count = mr_config_count(block);
    mr_handlers *handlers =
        mr_arena_zero(mr_setup_arena(setup), sizeof *handlers + count * sizeof(mr_handler));
    handlers->registry = scope->job->registry;
    if (block && mr_config_kind_of(block) != MR_CONFIG_OBJECT) {
        mr_setup_error(
            setup, "fileHandlers",
            "'fileHandlers' must map extensions to handlers, as in fileHandlers { csv {} }");
        return handlers;
    }
    for (size_t i = 0; i < count; i++) {
        if (mr_config_kind_of(mr_config_at(block, i)) != MR_CONFIG_NULL)
            plan_handler(handlers, setup, mr_config_key_at(block, i), mr_config_at(block, i));
    }
    return handlers;
}

const mr_handlers *mr_setup_extra_handler(mr_setup *setup, const mr_handlers *handlers,
                                          mr_str extension, const mr_config *block)
{
    size_t size = sizeof *handlers + handlers->count * sizeof(mr_handler);
    mr_handlers *more = mr_arena_alloc(mr_setup_arena(setup), size + sizeof(mr_handler));
    memcpy(more, handlers, size);
    plan_handler(more, setup, extension, block);
    return more;
}

const mr_handler *mr_handlers_find(const mr_handlers *handlers, mr_str extension)
{
    /* A handler configured under one of its own extensions serves the others too. */
    const mr_handler *sibling = NULL;
    for (size_t i = 0; i < handlers->count; i++) {
        const mr_handler *handler = &handlers->items[i];
        if (mr_str_equal_nocase(handler->extension, extension))
            return handler;
        if (!sibling && takes_extension(handler->def, handler->extension) &&
            takes_extension(handler->def, extension))
            sibling = handler;
    }
    return sibling;
}

bool mr_handlers_could_open(const mr_handlers *handlers, mr_str extension)
{
    return default_for(handlers->registry, extension) != NULL;
}

mr_status mr_handler_read(const mr_handler *handler, mr_input *input, mr_publisher *publisher,
                          mr_error *err)
{
    return handler->def->read(handler->self, input, publisher, err);
}
