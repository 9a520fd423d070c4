/* libxml2's SAX parser, kept within bounds. */
#include "formats/xml_parser.h"

#include <glib.h>
#include <libxml/entities.h>

#include "millrace/text.h"

enum {
    /* Entities may add this many bytes, and this many times the fragment's own. */
    EXPANSION_BYTES = 1 << 20,
    EXPANSION_FACTOR = 10,
    REFERENCE_COST = 32, /* So that empty entities count too. */
};

struct mr_xml_parser {
    xmlParserCtxt *context;
    xmlDoc *declarations; /* NULL without a DOCTYPE. */
    xmlDoc *stand_ins;    /* For entities that only another file could expand. */
    size_t max_depth;

    const mr_xml_events *events;
    void *data;
    uint64_t first_line;
    size_t depth;
    size_t expansion_left;
    mr_error *err;
    bool has_failed;
};

static void on_error(void *argument, xmlError *error)
{
    mr_xml_parser *parser = argument;
    /* Lesser errors are about namespaces, whose declarations may lie outside the fragment. */
    if (error->level < XML_ERR_FATAL || parser->has_failed)
        return;
    parser->has_failed = true;
    /* The numbers in this message count from the fragment. */
    if (error->code == XML_ERR_TAG_NAME_MISMATCH && error->str1 && error->str2)
        mr_fail(parser->err, MR_ERR_DOCUMENT, "expected </%s>, found </%s>", error->str1,
                error->str2);
    else
        mr_fail(parser->err, MR_ERR_DOCUMENT, "%.*s",
                MR_STR_ARG(mr_text_trim(mr_str_from(error->message))));
    mr_error_prefix(parser->err, "invalid XML on line %" G_GUINT64_FORMAT,
                    parser->first_line + (uint64_t)MAX(error->line, 1) - 1);
}

static void on_start(void *argument, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    mr_xml_parser *parser = argument;
    if (++parser->depth > parser->max_depth && !parser->has_failed) {
        parser->has_failed = true;
        mr_fail(parser->err, MR_ERR_DOCUMENT, "XML is nested more than %zu deep (limits.maxDepth)",
                parser->max_depth);
        xmlStopParser(parser->context);
    }
    if (!parser->has_failed)
        parser->events->start(parser->data, prefix, name, attribute_count, attributes);
}

static void on_end(void *argument, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    mr_xml_parser *parser = argument;
    parser->depth--;
    if (!parser->has_failed)
        parser->events->end(parser->data);
}

static void on_text(void *argument, const xmlChar *text, int length)
{
    mr_xml_parser *parser = argument;
    if (!parser->has_failed)
        parser->events->text(parser->data, (mr_str){(const char *)text, (size_t)length});
}

/* An entity that expands to its own reference, as text. */
static xmlEntity *stand_in(mr_xml_parser *parser, const xmlChar *name)
{
    if (!parser->stand_ins) {
        parser->stand_ins = xmlNewDoc(NULL);
        xmlCreateIntSubset(parser->stand_ins, BAD_CAST "stand-ins", NULL, NULL);
    }
    xmlEntity *entity = xmlGetDocEntity(parser->stand_ins, name);
    g_autofree char *reference = entity ? NULL : g_strdup_printf("&amp;%s;", name);
    return entity ? entity
                  : xmlAddDocEntity(parser->stand_ins, name, XML_INTERNAL_GENERAL_ENTITY, NULL,
                                    NULL, BAD_CAST reference);
}

static xmlEntity *on_entity(void *argument, const xmlChar *name)
{
    mr_xml_parser *parser = argument;
    if (!parser->declarations || parser->has_failed)
        return NULL;
    xmlEntity *entity = xmlGetDocEntity(parser->declarations, name);
    const xmlDtd *dtd = parser->declarations->intSubset;
    if (entity ? entity->etype != XML_INTERNAL_GENERAL_ENTITY
               : dtd && (dtd->SystemID || dtd->pentities))
        entity = stand_in(parser, name);
    size_t cost = entity ? (size_t)entity->length + REFERENCE_COST : 0;
    if (cost <= parser->expansion_left) {
        parser->expansion_left -= cost;
        return entity;
    }
    parser->has_failed = true;
    mr_fail(parser->err, MR_ERR_DOCUMENT,
            "entities expand to more than 1 MiB plus %d times the record's size", EXPANSION_FACTOR);
    return NULL;
}

static void ignore_error(void *argument, xmlError *error)
{
}

static mr_status read_declarations(mr_xml_parser *parser, mr_str doctype, mr_error *err)
{
    g_autofree char *document = g_strdup_printf("%.*s<root/>", MR_STR_ARG(doctype));
    xmlParserCtxt *context = xmlNewParserCtxt();
    context->sax->serror = ignore_error;
    parser->declarations = xmlCtxtReadDoc(context, BAD_CAST document, NULL, NULL, XML_PARSE_NONET);
    const xmlError *error = xmlCtxtGetLastError(context);
    if (!parser->declarations)
        mr_fail(err, MR_ERR_DOCUMENT, "invalid DOCTYPE: %.*s",
                MR_STR_ARG(mr_text_trim(mr_str_from(error ? error->message : NULL))));
    xmlFreeParserCtxt(context);
    return parser->declarations ? MR_OK : err->status;
}

mr_status mr_xml_parser_new(mr_str doctype, size_t max_depth, mr_xml_parser **made, mr_error *err)
{
    mr_xml_parser *parser = mr_alloc_apart(sizeof *parser);
    if (doctype.len && read_declarations(parser, doctype, err) != MR_OK) {
        free(parser);
        return err->status;
    }
    parser->max_depth = max_depth;
    parser->context = xmlNewParserCtxt();
    *parser->context->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                            .startElementNs = on_start,
                                            .endElementNs = on_end,
                                            .characters = on_text,
                                            .ignorableWhitespace = on_text,
                                            .getEntity = on_entity,
                                            .serror = on_error};
    parser->context->userData = parser;
    *made = parser;
    return MR_OK;
}

void mr_xml_parser_free(mr_xml_parser *parser)
{
    if (!parser)
        return;
    xmlFreeParserCtxt(parser->context);
    xmlFreeDoc(parser->declarations);
    xmlFreeDoc(parser->stand_ins);
    free(parser);
}

mr_status mr_xml_parse(mr_xml_parser *parser, mr_str text, uint64_t first_line,
                       const mr_xml_events *events, void *data, mr_error *err)
{
    parser->events = events;
    parser->data = data;
    parser->first_line = first_line;
    parser->depth = 0;
    parser->expansion_left = EXPANSION_BYTES + EXPANSION_FACTOR * text.len;
    parser->err = err;
    parser->has_failed = false;
    /* The limits above stand in for libxml2's own, which XML_PARSE_HUGE lifts. */
    xmlFreeDoc(xmlCtxtReadMemory(parser->context, text.ptr, (int)text.len, NULL, NULL,
                                 XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE));
    if (!parser->has_failed && !parser->context->wellFormed)
        return mr_fail(err, MR_ERR_DOCUMENT, "invalid XML");
    return parser->has_failed ? err->status : MR_OK;
}
