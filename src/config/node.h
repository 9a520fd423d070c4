/* The config tree, as the parsers build it and the resolver completes it. */
#ifndef MR_CONFIG_NODE_H
#define MR_CONFIG_NODE_H

#include "config/config.h"

typedef struct mr_config mr_node;

/* Kinds beyond mr_config_kind, which exist only until the tree is resolved. */
enum {
    MR_NODE_SUBSTITUTION = MR_CONFIG_OBJECT + 1, /* `parts` is the path, `text` its dotted form. */
    MR_NODE_CONCATENATION, /* Each member's key is the white space before it. */
    MR_NODE_MERGE,         /* Two members: a key's earlier definition, then its later one. */
};

typedef struct {
    mr_str key;
    mr_node *value;
    mr_place place;
} mr_member;

/* Where an object stands: under `key` in `parent`; or, with no parent, it is `base` itself. */
typedef struct mr_scope {
    const struct mr_scope *parent;
    mr_str key;
    mr_node *base;
} mr_scope;

struct mr_config {
    int kind;
    uint8_t progress; /* The resolver's. */
    bool sealed; /* An object that replaced a non-object, and so merges with nothing earlier. */
    bool unquoted;
    bool substituted; /* A string that a substitution made, or passed on. */
    bool optional;    /* `${?path}` */
    bool appends;     /* A `+=`: the substitution in it, and the whole if its items are literal. */
    mr_place place;
    mr_str text;
    /* The texts that a concatenated string was made of. A secret is traced by their addresses. */
    mr_str_list parts;
    mr_member *members;
    uint32_t count;
    uint32_t capacity;
    uint32_t *index;       /* For a large object: 2 * capacity slots of position + 1. */
    const mr_scope *scope; /* Where a substitution looks before it looks at the root. */
    mr_node *value;        /* What the resolver made of this node. */
    uint32_t weight;       /* Once resolved: the size with all that it shares written out. */
    uint32_t height;
};

static inline bool mr_node_is_scalar(const mr_node *node)
{
    return node->kind < MR_CONFIG_LIST;
}

static inline bool mr_node_is_true(const mr_node *boolean)
{
    return g_ascii_tolower(boolean->text.ptr[0]) == 't';
}

/* Appends a member. An object must not have its key yet. */
void mr_node_add(mr_arena *arena, mr_node *parent, mr_member member);
mr_member *mr_node_find(const mr_node *object, mr_str key);
void mr_node_remove_valueless(mr_node *parent);
/* An object with keys such as "0" and "1" as the list they spell; any other node as it is. */
const mr_node *mr_node_as_list(mr_arena *arena, const mr_node *node);
/* For messages: "a list". */
const char *mr_node_kind_name(const mr_node *node);

#endif
