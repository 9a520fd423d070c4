/* Selecting text from XML. */
#include "formats/xml_select.h"

#include <glib.h>
#include <libxml/xpathInternals.h>
#include <math.h>

enum {
    /* An expression may take this many of libxml2's operations, and this many for each element. */
    BASE_OPERATIONS = 1 << 25,
    OPERATIONS_PER_ELEMENT = 1000,
};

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
    mr_xml_tree fragment;
    mr_buf text;
};

static void register_prefixes(xmlXPathContext *context, const char *expression)
{
    g_auto(GStrv) words = g_strsplit_set(expression, " \t\r\n/[](),@|=!<>+*'\"", -1);
    for (char **word = words; *word; word++) {
        char *axis = strstr(*word, "::");
        char *prefix = axis ? axis + 2 : *word;
        char *colon = strchr(prefix, ':');
        if (colon && colon > prefix) {
            *colon = '\0';
            xmlXPathRegisterNs(context, BAD_CAST prefix, mr_xml_namespace_of(BAD_CAST prefix));
        }
    }
}

static void ignore_error(void *data, xmlError *error)
{
}

static MR_PRINTF(2, 3) void ignore_message(void *data, const char *format, ...)
{
}

static mr_status evaluate(mr_xpath *xpath, const mr_xml_tree *tree, xmlNode *start,
                          xmlXPathObject **result, mr_error *err)
{
    xmlXPathContext *context = xpath->context;
    context->doc = tree->document;
    context->node = start;
    context->depth = 0;
    context->opCount = 0;
    context->opLimit = BASE_OPERATIONS + OPERATIONS_PER_ELEMENT * (unsigned long)tree->elements;
    xmlSetGenericErrorFunc(NULL, ignore_message);
    *result = xmlXPathCompiledEval(xpath->compiled, context);
    if (*result)
        return MR_OK;
    if (context->opCount >= context->opLimit)
        return mr_fail(err, MR_ERR_DOCUMENT, "the XPath takes more than %lu steps",
                       context->opLimit);
    return mr_fail(
        err, MR_ERR_DOCUMENT,
        "the XPath uses an unknown function or variable, or gives one the wrong arguments");
}

static void append_string_value(mr_buf *out, xmlXPathObject *result)
{
    /* libxml2 would give a large whole number an exponent, which XPath forbids. */
    double number = result->floatval;
    if (result->type == XPATH_NUMBER && isfinite(number) && number == floor(number)) {
        mr_buf_printf(out, "%.0f", number + 0.0);
        return;
    }
    xmlChar *text = xmlXPathCastToString(result);
    mr_buf_append(out, mr_str_from((const char *)text));
    xmlFree(text);
}

mr_status mr_xml_select_xpath(mr_xml_parser *parser, const mr_record *fragment, mr_xpath *xpath,
                              mr_buf *out, mr_error *err)
{
    mr_xml_tree *tree = &xpath->fragment;
    xmlXPathObject *result;
    mr_xml_tree_reset(tree);
    MR_TRY(mr_xml_parse(parser, fragment->bytes, fragment->line, &mr_xml_tree_events, tree, err));
    MR_TRY(evaluate(xpath, tree, xmlDocGetRootElement(tree->document), &result, err));
    append_string_value(out, result);
    xmlXPathFreeObject(result);
    return MR_OK;
}

mr_status mr_xpath_select_all(mr_xpath *xpath, const mr_xml_tree *tree, size_t max_bytes,
                              mr_builder *texts, mr_error *err)
{
    xmlXPathObject *result;
    MR_TRY(evaluate(xpath, tree, (xmlNode *)tree->document, &result, err));
    bool has_nodes = result->type == XPATH_NODESET;
    int count = has_nodes ? xmlXPathNodeSetGetLength(result->nodesetval) : 1;
    size_t size = 0;
    for (int i = 0; i < count && size <= max_bytes; i++) {
        xpath->text.len = 0;
        if (has_nodes)
            mr_xml_append_text(&xpath->text, result->nodesetval->nodeTab[i]);
        else
            append_string_value(&xpath->text, result);
        size += xpath->text.len;
        mr_builder_add_text(texts, mr_arena_copy(texts->arena, mr_buf_str(&xpath->text)));
    }
    xmlXPathFreeObject(result);
    return size <= max_bytes
               ? MR_OK
               : mr_fail(err, MR_ERR_DOCUMENT, "the results are larger than limits.maxRecordBytes");
}

mr_status mr_xpath_compile(const char *expression, mr_xpath **compiled, mr_error *err)
{
    mr_xpath *xpath = g_new0(mr_xpath, 1);
    xpath->context = xmlXPathNewContext(NULL);
    xpath->context->error = ignore_error;
    xmlXPathContextSetCache(xpath->context, 1, -1, 0);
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
    mr_xml_tree_clear(&xpath->fragment);
    mr_buf_free(&xpath->text);
    g_free(xpath);
}
