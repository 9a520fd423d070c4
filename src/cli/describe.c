/* `list` and `describe`: the option tables as text, or as the Markdown of the reference page. */
#include "cli/cli.h"
#include "clients/stores/store.h"
#include "engine/job/job.h"

enum {
    TEXT_WIDTH = 96,
    HELP_INDENT = 6,
};

typedef struct {
    mr_buf out;
    mr_arena *arena;
    bool is_markdown;
} page;

static const struct {
    const char *title;
    const char *common_title;
    const mr_option *common_options;
} kinds[] = {
    [MR_CONNECTOR] = {"Connectors", "Keys of every connector", mr_common_connector_options},
    [MR_HANDLER] = {"File handlers", "Keys of every file handler", mr_common_handler_options},
    [MR_STAGE] = {"Stages", "Keys of every stage", mr_common_stage_options},
    [MR_INDEXER] = {"Indexers", "The indexer block", mr_common_indexer_options},
    [MR_STORE] = {"Stores", "Keys of every store", mr_common_store_options},
};

static int compare_names(const void *a, const void *b)
{
    return g_ascii_strcasecmp((*(const mr_component *const *)a)->name,
                              (*(const mr_component *const *)b)->name);
}

static GPtrArray *components_of(const mr_registry *registry, size_t kind)
{
    GPtrArray *components = g_ptr_array_new();
    for (size_t i = 0; i < mr_registry_count(registry); i++) {
        if (mr_registry_at(registry, i)->abi.kind == kind)
            g_ptr_array_add(components, (void *)mr_registry_at(registry, i));
    }
    g_ptr_array_sort(components, compare_names);
    return components;
}

int mr_command_list(const mr_invocation *invocation)
{
    mr_buf out = {0};
    mr_registry_load_modules(invocation->registry);
    for (size_t kind = 0; kind < MR_COUNT(kinds); kind++) {
        g_autoptr(GPtrArray) components = components_of(invocation->registry, kind);
        mr_buf_printf(&out, "%s%s\n", kind ? "\n" : "", kinds[kind].title);
        for (guint i = 0; i < components->len; i++) {
            const mr_component *component = components->pdata[i];
            mr_buf_printf(&out, "  %-22s %s\n", component->name,
                          component->summary ? component->summary : "");
        }
    }
    mr_print(&out);
    return MR_EXIT_OK;
}

static void write_wrapped(mr_buf *out, const char *text)
{
    mr_buf_printf(out, "\n%*s", HELP_INDENT, "");
    mr_write_wrapped(out, text, HELP_INDENT, TEXT_WIDTH);
}

static const char *type_and_range(const page *p, const mr_option *option)
{
    const char *type = mr_option_type_name(option, p->arena);
    if (option->min && option->max)
        return mr_arena_printf(p->arena, "%s, %s to %s", type, option->min, option->max).ptr;
    if (option->min || option->max)
        return mr_arena_printf(p->arena, "%s, at %s %s", type, option->min ? "least" : "most",
                               option->min ? option->min : option->max)
            .ptr;
    return type;
}

static void write_option(page *p, const char *key, const mr_option *option)
{
    const char *help = option->help ? option->help : "";
    const char *fallback = option->required ? "required" : "";
    if (option->default_value)
        fallback =
            mr_arena_printf(p->arena, p->is_markdown ? "`%s`" : "default %s", option->default_value)
                .ptr;
    if (p->is_markdown) {
        g_autoptr(GString) cell = g_string_new(help);
        g_string_replace(cell, "|", "\\|", 0);
        g_string_replace(cell, "<", "&lt;", 0);
        mr_buf_printf(&p->out, "| `%s` | %s | %s | %s |\n", key, type_and_range(p, option),
                      fallback, cell->str);
    } else {
        mr_buf_printf(&p->out, "  %s (%s%s%s)", key, type_and_range(p, option),
                      *fallback ? "; " : "", fallback);
        write_wrapped(&p->out, help);
    }
}

static void write_rows(page *p, const char *prefix, const mr_option *options)
{
    for (const mr_option *option = options; option->type; option++) {
        if (option->type == MR_OPT_GROUP) {
            write_rows(p, prefix, option->options);
            continue;
        }
        const char *key = mr_arena_printf(p->arena, "%s%s", prefix, option->name).ptr;
        if (option->type != MR_OPT_OBJECT)
            write_option(p, key, option);
        if (option->options)
            write_rows(
                p,
                mr_arena_printf(p->arena, "%s%s.", key, option->type == MR_OPT_OBJECT ? "" : "[]")
                    .ptr,
                option->options);
    }
}

static void write_options(page *p, const mr_option *options)
{
    if (!options || !options->type)
        return;
    if (p->is_markdown)
        mr_buf_append(&p->out, MR_STR("| Key | Type | Default | Meaning |\n|---|---|---|---|\n"));
    write_rows(p, "", options);
    mr_buf_put(&p->out, '\n');
}

static void write_heading(page *p, const char *marks, const char *title)
{
    mr_buf_printf(&p->out, "%s%s\n\n", p->is_markdown ? marks : "", title);
}

static const char *example_of(const page *p, const mr_component *component)
{
    const char *keys = component->example ? component->example : "";
    if (component->abi.kind == MR_STORE)
        return mr_arena_printf(p->arena, "%s { %s }", ((const mr_store_def *)component)->block,
                               keys)
            .ptr;
    const char *block =
        component->abi.kind == MR_INDEXER ? ((const mr_indexer_def *)component)->block : NULL;
    if (component->abi.kind != MR_INDEXER)
        return mr_arena_printf(p->arena, "{ class: %s%s%s }", component->name, *keys ? ", " : "",
                               keys)
            .ptr;
    if (!block)
        return mr_arena_printf(p->arena, "indexer.type: %s", component->name).ptr;
    return mr_arena_printf(p->arena, "indexer.type: %s, %s { %s }", component->name, block, keys)
        .ptr;
}

static void write_component(page *p, const mr_component *component)
{
    const char *kind = mr_component_kind_name(component->abi.kind);
    write_heading(p, "### ",
                  p->is_markdown ? component->name
                                 : mr_arena_printf(p->arena, "%s (%s)", component->name, kind).ptr);
    if (component->summary)
        mr_buf_printf(&p->out, "%s\n\n", component->summary);
    mr_buf_printf(&p->out, p->is_markdown ? "```hocon\n%s\n```\n\n" : "  %s\n\n",
                  example_of(p, component));
    write_options(p, component->options);
}

static void write_engine_keys(page *p)
{
    write_heading(p, "## ", "Top-level keys");
    write_options(p, mr_top_level_options);
    write_heading(p, "## ", "Keys of a pipeline");
    write_options(p, mr_pipeline_options);
    for (size_t kind = 0; kind < MR_COUNT(kinds); kind++) {
        write_heading(p, "## ", kinds[kind].common_title);
        write_options(p, kinds[kind].common_options);
    }
}

static void write_everything(page *p, mr_registry *registry)
{
    mr_registry_load_modules(registry);
    if (p->is_markdown)
        mr_buf_append(&p->out, MR_STR("# Reference\n\nWritten by `make docs` from the option "
                                      "tables, as `millrace describe` shows them.\n\n"));
    write_engine_keys(p);
    for (size_t kind = 0; kind < MR_COUNT(kinds); kind++) {
        g_autoptr(GPtrArray) components = components_of(registry, kind);
        write_heading(p, "## ", kinds[kind].title);
        for (guint i = 0; i < components->len; i++)
            write_component(p, components->pdata[i]);
    }
}

static int write_named(page *p, mr_registry *registry, mr_str name)
{
    mr_registry_load_modules(registry);
    mr_suggestion suggestion = {mr_short_class_name(name)};
    for (size_t i = 0; i < mr_registry_count(registry); i++) {
        const mr_component *component = mr_registry_at(registry, i);
        if (mr_component_answers_to(component, name))
            write_component(p, component);
        mr_suggestion_offer(&suggestion, component->name);
    }
    if (p->out.len)
        return MR_EXIT_OK;
    return mr_complain(MR_EXIT_USAGE, "there is no component '%s'%s", name.ptr,
                       mr_suggestion_text(&suggestion, p->arena));
}

int mr_command_describe(const mr_invocation *invocation)
{
    page p = {.arena = mr_arena_new(), .is_markdown = invocation->markdown};
    const char *name = invocation->operands->len ? invocation->operands->pdata[0] : NULL;
    int status = MR_EXIT_OK;
    if (!name)
        write_everything(&p, invocation->registry);
    else if (g_str_equal(name, "config"))
        write_engine_keys(&p);
    else
        status = write_named(&p, invocation->registry, mr_str_from(name));
    p.out.len -= p.out.len > 0; /* Every part ends with a blank line. */
    mr_print(&p.out);
    mr_arena_free(p.arena);
    return status;
}
