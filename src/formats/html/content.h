/* What an element holds, as jsoup gives it. */
#ifndef MR_FORMATS_HTML_CONTENT_H
#define MR_FORMATS_HTML_CONTENT_H

#include "formats/html/tree.h"

/* Each of these empties `buffer`, and returns a slice of it. */
typedef mr_str mr_html_reader(const mr_html_node *element, mr_buf *buffer);

/* As a reader sees it: white space is reduced, and blocks are set apart. */
mr_html_reader mr_html_text, mr_html_own_text;
/* As it was written. */
mr_html_reader mr_html_whole_text, mr_html_whole_own_text;
/* Scripts, styles and comments. */
mr_html_reader mr_html_data;
/* Indented markup. */
mr_html_reader mr_html_inner, mr_html_outer;

bool mr_html_is_blank_text(const mr_html_node *node);
bool mr_html_has_text(const mr_html_node *element);

/* Absent when the element lacks it. The name is in any letter case. */
mr_str mr_html_attribute_value(const mr_html_node *element, mr_str name);
/* The `href` of the first <base> that has one, else absent. */
mr_str mr_html_base(const mr_html_tree *tree);
/* The same as mr_html_attribute_value, but that "abs:href" is `href` as an absolute URL, or absent
   if it cannot be made one. The result may be a slice of `buffer`. */
mr_str mr_html_read_attribute(const mr_html_node *element, mr_str name, mr_str base,
                              mr_buf *buffer);

#endif
