/* A compiled expression. */
#ifndef MR_JSONATA_TREE_H
#define MR_JSONATA_TREE_H

#include "formats/jsonata/runtime/values.h"

typedef struct jn_node jn_node;
typedef struct jn_signature jn_signature;
typedef JN_LIST_OF(jn_node *) jn_nodes;

/* With each kind, the members that it uses. */
typedef enum {
    JN_LITERAL,     /* value */
    JN_NAME,        /* name; only ever a step of a path */
    JN_WILDCARD,    /* `*` */
    JN_DESCENDANTS, /* `**` */
    JN_CONTEXT,     /* `$` */
    JN_ROOT,        /* `$$` */
    JN_VARIABLE,    /* name; value is the library's function of that name, if any */
    JN_PARENT,      /* name: the hidden variable that an earlier step binds */
    JN_PATH,        /* steps */
    JN_ORDER,       /* list of keys; only ever a step */
    JN_FILTER,      /* left[list[0]][list[1]]..., where left is not a path */
    JN_POSITION,    /* `#$name`, among the stages of a step */
    JN_GROUP,       /* left{list}, whose keys and values alternate */
    JN_MAKE_OBJECT, /* {list}; value if it is constant */
    JN_MAKE_ARRAY,  /* [list]; value if it is constant */
    JN_RANGE,       /* left..right, in an array */
    JN_BLOCK,       /* (list) */
    JN_BIND,        /* $name := right */
    JN_CONDITION,   /* left ? right : otherwise */
    JN_DEFAULT,     /* left ?: right */
    JN_COALESCE,    /* left ?? right */
    JN_AND,
    JN_OR,
    JN_LAMBDA,    /* function(list)<signature>{right} */
    JN_CALL,      /* left(list) */
    JN_PARTIAL,   /* left(list), where NULL stands for `?` */
    JN_CHAIN,     /* left ~> right, where right is not a call */
    JN_TRANSFORM, /* |left|right, otherwise| */
    JN_NEGATE,    /* -right */
    /* The rest are strict binary operators, whose spelling is in `name`. */
    JN_ADD,
    JN_SUBTRACT,
    JN_MULTIPLY,
    JN_DIVIDE,
    JN_REMAINDER,
    JN_CONCATENATE,
    JN_EQUAL,
    JN_NOT_EQUAL,
    JN_LESS,
    JN_LESS_OR_EQUAL,
    JN_GREATER,
    JN_GREATER_OR_EQUAL,
    JN_IN,
} jn_node_kind;

typedef struct {
    jn_node *node;
    jn_nodes stages;            /* Predicates and JN_POSITIONs. */
    mr_str focus;               /* `@$focus` */
    mr_str position;            /* `#$position`, before any stage */
    JN_LIST_OF(mr_str) parents; /* Hidden variables for the context that this step starts from. */
    bool binds; /* From here on, each item of the path carries variables of its own. */
    bool lends; /* The variables bound within `node` stay, for a later `%`. */
} jn_step;

struct jn_node {
    jn_node_kind kind;
    size_t at;
    bool keeps_array;  /* It is followed by `[]`. */
    bool descending;   /* As a key of JN_ORDER. */
    bool is_step;      /* Of a JN_MAKE_ARRAY. */
    bool has_own_keys; /* Of an object: they are different string literals. */
    mr_str name;
    jn_value value;
    jn_node *left, *right, *otherwise;
    jn_nodes list;
    JN_LIST_OF(jn_step) steps;
    const jn_signature *signature;
};

static inline const jn_node *jn_unfiltered(const jn_node *node)
{
    return node->kind == JN_FILTER ? node->left : node;
}

#endif
