/* Taking text from an XML fragment, by a literal path or by XPath. Namespaces are off: names match
   as they are written, prefix and all. */
#ifndef MR_FORMATS_XML_SELECT_H
#define MR_FORMATS_XML_SELECT_H

#include "formats/xml_tree.h"
#include "millrace/publisher.h"

/* Appends all the text at or under `path`, the names from the fragment's root down. */
mr_status mr_xml_select_path(mr_xml_parser *parser, const mr_record *fragment, mr_str_list path,
                             mr_buf *out, mr_error *err);

/* A compiled expression, which belongs to one thread. */
typedef struct mr_xpath mr_xpath;

mr_status mr_xpath_compile(const char *expression, mr_xpath **xpath, mr_error *err);
void mr_xpath_free(mr_xpath *xpath);
/* Appends the expression's string value, with the fragment's root element as its context. */
mr_status mr_xml_select_xpath(mr_xml_parser *parser, const mr_record *fragment, mr_xpath *xpath,
                              mr_buf *out, mr_error *err);
/* Adds to `texts` the string value of each node that the expression selects, or its own if it is a
   string, a number or a truth value. The document is its context. They may come to `max_bytes`. */
mr_status mr_xpath_select_all(mr_xpath *xpath, const mr_xml_tree *tree, size_t max_bytes,
                              mr_builder *texts, mr_error *err);

#endif
