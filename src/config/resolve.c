/*
 * Resolving substitutions, concatenations and the merges that had to wait for them.
 *
 * `evaluate` finds what a node is at its top level and leaves its members for later, so objects
 * may refer into themselves and into each other. `complete` then works through the members. A
 * lookup that meets a definition still being evaluated sees only the definitions before it,
 * which is all that self-reference needs.
 */
#include <stdarg.h>
#include <stdlib.h>

#include "config/loader.h"
#include "millrace/text.h"

enum {
    MAX_CHAIN = 2000,
    MAX_SUGGESTED = 20, /* Looking for "did you mean" costs a pass over an object. */
};

enum progress {
    UNTOUCHED,
    BUSY,
    BUSY_WITH_EARLIER, /* A merge whose later definition is known. */
    DONE,
};

/* Throughout, NULL is "undefined", and `failed` is a value whose error has been reported. */
typedef struct {
    mr_loader *loader;
    mr_node *failed;
    GHashTable *variables; /* One copy of each, by which a secret is traced; made on first use. */
    size_t chain;
    size_t cycles; /* How often a lookup has met the value that was waiting for it. */
    size_t suggested;
} resolver;

static mr_node *evaluate(resolver *state, mr_node *node);
static mr_node *complete(resolver *state, mr_node *node);

static MR_PRINTF(3, 4) mr_node *fail(resolver *state, mr_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!state->loader->stopped)
        mr_problems_add(state->loader->problems, MR_PROBLEM_ERROR, place, format, arguments);
    va_end(arguments);
    return state->failed;
}

/* Work counts towards the size limit too, which bounds the time that any config can take. */
static bool spend(resolver *state, const mr_node *node, size_t bytes)
{
    return mr_loader_spend(state->loader, node->place, bytes);
}

static bool is_object(const mr_node *value)
{
    return value && value->kind == MR_CONFIG_OBJECT;
}

/* Substitutions */

static mr_node *member_of(resolver *state, const mr_node *object, mr_str key)
{
    if (object == state->failed || (object && !spend(state, object, key.len)))
        return state->failed;
    const mr_member *member = mr_node_find(object, key);
    return member && member->value ? evaluate(state, member->value) : NULL;
}

static mr_node *object_at(resolver *state, const mr_scope *scope)
{
    if (scope->parent)
        return member_of(state, object_at(state, scope->parent), scope->key);
    return scope->base ? scope->base : state->loader->root;
}

static mr_node *follow(resolver *state, mr_node *value, mr_str_list path)
{
    for (size_t i = 0; value && i < path.count; i++)
        value = member_of(state, value, path.items[i]);
    return value;
}

static mr_node *from_environment(resolver *state, const mr_node *substitution)
{
    const char *text = mr_loader_variable(state->loader, substitution->text.ptr);
    if (!text)
        return NULL;
    if (!state->variables)
        state->variables = g_hash_table_new(NULL, NULL);
    const char *copy = g_hash_table_lookup(state->variables, text);
    if (!copy) {
        if (!g_utf8_validate(text, -1, NULL))
            return fail(state, substitution->place, "the environment variable %s is not UTF-8 text",
                        substitution->text.ptr);
        copy = mr_arena_copy(state->loader->arena, mr_str_from(text)).ptr;
        g_hash_table_insert(state->variables, (char *)text, (char *)copy);
    }
    mr_node *value = mr_node_new(state->loader, MR_CONFIG_STRING, substitution->place);
    value->text = mr_str_from(copy);
    return value;
}

static const char *suggest_key(resolver *state, mr_str_list path)
{
    mr_suggestion suggestion = {path.items[--path.count]};
    const mr_node *parent = follow(state, state->loader->root, path);
    if (is_object(parent) && state->suggested++ < MAX_SUGGESTED)
        for (size_t i = 0; i < parent->count; i++)
            if (!mr_str_equal(parent->members[i].key, suggestion.word))
                mr_suggestion_offer(&suggestion, parent->members[i].key.ptr);
    return mr_suggestion_text(&suggestion, state->loader->arena);
}

static mr_node *substitute(resolver *state, const mr_node *node)
{
    size_t cycles = state->cycles;
    mr_node *value = node->scope ? follow(state, object_at(state, node->scope), node->parts) : NULL;
    /* `+=` adds to its own key, never to one of the same name elsewhere. */
    if (!value && !node->appends)
        value = follow(state, state->loader->root, node->parts);
    if (!value && !node->appends)
        value = from_environment(state, node);
    if (value && value->kind == MR_CONFIG_STRING)
        value->substituted = true;
    if (value || node->optional)
        return value;
    mr_excerpt name = mr_text_excerpt(node->text);
    if (state->cycles > cycles)
        return fail(state, node->place,
                    "${%s} is part of a cycle: it depends on itself, and has no earlier value",
                    name.text);
    bool is_variable = mr_reference_is_variable(&(mr_reference){.name = node->text});
    const char *outside = state->loader->allowed
                              ? "among the variables that the server allows (--allow-env)"
                              : "the environment";
    return fail(state, node->place, "${%s} is not set in the config or %s%s", name.text, outside,
                is_variable ? "" : suggest_key(state, node->parts));
}

/* Merges */

/* Adds the members of `from` to a new list or object; a repeated key is merged when it is read. */
static void add_members(resolver *state, mr_node *to, const mr_node *from)
{
    mr_loader *loader = state->loader;
    for (size_t i = 0; i < from->count; i++) {
        mr_member member = from->members[i];
        if (!spend(state, to, MR_CONFIG_VALUE_BYTES + member.key.len))
            return;
        if (!member.value)
            continue;
        mr_member *earlier = mr_node_find(to, member.key);
        if (!earlier)
            mr_node_add(loader->arena, to, member);
        else if (earlier->value != member.value)
            earlier->value = mr_node_merge(loader, earlier->value, member.value);
    }
}

static bool hides_earlier(const mr_node *later)
{
    return later && (!is_object(later) || later->sealed);
}

static mr_node *merge_values(resolver *state, mr_node *earlier, mr_node *later)
{
    if (!earlier || !later)
        return later ? later : earlier;
    if (earlier == state->failed)
        return state->failed;
    mr_node *merged = mr_node_new(state->loader, MR_CONFIG_OBJECT, later->place);
    merged->sealed = hides_earlier(earlier);
    if (is_object(earlier))
        add_members(state, merged, earlier);
    add_members(state, merged, later);
    return merged;
}

static mr_node *merge(resolver *state, mr_node *node, bool looking_back)
{
    mr_node *later = NULL;
    if (node->progress != BUSY_WITH_EARLIER)
        later = evaluate(state, node->members[1].value);
    if (hides_earlier(later))
        return later;
    if (!looking_back)
        node->progress = BUSY_WITH_EARLIER;
    return merge_values(state, evaluate(state, node->members[0].value), later);
}

/* Concatenations, whose pieces have been evaluated */

static void add_parts(GArray *parts, mr_str text, mr_str_list its_parts)
{
    if (its_parts.count)
        g_array_append_vals(parts, its_parts.items, (guint)its_parts.count);
    else if (text.len)
        g_array_append_val(parts, text);
}

static mr_node *join_text(resolver *state, const mr_node *node, bool substituted)
{
    mr_loader *loader = state->loader;
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(mr_str));
    size_t length = 0;
    for (size_t i = 0; i < node->count; i++) {
        static const mr_node nothing = {0};
        const mr_member *piece = &node->members[i];
        const mr_node *value = piece->value ? piece->value : &nothing;
        if (!spend(state, node, value->text.len + value->parts.count * sizeof(mr_str)))
            return state->failed;
        add_parts(parts, piece->key, nothing.parts);
        add_parts(parts, value->text, value->parts);
        length += piece->key.len + value->text.len;
    }
    mr_str *kept = mr_arena_alloc(loader->arena, parts->len * sizeof *kept);
    char *text = mr_arena_zero(loader->arena, length + 1);
    char *end = text;
    for (size_t i = 0; i < parts->len; i++) {
        kept[i] = g_array_index(parts, mr_str, i);
        end = mempcpy(end, kept[i].ptr, kept[i].len);
    }
    mr_node *joined = mr_node_new(loader, MR_CONFIG_STRING, node->place);
    joined->substituted = substituted;
    joined->text = (mr_str){text, length};
    joined->parts = (mr_str_list){kept, parts->len};
    return joined;
}

/* Lucille's parser lets `[a, b];` pass, and configs rely on it. */
static bool ignore_stray_text(resolver *state, const mr_member *piece, const mr_node *model)
{
    if (piece->value->unquoted && !mr_str_equal(piece->value->text, MR_STR(";")))
        mr_problems_warn(state->loader->problems, piece->place, "the text after %s is ignored",
                         mr_node_kind_name(model));
    return piece->value->unquoted;
}

static mr_node *join_structures(resolver *state, const mr_node *node, const mr_node *model)
{
    mr_node *joined = mr_node_new(state->loader, model->kind, node->place);
    bool begun = false;
    for (size_t i = 0; i < node->count; i++) {
        const mr_node *piece = node->members[i].value;
        if (!piece || (begun && ignore_stray_text(state, &node->members[i], model)))
            continue;
        begun = true;
        if (!spend(state, node, piece->count * sizeof(mr_member)))
            return state->failed;
        if (model->kind == MR_CONFIG_LIST)
            piece = mr_node_as_list(state->loader->arena, piece);
        if (piece->kind != model->kind)
            return fail(state, node->place, "%s cannot be joined with %s%s",
                        mr_node_kind_name(piece), mr_node_kind_name(model),
                        piece->place.line == node->place.line ? "; is a comma or a quote missing?"
                                                              : "");
        if (is_object(piece) && piece->sealed)
            *joined = (mr_node){MR_CONFIG_OBJECT, .sealed = true, .place = node->place};
        add_members(state, joined, piece);
    }
    return joined;
}

static mr_node *concatenate(resolver *state, mr_node *node)
{
    mr_node *model = NULL; /* The piece that decides the result's kind. */
    size_t defined = 0;
    bool substituted = false;
    bool spaced = false;
    bool failed = false;
    for (size_t i = 0; i < node->count; i++) {
        mr_member *piece = &node->members[i];
        /* What is written out here belongs to this definition, so it too looks back. */
        bool written_out = piece->value->kind <= MR_CONFIG_OBJECT;
        mr_node *value = (written_out ? complete : evaluate)(state, piece->value);
        piece->value = value;
        substituted |= !written_out;
        spaced |= piece->key.len > 0;
        failed |= value == state->failed;
        defined += value != NULL;
        if (value && (!model || mr_node_is_scalar(model) || value->kind == MR_CONFIG_LIST))
            model = value;
    }
    if (failed)
        return state->failed;
    if (model && !mr_node_is_scalar(model))
        return defined == 1 ? model : join_structures(state, node, model);
    return defined <= 1 && !spaced ? model : join_text(state, node, substituted);
}

/* The two passes */

/* Each call is paired with `chain--`, and returns whether resolving goes on. */
static bool descend(resolver *state, const mr_node *node)
{
    if (++state->chain > MAX_CHAIN)
        mr_loader_stop(state->loader, node->place,
                       "substitutions and repeated keys pass their limit of %d steps in one chain",
                       MAX_CHAIN);
    return spend(state, node, 1);
}

static mr_node *evaluate_pending(resolver *state, mr_node *node)
{
    if (node->progress != UNTOUCHED && node->kind == MR_NODE_MERGE)
        return merge(state, node, true);
    if (node->progress != UNTOUCHED) {
        state->cycles++;
        return NULL;
    }
    node->progress = BUSY;
    if (node->kind == MR_NODE_SUBSTITUTION)
        node->value = substitute(state, node);
    else if (node->kind == MR_NODE_MERGE)
        node->value = merge(state, node, false);
    else
        node->value = concatenate(state, node);
    node->progress = DONE;
    return node->value;
}

static mr_node *evaluate(resolver *state, mr_node *node)
{
    if (node->kind <= MR_CONFIG_OBJECT)
        return node;
    if (node->progress == DONE)
        return node->value;
    mr_node *value = descend(state, node) ? evaluate_pending(state, node) : state->failed;
    state->chain--;
    return value;
}

static void complete_members(resolver *state, mr_node *parent)
{
    size_t weight = MR_CONFIG_VALUE_BYTES + parent->text.len;
    for (size_t i = 0; i < parent->count; i++) {
        mr_member *member = &parent->members[i];
        const mr_node *value = member->value = complete(state, member->value);
        if (!value)
            continue;
        weight += member->key.len + value->weight;
        parent->height = MAX(parent->height, value->height + 1);
        if (!mr_loader_check_size(state->loader, member->place, weight) ||
            !mr_loader_check_depth(state->loader, member->place, value->height))
            return;
    }
    parent->weight = (uint32_t)weight;
    mr_node_remove_valueless(parent);
}

static mr_node *complete(resolver *state, mr_node *node)
{
    bool waiting = node->progress == BUSY || node->progress == BUSY_WITH_EARLIER;
    mr_node *value = waiting ? node : evaluate(state, node);
    if (!value || value->progress == DONE)
        return value;
    if (value->progress != UNTOUCHED)
        return node->optional ? NULL
                              : fail(state, node->place,
                                     "this value is part of a cycle: it refers to the list or "
                                     "object that holds it");
    value->progress = BUSY;
    if (descend(state, node))
        complete_members(state, value);
    state->chain--;
    value->progress = DONE;
    return value;
}

void mr_resolve(mr_loader *loader)
{
    resolver state = {loader, mr_node_new(loader, MR_CONFIG_NULL, (mr_place){0})};
    complete(&state, loader->root);
    if (state.variables)
        g_hash_table_unref(state.variables);
}
