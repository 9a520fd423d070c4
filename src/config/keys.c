/* Finding a setup's keys under the spellings that users may give them. */
#include "config/keys.h"

#include <stdlib.h>

typedef struct {
    GSList link;
    const mr_node *object;
    const char *name;
    const mr_member *member;
} alias;

bool mr_key_matches(mr_str key, mr_str name)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < key.len && key.ptr[i] == '_')
            i++;
        while (j < name.len && name.ptr[j] == '_')
            j++;
        if (i == key.len || j == name.len)
            return i == key.len && j == name.len;
        if (g_ascii_tolower(key.ptr[i]) != g_ascii_tolower(name.ptr[j]))
            return false;
    }
}

const mr_member *mr_key_find(const mr_node *object, mr_str name)
{
    if (mr_config_kind_of(object) != MR_CONFIG_OBJECT)
        return NULL;
    const mr_member *member = mr_node_find(object, name);
    if (member && member->value->kind != MR_CONFIG_NULL)
        return member;
    for (size_t i = 0; i < object->count; i++) {
        member = &object->members[i];
        if (member->value->kind != MR_CONFIG_NULL && mr_key_matches(member->key, name))
            return member;
    }
    return NULL;
}

void mr_key_add_alias(mr_setup *setup, const mr_node *object, const char *name,
                      const mr_member *member)
{
    alias *added = mr_arena_alloc(mr_setup_arena(setup), sizeof *added);
    *added = (alias){{added, setup->aliases}, object, name, member};
    setup->aliases = &added->link;
}

static const mr_member *find_step(const mr_setup *setup, const mr_node *parent, mr_str step)
{
    if (parent->kind == MR_CONFIG_LIST) {
        size_t index = g_ascii_isdigit(*step.ptr) ? strtoul(step.ptr, NULL, 10) : SIZE_MAX;
        return index < parent->count ? &parent->members[index] : NULL;
    }
    for (const GSList *link = setup->aliases; link; link = link->next) {
        const alias *known = link->data;
        if (known->object == parent && mr_str_equal(step, mr_str_from(known->name)))
            return known->member;
    }
    return mr_key_find(parent, step);
}

const mr_node *mr_key_at_path(const mr_setup *setup, const char *path, mr_place *place)
{
    const mr_node *node = setup->block;
    *place = node ? node->place : setup->fallback;
    while (node && path && *path) {
        /* The key of a map may itself hold dots. */
        mr_str step = mr_str_from(path);
        if (!mr_node_find(node, step))
            step.len = strcspn(path, ".[]");
        const mr_member *member = find_step(setup, node, step);
        if (!member)
            return NULL;
        node = member->value;
        *place = mr_member_place(member);
        path += step.len + strspn(path + step.len, ".[]");
    }
    return node;
}

mr_place mr_member_place(const mr_member *member)
{
    return mr_node_is_scalar(member->value) ? member->value->place : member->place;
}
