/* Reading mappings, for deletions by field. */
#include "indexers/opensearch/mapping.h"

#include <glib.h>

#include "clients/cluster/cluster.h"

/* Other types round a value, or read it as a pattern or a range. */
static const char *const exact_types[] = {
    "keyword", "wildcard", "version",       "boolean", "byte", "short",
    "integer", "long",     "unsigned_long", "double",  NULL,
};

static const mr_exact_field nowhere = {.longest_value = INT64_MAX};

static bool has(const mr_value *node, const char *key, const char *text, mr_arena *arena)
{
    return mr_str_equal(mr_reply_text(node, key, arena), mr_str_from(text));
}

static bool is_exact(const mr_value *node, mr_arena *arena)
{
    if (has(node, "type", "text", arena))
        return has(node, "analyzer", "keyword", arena);
    const char *type = mr_arena_copy(arena, mr_reply_text(node, "type", arena)).ptr;
    return g_strv_contains(exact_types, type) && !mr_reply_member(node, "normalizer");
}

static mr_exact_field usable(const mr_value *node, mr_str name)
{
    return (mr_exact_field){.name = name,
                            .longest_value = mr_reply_int(node, "ignore_above", INT64_MAX)};
}

static mr_exact_field itself_or_subfield(const mr_value *node, mr_str name, mr_arena *arena)
{
    mr_str type = mr_reply_text(node, "type", arena);
    mr_exact_field best = {
        mr_arena_printf(arena, "it is mapped as %.*s%s, and has no plain keyword subfield",
                        MR_STR_ARG(type.len ? type : MR_STR("an object")),
                        mr_reply_member(node, "normalizer") ? " with a normalizer" : "")
            .ptr};
    if (is_exact(node, arena))
        best = usable(node, name);
    const mr_value *subfields = mr_reply_member(node, "fields");
    for (size_t i = 0; i < mr_value_member_count(subfields); i++) {
        const mr_value *subfield = mr_value_member_at(subfields, i);
        mr_str suffix = mr_value_member_name(subfields, i);
        mr_exact_field other = usable(
            subfield, mr_arena_printf(arena, "%.*s.%.*s", MR_STR_ARG(name), MR_STR_ARG(suffix)));
        if (is_exact(subfield, arena) && other.longest_value > best.longest_value)
            best = other;
    }
    return best;
}

/* The child of `node` that `*rest` starts with, which is then taken off it. Keys may hold dots. */
static const mr_value *step_down(const mr_value *node, mr_str *rest)
{
    const mr_value *children = mr_reply_member(node, "properties");
    if (!children)
        children = mr_reply_member(node, "fields");
    const mr_value *child = NULL;
    size_t taken = 0;
    for (size_t i = 0; i < mr_value_member_count(children); i++) {
        mr_str key = mr_value_member_name(children, i);
        if (key.len > taken && mr_str_starts_with(*rest, key) &&
            (key.len == rest->len || (rest->ptr[key.len] == '.' && key.len + 1 < rest->len))) {
            child = mr_value_member_at(children, i);
            taken = key.len;
        }
    }
    if (child)
        *rest = mr_str_between(rest->ptr + MIN(taken + 1, rest->len), rest->ptr + rest->len);
    return child;
}

/* For a field alias, sets `*target` instead. */
static mr_exact_field walk(const mr_value *node, mr_str name, mr_str *target, mr_arena *arena)
{
    bool maps_new_fields = true;
    for (mr_str rest = name; rest.len;) {
        if (has(node, "type", "flattened", arena) || has(node, "type", "flat_object", arena))
            return usable(node, name);
        if (has(node, "type", "nested", arena))
            return (mr_exact_field){"it belongs to nested documents"};
        if (mr_reply_member(node, "dynamic"))
            maps_new_fields =
                has(node, "dynamic", "true", arena) || has(node, "dynamic", "strict", arena);
        maps_new_fields &= !has(node, "enabled", "false", arena);
        node = step_down(node, &rest);
        if (!node)
            return maps_new_fields ? nowhere
                                   : (mr_exact_field){"the index keeps it without indexing it"};
    }
    if (has(node, "type", "alias", arena))
        *target = mr_reply_text(node, "path", arena);
    return itself_or_subfield(node, name, arena);
}

static mr_exact_field find_in_index(const mr_value *mappings, mr_str name, mr_arena *arena)
{
    if (mr_str_equal(name, MR_STR("_id")) || mr_str_equal(name, MR_STR("_routing")))
        return usable(NULL, name);
    const mr_value *runtime = mr_value_member(mr_reply_member(mappings, "runtime"), name);
    if (runtime)
        return itself_or_subfield(runtime, name, arena);
    mr_str target = MR_STR_NONE;
    mr_exact_field found = walk(mappings, name, &target, arena);
    return target.len ? walk(mappings, target, &target, arena) : found;
}

mr_exact_field mr_find_exact_field(const mr_value *indexes, mr_str field, mr_arena *arena)
{
    mr_exact_field agreed = nowhere;
    for (size_t i = 0; i < mr_value_member_count(indexes); i++) {
        const mr_value *mappings = mr_reply_member(mr_value_member_at(indexes, i), "mappings");
        mr_exact_field found = find_in_index(mappings, field, arena);
        if (found.obstacle)
            return found;
        if (!found.name.ptr)
            continue;
        if (agreed.name.ptr && !mr_str_equal(agreed.name, found.name))
            return (mr_exact_field){"the indexes behind the alias map it in different ways"};
        agreed.name = found.name;
        agreed.longest_value = MIN(agreed.longest_value, found.longest_value);
    }
    return agreed;
}
