/* The workspace, and what a component's `prepare` asks of its setup. */
#include <stdarg.h>
#include <xxhash.h>

#include "config/keys.h"
#include "config/secrets.h"
#include "millrace/text.h"

typedef struct {
    void (*release)(void *);
    void *object;
} deferred_call;

void mr_workspace_init(mr_workspace *workspace)
{
    *workspace = (mr_workspace){
        .arena = mr_arena_new(),
        .config_dir = ".",
        .secrets = g_hash_table_new(NULL, NULL),
        .shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .deferred = g_array_new(false, false, sizeof(deferred_call)),
        .paths = g_array_new(false, false, sizeof(void *)),
    };
}

void mr_workspace_clear(mr_workspace *workspace)
{
    for (size_t i = workspace->deferred->len; i-- > 0;) {
        deferred_call call = g_array_index(workspace->deferred, deferred_call, i);
        call.release(call.object);
    }
    g_array_unref(workspace->deferred);
    g_array_unref(workspace->paths);
    g_hash_table_unref(workspace->shared);
    g_hash_table_unref(workspace->secrets);
    mr_problems_free(&workspace->problems);
    mr_arena_free(workspace->arena);
    *workspace = (mr_workspace){0};
}

void mr_setup_report(mr_setup *setup, mr_severity severity, mr_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    (severity == MR_PROBLEM_ERROR ? mr_problems_error : mr_problems_warn)(
        &setup->workspace->problems, place, "%s%s%s", setup->label ? setup->label : "",
        setup->label ? ": " : "", message);
}

static bool starts_by_naming(const char *message, const char *key)
{
    message += *message == '\'';
    return g_str_has_prefix(message, key) && !g_ascii_isalnum(message[strlen(key)]);
}

static MR_PRINTF(4, 0) void report_at_key(mr_setup *setup, mr_severity severity, const char *key,
                                          const char *format, va_list arguments)
{
    mr_place place;
    const mr_node *node = mr_key_at_path(setup, key, &place);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_vprintf(text, format, arguments);
    /* A component may quote the value that it refuses. */
    if (mr_text_trim(mr_config_text(node)).len &&
        g_hash_table_contains(setup->workspace->secrets, node))
        g_string_replace(text, node->text.ptr, MR_MASK, 0);
    const char *message = mr_without_credentials(mr_setup_arena(setup), mr_str_from(text->str)).ptr;
    if (key && !starts_by_naming(message, key))
        mr_setup_report(setup, severity, place, "%s: %s", key, message);
    else
        mr_setup_report(setup, severity, place, "%s", message);
}

void mr_setup_error(mr_setup *setup, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_at_key(setup, MR_PROBLEM_ERROR, key, format, arguments);
    va_end(arguments);
}

void mr_setup_warn(mr_setup *setup, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_at_key(setup, MR_PROBLEM_WARNING, key, format, arguments);
    va_end(arguments);
}

bool mr_setup_has(const mr_setup *setup, const char *key)
{
    mr_place place;
    return mr_key_at_path(setup, key, &place) != NULL;
}

mr_str mr_setup_top_level_text(const mr_setup *setup, const char *path)
{
    mr_setup top = {setup->workspace, setup->workspace->root};
    mr_place place;
    return mr_config_text(mr_key_at_path(&top, path, &place));
}

const mr_limits *mr_setup_limits(const mr_setup *setup)
{
    return &setup->workspace->limits;
}

mr_arena *mr_setup_arena(mr_setup *setup)
{
    return setup->workspace->arena;
}

void mr_setup_defer(mr_setup *setup, void (*release)(void *), void *object)
{
    deferred_call call = {release, object};
    g_array_append_val(setup->workspace->deferred, call);
}

void **mr_setup_shared(mr_setup *setup, const char *name)
{
    void **slot = g_hash_table_lookup(setup->workspace->shared, name);
    if (!slot) {
        slot = mr_arena_zero(mr_setup_arena(setup), sizeof *slot);
        g_hash_table_insert(setup->workspace->shared, g_strdup(name), slot);
    }
    return slot;
}

void mr_setup_fingerprint(mr_setup *setup, mr_str bytes)
{
    setup->fingerprint = XXH3_64bits_withSeed(bytes.ptr, bytes.len, setup->fingerprint);
}
