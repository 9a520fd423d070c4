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
    MAX_REMEMBERED_NAMES = 1 << 16,
    MAX_NAMES = 100000, /* Its table of names stops growing, so each costs more than the last. */
    /* As in Java. libxml2 compares each with all before it, and reports none until then. */
    MAX_ATTRIBUTES = 10000,
    SHORTEST_ATTRIBUTE = sizeof " a=''" - 1,
};

struct mr_xml_parser {
    xmlParserCtxt *context;
    xmlDoc *declarations; /* NULL without a DOCTYPE. */
    xmlDoc *stand_ins;    /* For entities that only another file could expand. */
    size_t max_depth;

    const mr_xml_events *events;
    void *data;
    const mr_stream *stream;
    uint64_t first_line;
    size_t depth;
    size_t expansion_left;
    mr_error *err;
    bool has_failed;
    bool met_limit;
};

static void on_error(void *argument, xmlError *error)
{
    mr_xml_parser *parser = argument;
    /* Lesser errors are about namespaces, whose declarations may lie outside the fragment. */
    if (error->level < XML_ERR_FATAL || parser->has_failed)
        return;
    parser->has_failed = true;
    /* It would read on, beyond the reach of the limits. xmlStopParser is not safe here. */
    parser->context->instate = XML_PARSER_EOF;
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

static void stop_at_limit(mr_xml_parser *parser)
{
    parser->has_failed = parser->met_limit = true;
    xmlStopParser(parser->context);
}

static void check_names(mr_xml_parser *parser)
{
    if (MR_LIKELY(xmlDictSize(parser->context->dict) <= MAX_REMEMBERED_NAMES + MAX_NAMES) ||
        parser->has_failed)
        return;
    mr_fail(parser->err, MR_ERR_DOCUMENT, "XML has more than %d different names", MAX_NAMES);
    stop_at_limit(parser);
}

static void on_start(void *argument, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    mr_xml_parser *parser = argument;
    if (++parser->depth > parser->max_depth && !parser->has_failed) {
        mr_fail(parser->err, MR_ERR_DOCUMENT, "XML is nested more than %zu deep (limits.maxDepth)",
                parser->max_depth);
        stop_at_limit(parser);
    }
    check_names(parser);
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

static void on_instruction(void *argument, const xmlChar *target, const xmlChar *text)
{
    mr_xml_parser *parser = argument;
    check_names(parser);
    if (!parser->has_failed && parser->events->aside)
        parser->events->aside(parser->data, target, mr_str_from((const char *)text));
}

static void on_comment(void *argument, const xmlChar *text)
{
    on_instruction(argument, NULL, text);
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
    parser->has_failed = parser->met_limit = true;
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
    parser->declarations = xmlCtxtReadDoc(context, BAD_CAST document, NULL, NULL,
                                          XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
    const xmlError *error = xmlCtxtGetLastError(context);
    if (!parser->declarations)
        mr_fail(err, MR_ERR_DOCUMENT, "invalid DOCTYPE: %.*s",
                MR_STR_ARG(mr_text_trim(mr_str_from(error ? error->message : NULL))));
    xmlFreeParserCtxt(context);
    return parser->declarations ? MR_OK : err->status;
}

static void open_context(mr_xml_parser *parser)
{
    parser->context = xmlNewParserCtxt();
    *parser->context->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                            .startElementNs = on_start,
                                            .endElementNs = on_end,
                                            .characters = on_text,
                                            .ignorableWhitespace = on_text,
                                            .comment = on_comment,
                                            .processingInstruction = on_instruction,
                                            .getEntity = on_entity,
                                            .serror = on_error};
    parser->context->userData = parser;
}

mr_status mr_xml_parser_new(mr_str doctype, size_t max_depth, mr_xml_parser **made, mr_error *err)
{
    mr_xml_parser *parser = mr_alloc_apart(sizeof *parser);
    if (doctype.len && read_declarations(parser, doctype, err) != MR_OK) {
        free(parser);
        return err->status;
    }
    parser->max_depth = max_depth;
    open_context(parser);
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

/* The limits above stand in for libxml2's own, which XML_PARSE_HUGE lifts. */
#define PARSE_OPTIONS (XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE)

static void begin(mr_xml_parser *parser, size_t length, uint64_t first_line,
                  const mr_xml_events *events, void *data, mr_error *err)
{
    /* libxml2 keeps every name that it has seen. */
    if (xmlDictSize(parser->context->dict) > MAX_REMEMBERED_NAMES) {
        xmlFreeParserCtxt(parser->context);
        open_context(parser);
    }
    parser->events = events;
    parser->data = data;
    parser->first_line = first_line;
    parser->depth = 0;
    parser->expansion_left = EXPANSION_BYTES + EXPANSION_FACTOR * length;
    parser->err = err;
    parser->has_failed = parser->met_limit = false;
}

static mr_status outcome(const mr_xml_parser *parser)
{
    if (!parser->has_failed && !parser->context->wellFormed)
        return mr_fail(parser->err, MR_ERR_DOCUMENT, "invalid XML");
    return parser->has_failed ? parser->err->status : MR_OK;
}

/* `tag` follows a `<`, and holds no other. */
static size_t count_attributes(mr_str tag)
{
    if (strchr("!?/", tag.ptr[0]))
        return 0;
    size_t count = 0;
    for (const char *at = tag.ptr, *end = at + tag.len; at < end && *at != '>'; at++) {
        if (*at != '"' && *at != '\'')
            continue;
        count++;
        if (!(at = memchr(at + 1, *at, (size_t)(end - at - 1))))
            break;
    }
    return count;
}

/* No tag holds a `<`, so only long stretches without one are looked at. */
static bool has_too_many_attributes(mr_str text)
{
    const size_t stretch = (size_t)MAX_ATTRIBUTES * SHORTEST_ATTRIBUTE;
    const char *end = text.ptr + text.len;
    for (const char *start = text.ptr; (size_t)(end - start) > stretch;) {
        const char *next = memrchr(start, '<', stretch);
        if (!next) {
            next = memchr(start, '<', (size_t)(end - start));
            if (start > text.ptr &&
                count_attributes(mr_str_between(start, next ? next : end)) > MAX_ATTRIBUTES)
                return true;
        }
        start = next ? next + 1 : end;
    }
    return false;
}

mr_status mr_xml_parse(mr_xml_parser *parser, mr_str text, uint64_t first_line,
                       const mr_xml_events *events, void *data, mr_error *err)
{
    begin(parser, text.len, first_line, events, data, err);
    if ((parser->met_limit = has_too_many_attributes(text)))
        return mr_fail(err, MR_ERR_DOCUMENT, "an XML element has more than %d attributes",
                       MAX_ATTRIBUTES);
    xmlFreeDoc(xmlCtxtReadMemory(parser->context, text.ptr, (int)text.len, NULL, NULL,
                                 PARSE_OPTIONS | XML_PARSE_IGNORE_ENC));
    return outcome(parser);
}

static void forget_declarations(mr_xml_parser *parser)
{
    xmlFreeDoc(parser->declarations);
    xmlFreeDoc(parser->stand_ins);
    parser->declarations = parser->stand_ins = NULL;
}

static int read_stream(void *argument, char *bytes, int capacity)
{
    mr_xml_parser *parser = argument;
    size_t count = 0;
    bool ended = false;
    if (!parser->has_failed)
        parser->has_failed = parser->stream->read(parser->stream->state, bytes, (size_t)capacity,
                                                  &count, &ended, parser->err) != MR_OK;
    return parser->has_failed ? 0 : (int)count;
}

mr_status mr_xml_parse_stream(mr_xml_parser *parser, const mr_stream *stream,
                              const mr_xml_events *events, void *data, mr_error *err)
{
    forget_declarations(parser);
    begin(parser, 0, 1, events, data, err);
    parser->stream = stream;
    xmlFreeDoc(
        xmlCtxtReadIO(parser->context, read_stream, NULL, parser, NULL, NULL, PARSE_OPTIONS));
    return outcome(parser);
}

mr_str mr_xml_attribute(int count, const xmlChar **attributes, const char *name)
{
    bool wants_prefix = *name == ':';
    for (; count > 0; count--, attributes += 5) {
        if ((!wants_prefix || attributes[1]) &&
            xmlStrEqual(attributes[0], BAD_CAST name + wants_prefix))
            return mr_str_between((const char *)attributes[3], (const char *)attributes[4]);
    }
    return MR_STR_NONE;
}

static const char *past(const char *from, const char *end, const char *token)
{
    const char *found = memmem(from, (size_t)(end - from), token, strlen(token));
    return found ? found + strlen(token) : end;
}

/* The length of the text up to the end of its DOCTYPE; 0 when it has none. */
static size_t doctype_end(mr_str text)
{
    size_t open = 0; /* Declarations, the DOCTYPE among them. */
    for (const char *p = text.ptr, *end = p + text.len; p < end;) {
        mr_str rest = mr_str_between(p++, end);
        if (mr_str_starts_with(rest, MR_STR("<!--")))
            p = past(p + 3, end, "-->");
        else if (mr_str_starts_with(rest, MR_STR("<?")))
            p = past(p, end, "?>");
        else if (mr_str_starts_with(rest, MR_STR("<!")))
            open++;
        else if (!open && !g_ascii_isspace(*rest.ptr))
            break;
        else if (*rest.ptr == '"' || *rest.ptr == '\'')
            p = past(p, end, (char[]){*rest.ptr, '\0'});
        else if (*rest.ptr == '>' && --open == 0)
            return (size_t)(p - text.ptr);
    }
    return 0;
}

mr_status mr_xml_parse_document(mr_xml_parser *parser, mr_str text, const mr_xml_events *events,
                                void *data, mr_error *err)
{
    forget_declarations(parser);
    parser->met_limit = false;
    size_t prolog = doctype_end(text);
    uint64_t line = 1;
    for (size_t i = 0; i < prolog; i++)
        line += text.ptr[i] == '\n';
    if (prolog)
        MR_TRY(read_declarations(parser, (mr_str){text.ptr, prolog}, err));
    if (prolog == text.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "invalid XML: it has no root element");
    return mr_xml_parse(parser, (mr_str){text.ptr + prolog, text.len - prolog}, line, events, data,
                        err);
}

bool mr_xml_parser_met_limit(const mr_xml_parser *parser)
{
    return parser->met_limit;
}
