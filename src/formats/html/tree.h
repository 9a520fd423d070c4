/* An HTML page as an array of nodes in document order, and the parser that makes it. */
#ifndef MR_FORMATS_HTML_TREE_H
#define MR_FORMATS_HTML_TREE_H

#include "millrace/base.h"

typedef enum {
    MR_HTML_ELEMENT,
    MR_HTML_TEXT,
    MR_HTML_DATA, /* The content of a script or a style, which is not text. */
    MR_HTML_COMMENT,
    MR_HTML_DOCTYPE, /* Its `text` is the whole declaration. */
} mr_html_kind;

typedef enum {
    MR_HTML_IN_HTML,
    MR_HTML_IN_SVG,
    MR_HTML_IN_MATHML,
} mr_html_namespace;

/* What jsoup knows about a tag, which decides its text and its layout. */
enum {
    MR_TAG_KNOWN = 1 << 0,
    MR_TAG_BLOCK = 1 << 1,
    MR_TAG_HOLDS_INLINE = 1 << 2,
    MR_TAG_VOID = 1 << 3,
    MR_TAG_KEEPS_SPACE = 1 << 4,
    MR_TAG_HOLDS_DATA = 1 << 5,
    MR_TAG_BREAK = 1 << 6,
    MR_TAG_PARTS_TEXT = 1 << 7,
};

typedef struct {
    mr_str name;
    mr_str value; /* Absent when the attribute was written without one. */
} mr_html_attribute;

typedef struct mr_html_node {
    mr_str text; /* An element's name, or any other node's content. */
    const mr_html_attribute *attributes;
    const struct mr_html_node *parent;
    const struct mr_html_node *previous; /* Sibling. */
    const struct mr_html_node *end;      /* Just past its last descendant. */
    uint16_t attribute_count;
    uint16_t tag; /* Equal for equal names, and less than the tree's `tag_count`. */
    uint8_t traits;
    uint8_t kind;
    bool is_self_closed; /* As SVG and MathML elements can be. */
} mr_html_node;

typedef struct {
    const mr_html_node *nodes; /* The first is the document, an element named "#root". */
    size_t count;
    size_t tag_count;
} mr_html_tree;

static inline mr_html_node mr_html_root(void)
{
    return (mr_html_node){MR_STR("#root"), .traits = MR_TAG_KNOWN | MR_TAG_BLOCK};
}

static inline const mr_html_node *mr_html_first_child(const mr_html_node *node)
{
    return node + 1 < node->end ? node + 1 : NULL;
}

static inline const mr_html_node *mr_html_next(const mr_html_node *node)
{
    return node->parent && node->end < node->parent->end ? node->end : NULL;
}

static inline bool mr_html_is(const mr_html_node *node, mr_html_kind kind)
{
    return node && node->kind == kind;
}

static inline bool mr_html_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f';
}

uint8_t mr_html_traits(mr_html_namespace space, mr_str name);
/* Whether its presence alone is its meaning, as with `checked`. */
bool mr_html_is_boolean_attribute(mr_str name);

/* A parser belongs to one thread. */
typedef struct mr_html_parser mr_html_parser;

mr_status mr_html_parser_new(size_t max_depth, mr_html_parser **parser, mr_error *err);
void mr_html_parser_free(mr_html_parser *parser);
/* Any valid UTF-8 is HTML, so this fails only at a limit. The tree points into the text, and
   lasts until the next call. */
mr_status mr_html_parse(mr_html_parser *parser, mr_str text, mr_html_tree *tree, mr_error *err);

#endif
