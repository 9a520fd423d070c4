/*
 * Parsing one XML fragment after another with libxml2. Nothing external is loaded, and entities
 * expand only so far. A parser belongs to one thread.
 */
#ifndef MR_FORMATS_XML_PARSER_H
#define MR_FORMATS_XML_PARSER_H

#include <libxml/parser.h>

#include "millrace/input.h"

typedef struct mr_xml_parser mr_xml_parser;

/* `attributes` has five pointers for each: name, prefix, URI, and the value's start and end. */
typedef struct {
    void (*start)(void *data, const xmlChar *prefix, const xmlChar *name, int attribute_count,
                  const xmlChar **attributes);
    void (*end)(void *data);
    void (*text)(void *data, mr_str text);
    /* Optional: a processing instruction or, when `target` is NULL, a comment. */
    void (*aside)(void *data, const xmlChar *target, mr_str text);
} mr_xml_events;

/* `doctype` declares the entities that fragments may use; it can be empty. */
mr_status mr_xml_parser_new(mr_str doctype, size_t max_depth, mr_xml_parser **parser,
                            mr_error *err);
void mr_xml_parser_free(mr_xml_parser *parser);
/* Fails with MR_ERR_DOCUMENT, counting lines from `first_line`. `text` is valid UTF-8. */
mr_status mr_xml_parse(mr_xml_parser *parser, mr_str text, uint64_t first_line,
                       const mr_xml_events *events, void *data, mr_error *err);
/* The same for a whole document, whose own DOCTYPE replaces the parser's. Its declared encoding is
   ignored. */
mr_status mr_xml_parse_document(mr_xml_parser *parser, mr_str text, const mr_xml_events *events,
                                void *data, mr_error *err);
/* The same for a document of any length, in the encoding that it declares. It can use no entities
   of its own. The stream is not closed. */
mr_status mr_xml_parse_stream(mr_xml_parser *parser, const mr_stream *stream,
                              const mr_xml_events *events, void *data, mr_error *err);
/* An attribute of a `start` event, by its local name; ":id" is an `id` that has a prefix. */
mr_str mr_xml_attribute(int count, const xmlChar **attributes, const char *name);
/* Whether the last parse failed at a limit, and not because the XML is invalid. */
bool mr_xml_parser_met_limit(const mr_xml_parser *parser);

#endif
