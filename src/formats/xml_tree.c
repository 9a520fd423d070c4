/* Building an XML tree from a parser's events, and reading its text. */
#include "formats/xml_tree.h"

void mr_xml_tree_reset(mr_xml_tree *tree)
{
    if (tree->arena)
        mr_arena_reset(tree->arena);
    else
        tree->arena = mr_arena_new();
    tree->document = mr_arena_alloc(tree->arena, sizeof(xmlDoc));
    *tree->document = (xmlDoc){.type = XML_DOCUMENT_NODE, .doc = tree->document};
    tree->open = (xmlNode *)tree->document;
    tree->text.len = 0;
    tree->elements = 0;
}

void mr_xml_tree_clear(mr_xml_tree *tree)
{
    mr_arena_free(tree->arena);
    mr_buf_free(&tree->text);
}

const xmlChar *mr_xml_namespace_of(const xmlChar *prefix)
{
    return xmlStrEqual(prefix, BAD_CAST "xml") ? XML_XML_NAMESPACE : prefix;
}

static xmlNs *new_namespace(mr_xml_tree *tree, const xmlChar *prefix)
{
    if (!prefix)
        return NULL;
    xmlNs *space = mr_arena_alloc(tree->arena, sizeof *space);
    *space =
        (xmlNs){.type = XML_NAMESPACE_DECL, .href = mr_xml_namespace_of(prefix), .prefix = prefix};
    return space;
}

static xmlNode *add_node(mr_xml_tree *tree, xmlNode *parent, xmlElementType type,
                         const xmlChar *name, mr_str content)
{
    xmlNode *node = mr_arena_alloc(tree->arena, sizeof *node);
    *node = (xmlNode){
        .type = type, .name = name, .parent = parent, .prev = parent->last, .doc = tree->document};
    if (content.ptr)
        node->content = BAD_CAST mr_arena_copy(tree->arena, content).ptr;
    *(parent->last ? &parent->last->next : &parent->children) = node;
    parent->last = node;
    return node;
}

static void end_text(mr_xml_tree *tree)
{
    if (tree->text.len)
        add_node(tree, tree->open, XML_TEXT_NODE, BAD_CAST "text", mr_buf_str(&tree->text));
    tree->text.len = 0;
}

static void open_element(void *data, const xmlChar *prefix, const xmlChar *name,
                         int attribute_count, const xmlChar **attributes)
{
    mr_xml_tree *tree = data;
    end_text(tree);
    xmlNode *node = tree->open = add_node(tree, tree->open, XML_ELEMENT_NODE, name, MR_STR_NONE);
    node->ns = new_namespace(tree, prefix);
    /* Where xmlXPathOrderDocElems keeps an element's place, for sorting without walking. */
    node->content = (xmlChar *)-++tree->elements; // NOLINT(performance-no-int-to-ptr)
    for (xmlAttr *last = NULL; attribute_count--; attributes += 5) {
        xmlAttr *attribute = mr_arena_alloc(tree->arena, sizeof *attribute);
        *attribute = (xmlAttr){.type = XML_ATTRIBUTE_NODE,
                               .name = attributes[0],
                               .parent = node,
                               .prev = last,
                               .doc = tree->document,
                               .ns = new_namespace(tree, attributes[1])};
        add_node(tree, (xmlNode *)attribute, XML_TEXT_NODE, BAD_CAST "text",
                 mr_str_between((const char *)attributes[3], (const char *)attributes[4]));
        *(last ? &last->next : &node->properties) = attribute;
        last = attribute;
    }
}

static void close_element(void *data)
{
    mr_xml_tree *tree = data;
    end_text(tree);
    tree->open = tree->open->parent;
}

static void gather_text(void *data, mr_str text)
{
    mr_buf_append(&((mr_xml_tree *)data)->text, text);
}

static void add_aside(void *data, const xmlChar *target, mr_str text)
{
    mr_xml_tree *tree = data;
    end_text(tree);
    add_node(tree, tree->open, target ? XML_PI_NODE : XML_COMMENT_NODE,
             target ? target : BAD_CAST "comment", text.ptr ? text : MR_STR(""));
}

const mr_xml_events mr_xml_tree_events = {open_element, close_element, gather_text, add_aside};

void mr_xml_append_text(mr_buf *out, const xmlNode *top)
{
    if (top->type == XML_NAMESPACE_DECL) {
        mr_buf_append(out, mr_str_from((const char *)((const xmlNs *)top)->href));
        return;
    }
    for (const xmlNode *node = top;;) {
        bool is_aside = node->type == XML_COMMENT_NODE || node->type == XML_PI_NODE;
        if (node->type == XML_TEXT_NODE || (is_aside && node == top))
            mr_buf_append(out, mr_str_from((const char *)node->content));
        if (node->children) {
            node = node->children;
            continue;
        }
        while (node != top && !node->next)
            node = node->parent;
        if (node == top)
            return;
        node = node->next;
    }
}
