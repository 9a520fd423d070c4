/* Selecting text from XML. */
#include "formats/xml_select.h"

#include <glib.h>
#include <libxml/xpathInternals.h>

typedef struct {
    mr_str_list path;
    size_t depth;
    size_t matched; /* How many of the open elements are on the path. */
    mr_buf *out;
} path_walk;

static bool has_name(mr_str written, const char *prefix, const char *name)
{
    if (prefix) {
        size_t length = strlen(prefix);
        if (!mr_str_starts_with(written, (mr_str){prefix, length}) || written.len == length ||
            written.ptr[length] != ':')
            return false;
        written = (mr_str){written.ptr + length + 1, written.len - length - 1};
    }
    return written.ptr[0] == name[0] && mr_str_equal(written, mr_str_from(name));
}

static void walk_in(void *data, const xmlChar *prefix, const xmlChar *name, int attribute_count,
                    const xmlChar **attributes)
{
    path_walk *walk = data;
    if (walk->depth++ == walk->matched && walk->matched < walk->path.count)
        walk->matched +=
            has_name(walk->path.items[walk->matched], (const char *)prefix, (const char *)name);
}

static void walk_out(void *data)
{
    path_walk *walk = data;
    walk->matched -= walk->depth-- == walk->matched;
}

static void walk_text(void *data, mr_str text)
{
    path_walk *walk = data;
    if (walk->matched == walk->path.count)
        mr_buf_append(walk->out, text);
}

mr_status mr_xml_select_path(mr_xml_parser *parser, const mr_record *fragment, mr_str_list path,
                             mr_buf *out, mr_error *err)
{
    static const mr_xml_events events = {walk_in, walk_out, walk_text};
    return mr_xml_parse(parser, fragment->bytes, fragment->line, &events,
                        &(path_walk){path, .out = out}, err);
}

struct mr_xpath {
    xmlXPathContext *context;
    xmlXPathCompExpr *compiled;
    mr_buf text; /* Gathers a text node, which the parser reports in pieces. */
    xmlNode *open;
};

/* Each prefix is its own namespace, so that it matches as written. */
static xmlNs *namespace_of(xmlNode *node, const xmlChar *prefix)
{
    xmlNs *declared = prefix ? xmlSearchNs(node->doc, node, prefix) : NULL;
    return declared || !prefix ? declared : xmlNewNs(node, prefix, prefix);
}

static void register_prefixes(xmlXPathContext *context, const char *expression)
{
    g_auto(GStrv) words = g_strsplit_set(expression, " \t\r\n/[](),@|=!<>+*'\"", -1);
    for (char **word = words; *word; word++) {
        char *axis = strstr(*word, "::");
        char *prefix = axis ? axis + 2 : *word;
        char *colon = strchr(prefix, ':');
        if (colon && colon > prefix) {
            *colon = '\0';
            xmlXPathRegisterNs(context, BAD_CAST prefix, BAD_CAST prefix);
        }
    }
}

static void end_text(mr_xpath *xpath)
{
    if (xpath->text.len)
        xmlAddChild(xpath->open, xmlNewDocTextLen(xpath->open->doc, BAD_CAST xpath->text.data,
                                                  (int)xpath->text.len));
    xpath->text.len = 0;
}

static void build_element(void *data, const xmlChar *prefix, const xmlChar *name,
                          int attribute_count, const xmlChar **attributes)
{
    mr_xpath *xpath = data;
    end_text(xpath);
    xmlNode *node = xpath->open =
        xmlAddChild(xpath->open, xmlNewDocNode(xpath->open->doc, NULL, name, NULL));
    xmlSetNs(node, namespace_of(node, prefix));
    for (; attribute_count--; attributes += 5) {
        g_autofree char *value =
            g_strndup((const char *)attributes[3], (size_t)(attributes[4] - attributes[3]));
        xmlNewNsProp(node, namespace_of(node, attributes[1]), attributes[0], BAD_CAST value);
    }
}

static void close_element(void *data)
{
    mr_xpath *xpath = data;
    end_text(xpath);
    xpath->open = xpath->open->parent;
}

static void gather_text(void *data, mr_str text)
{
    mr_buf_append(&((mr_xpath *)data)->text, text);
}

static void ignore_error(void *data, xmlError *error)
{
}

static MR_PRINTF(2, 3) void ignore_message(void *data, const char *format, ...)
{
}

static mr_status evaluate(mr_xpath *xpath, xmlDoc *tree, mr_buf *out, mr_error *err)
{
    xpath->context->doc = tree;
    xpath->context->node = xmlDocGetRootElement(tree);
    xmlSetGenericErrorFunc(NULL, ignore_message);
    xmlXPathObject *result = xmlXPathCompiledEval(xpath->compiled, xpath->context);
    if (!result)
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "the XPath uses an unknown function or variable, or gives one the wrong arguments");
    xmlChar *text = xmlXPathCastToString(result);
    mr_buf_append(out, mr_str_from((const char *)text));
    xmlFree(text);
    xmlXPathFreeObject(result);
    return MR_OK;
}

mr_status mr_xml_select_xpath(mr_xml_parser *parser, const mr_record *fragment, mr_xpath *xpath,
                              mr_buf *out, mr_error *err)
{
    static const mr_xml_events events = {build_element, close_element, gather_text};
    xmlDoc *tree = xmlNewDoc(NULL);
    xpath->open = (xmlNode *)tree;
    xpath->text.len = 0;
    mr_status status = mr_xml_parse(parser, fragment->bytes, fragment->line, &events, xpath, err);
    if (status == MR_OK)
        status = evaluate(xpath, tree, out, err);
    xmlFreeDoc(tree);
    return status;
}

mr_status mr_xpath_compile(const char *expression, mr_xpath **compiled, mr_error *err)
{
    mr_xpath *xpath = g_new0(mr_xpath, 1);
    xpath->context = xmlXPathNewContext(NULL);
    xpath->context->error = ignore_error;
    register_prefixes(xpath->context, expression);
    xpath->compiled = xmlXPathCtxtCompile(xpath->context, BAD_CAST expression);
    if (!xpath->compiled) {
        mr_fail(err, MR_ERR_CONFIG, "'%s' is not valid XPath 1.0: it goes wrong at character %d",
                expression, xpath->context->lastError.int1 + 1);
        mr_xpath_free(xpath);
        return err->status;
    }
    *compiled = xpath;
    return MR_OK;
}

void mr_xpath_free(mr_xpath *xpath)
{
    if (!xpath)
        return;
    xmlXPathFreeCompExpr(xpath->compiled);
    xmlResetError(&xpath->context->lastError);
    xmlXPathFreeContext(xpath->context);
    mr_buf_free(&xpath->text);
    g_free(xpath);
}
