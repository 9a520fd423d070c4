/* Building the unresolved tree within the limits, and the rule for repeated keys. */
#include <stdarg.h>

#include "config/loader.h"

void *mr_loader_stop(mr_loader *loader, mr_place place, const char *format, ...)
{
    if (loader->stopped)
        return NULL;
    loader->stopped = true;
    va_list arguments;
    va_start(arguments, format);
    mr_problems_add(loader->problems, MR_PROBLEM_ERROR, place, format, arguments);
    va_end(arguments);
    return NULL;
}

bool mr_loader_check_size(mr_loader *loader, mr_place place, size_t bytes)
{
    if (bytes > MR_CONFIG_MAX_BYTES)
        mr_loader_stop(loader, place,
                       "the config passes its size limit of %d MiB, with includes, substitutions "
                       "and aliases expanded",
                       MR_CONFIG_MAX_MIB);
    return !loader->stopped;
}

bool mr_loader_check_depth(mr_loader *loader, mr_place place, size_t depth)
{
    if (depth > MR_CONFIG_MAX_DEPTH)
        mr_loader_stop(loader, place, "the config passes its nesting limit of %d levels",
                       MR_CONFIG_MAX_DEPTH);
    return !loader->stopped;
}

bool mr_loader_spend(mr_loader *loader, mr_place place, size_t bytes)
{
    loader->spent += bytes;
    return mr_loader_check_size(loader, place, loader->spent);
}

const char *mr_loader_variable(const mr_loader *loader, const char *name)
{
    return !loader->allowed || mr_str_list_has(*loader->allowed, mr_str_from(name)) ? g_getenv(name)
                                                                                    : NULL;
}

mr_node *mr_node_new(mr_loader *loader, int kind, mr_place place)
{
    mr_loader_spend(loader, place, MR_CONFIG_VALUE_BYTES);
    mr_node *node = mr_arena_alloc(loader->arena, sizeof *node);
    *node = (mr_node){.kind = kind, .place = place};
    return node;
}

mr_node *mr_node_scalar(mr_loader *loader, mr_config_kind kind, mr_str text, mr_place place)
{
    mr_node *node = mr_node_new(loader, (int)kind, place);
    node->text = mr_arena_copy(loader->arena, text);
    return node;
}

mr_node *mr_node_substitution(mr_loader *loader, mr_str_list path, const mr_scope *scope,
                              mr_place place)
{
    mr_buf dotted = {0};
    for (size_t i = 0; i < path.count; i++) {
        if (i)
            mr_buf_put(&dotted, '.');
        mr_buf_append(&dotted, path.items[i]);
    }
    mr_node *node = mr_node_new(loader, MR_NODE_SUBSTITUTION, place);
    node->text = mr_arena_copy(loader->arena, mr_buf_str(&dotted));
    node->parts = path;
    node->scope = scope;
    loader->substitutions++;
    mr_buf_free(&dotted);
    return node;
}

void mr_node_append(mr_loader *loader, mr_node *parent, mr_str key, mr_node *value)
{
    mr_node_add(loader->arena, parent, (mr_member){key, value, value->place});
}

mr_node *mr_node_merge(mr_loader *loader, mr_node *earlier, mr_node *later)
{
    mr_node *merge = mr_node_new(loader, MR_NODE_MERGE, later->place);
    mr_node_append(loader, merge, MR_STR_NONE, earlier);
    mr_node_append(loader, merge, MR_STR_NONE, later);
    return merge;
}

static mr_node *latest(mr_node *definition)
{
    return definition->kind == MR_NODE_MERGE ? definition->members[1].value : definition;
}

/* Joins a `+=` of literal items to the list before it at once, so that a long run stays linear. */
static bool extend_list(mr_loader *loader, mr_node *earlier, const mr_node *later)
{
    if (!later->appends)
        return false;
    mr_node *list = earlier->appends ? earlier->members[1].value : earlier;
    if (list->kind != MR_CONFIG_LIST)
        return false;
    const mr_node *items = later->members[1].value;
    for (size_t i = 0; i < items->count; i++)
        mr_node_add(loader->arena, list, items->members[i]);
    return true;
}

static void define(mr_loader *loader, mr_node *object, mr_member definition)
{
    mr_member *member = mr_node_find(object, definition.key);
    if (!member) {
        mr_node_add(loader->arena, object, definition);
        return;
    }
    mr_node *earlier = latest(member->value);
    mr_node *later = definition.value;
    bool mergeable = later->kind == MR_CONFIG_OBJECT && !later->sealed;
    if (mergeable && earlier->kind == MR_CONFIG_OBJECT) {
        mr_node_define_all(loader, earlier, later);
    } else if (later->kind > MR_CONFIG_OBJECT || (mergeable && earlier->kind > MR_CONFIG_OBJECT)) {
        /* The outcome depends on a substitution. */
        if (!extend_list(loader, earlier, later))
            member->value = mr_node_merge(loader, member->value, later);
    } else {
        later->sealed = true;
        *member = definition;
    }
}

void mr_node_define(mr_loader *loader, mr_node *object, mr_str_list path, mr_node *value,
                    mr_place place)
{
    if (!mr_loader_check_depth(loader, place, loader->depth + path.count - 1))
        return;
    for (size_t i = path.count - 1; i > 0; i--) {
        mr_node *parent = mr_node_new(loader, MR_CONFIG_OBJECT, place);
        mr_node_add(loader->arena, parent, (mr_member){path.items[i], value, place});
        value = parent;
    }
    define(loader, object, (mr_member){path.items[0], value, place});
}

void mr_node_define_all(mr_loader *loader, mr_node *object, const mr_node *later)
{
    for (size_t i = 0; i < later->count; i++)
        define(loader, object, later->members[i]);
}

mr_str_list mr_path_split(mr_arena *arena, mr_str dotted)
{
    size_t count = 1;
    for (size_t i = 0; i < dotted.len; i++)
        count += dotted.ptr[i] == '.';
    /* A longer path is refused, so the rest of it does not matter. */
    count = MIN(count, MR_CONFIG_MAX_DEPTH + 2);
    mr_str *keys = mr_arena_alloc(arena, count * sizeof *keys);
    size_t start = 0;
    for (size_t i = 0; i < count; i++) {
        size_t end = start;
        while (end < dotted.len && dotted.ptr[end] != '.')
            end++;
        keys[i] = mr_arena_copy(arena, (mr_str){dotted.ptr + start, end - start});
        start = end + 1;
    }
    return (mr_str_list){keys, count};
}
