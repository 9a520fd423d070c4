/* A short cut past libxml2, which reads text that is not ASCII one character at a time. */
#ifndef MR_FORMATS_XML_PLAIN_H
#define MR_FORMATS_XML_PLAIN_H

#include "formats/xml_tree.h"

/* Gives the tree that libxml2's events would, or returns false at the first thing that it is not
   sure of, leaving the tree to be reset. `text` is valid UTF-8. */
bool mr_xml_read_plain(mr_str text, size_t max_depth, mr_xml_tree *tree);

#endif
