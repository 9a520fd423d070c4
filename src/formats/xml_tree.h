/* A tree that libxml2's XPath can read, built in an arena. Each prefix is its own namespace, so
   that names match as they are written. */
#ifndef MR_FORMATS_XML_TREE_H
#define MR_FORMATS_XML_TREE_H

#include "formats/xml_parser.h"

/* A zeroed one is ready. The members after `document` are private. */
typedef struct {
    xmlDoc *document;
    mr_arena *arena;
    mr_buf text; /* Gathers a text node, which the parser reports in pieces. */
    xmlNode *open;
    intptr_t elements;
} mr_xml_tree;

/* Reset the tree, then parse with these events and the tree as their data. It borrows names from
   the parser, so it lasts until the next use of either. */
extern const mr_xml_events mr_xml_tree_events;
void mr_xml_tree_reset(mr_xml_tree *tree);
void mr_xml_tree_clear(mr_xml_tree *tree);

/* The namespace that stands for a prefix. */
const xmlChar *mr_xml_namespace_of(const xmlChar *prefix);
/* Appends XPath's string value of a node. */
void mr_xml_append_text(mr_buf *out, const xmlNode *node);

#endif
