#include "server/configs.h"

#include "document/json_put.h"
#include "server/reports.h"

enum {
    MOST_CONFIGS = 10000,
    MOST_MIB = 128,
};

struct mr_configs {
    mr_launcher *launcher;
    pthread_mutex_t lock;
    GTree *by_id;
    size_t bytes;
};

typedef struct {
    char *path;
    mr_buf text;
    mr_buf masked;
} stored;

static size_t size_of(const stored *config)
{
    return config->text.capacity + config->masked.capacity;
}

static void free_stored(void *argument)
{
    stored *config = argument;
    g_free(config->path);
    mr_buf_free(&config->text);
    mr_buf_free(&config->masked);
    g_free(config);
}

static int compare_ids(gconstpointer one, gconstpointer other, gpointer data)
{
    return strcmp(one, other);
}

mr_configs *mr_configs_new(mr_launcher *launcher)
{
    mr_configs *configs = g_new(mr_configs, 1);
    *configs = (mr_configs){launcher, PTHREAD_MUTEX_INITIALIZER,
                            g_tree_new_full(compare_ids, NULL, g_free, free_stored)};
    return configs;
}

void mr_configs_free(mr_configs *configs)
{
    g_tree_unref(configs->by_id);
    g_free(configs);
}

static bool store(mr_configs *configs, const char *id, stored *config)
{
    pthread_mutex_lock(&configs->lock);
    bool has_room = g_tree_nnodes(configs->by_id) < MOST_CONFIGS &&
                    configs->bytes + size_of(config) <= MOST_MIB << 20;
    if (has_room) {
        configs->bytes += size_of(config);
        g_tree_insert(configs->by_id, g_utf8_make_valid(id, -1), config);
    } else {
        free_stored(config);
    }
    pthread_mutex_unlock(&configs->lock);
    return has_room;
}

bool mr_configs_add(mr_configs *configs, const char *id, mr_config_source source, mr_arena *arena,
                    mr_str *why)
{
    mr_command_result rendered =
        mr_launcher_ask(configs->launcher, source, (const char *[]){"render", NULL}, arena);
    const mr_value *masked = rendered.has_succeeded ? mr_parse_whole(arena, rendered.output) : NULL;
    *why = rendered.complaints;
    if (!masked)
        return false;
    stored *config = g_new0(stored, 1);
    config->path = g_strdup(source.path);
    mr_buf_append(&config->text, source.text);
    mr_json_write_value(&config->masked, masked);
    *why =
        mr_arena_printf(arena, "the server holds at most %d configs, of %d MiB in all; delete some",
                        MOST_CONFIGS, MOST_MIB);
    return store(configs, id, config);
}

static bool is_config_file(const char *name)
{
    return g_regex_match_simple("^[^.].*\\.(conf|hocon|json|ya?ml)$", name,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

mr_status mr_configs_add_folder(mr_configs *configs, const char *folder, mr_error *err)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) files = g_dir_open(folder, 0, &error);
    if (!files)
        return mr_fail(err, MR_ERR_FATAL, "%s", error->message);
    mr_arena *arena = mr_arena_new();
    for (const char *name; (name = g_dir_read_name(files)); mr_arena_reset(arena)) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        mr_str why;
        if (is_config_file(name) &&
            !mr_configs_add(configs, name, (mr_config_source){path}, arena, &why))
            mr_log(MR_LOG_WARN, "Server", "Skipping %s: %.*s", path, MR_STR_ARG(why));
    }
    mr_arena_free(arena);
    return MR_OK;
}

bool mr_configs_remove(mr_configs *configs, const char *id)
{
    pthread_mutex_lock(&configs->lock);
    const stored *config = g_tree_lookup(configs->by_id, id);
    configs->bytes -= config ? size_of(config) : 0;
    bool was_there = g_tree_remove(configs->by_id, id);
    pthread_mutex_unlock(&configs->lock);
    return was_there;
}

bool mr_configs_find(mr_configs *configs, const char *id, mr_arena *arena, mr_config_source *source)
{
    pthread_mutex_lock(&configs->lock);
    const stored *config = g_tree_lookup(configs->by_id, id);
    if (config)
        *source = (mr_config_source){
            config->path ? mr_arena_copy(arena, mr_str_from(config->path)).ptr : NULL,
            mr_arena_copy(arena, mr_buf_str(&config->text))};
    pthread_mutex_unlock(&configs->lock);
    return config != NULL;
}

bool mr_configs_write(mr_configs *configs, const char *id, mr_buf *out)
{
    pthread_mutex_lock(&configs->lock);
    const stored *config = g_tree_lookup(configs->by_id, id);
    if (config)
        mr_buf_append(out, mr_buf_str(&config->masked));
    pthread_mutex_unlock(&configs->lock);
    return config != NULL;
}

void mr_configs_write_all(mr_configs *configs, mr_buf *out)
{
    mr_buf_put(out, '{');
    pthread_mutex_lock(&configs->lock);
    for (GTreeNode *node = g_tree_node_first(configs->by_id); node; node = g_tree_node_next(node))
        mr_json_put(out, g_tree_node_key(node),
                    mr_buf_str(&((const stored *)g_tree_node_value(node))->masked));
    pthread_mutex_unlock(&configs->lock);
    mr_buf_put(out, '}');
}
