/* A short cut past the HTML5 parser for fragments that need no repair, as rich-text fields hold. */
#ifndef MR_FORMATS_HTML_FRAGMENT_H
#define MR_FORMATS_HTML_FRAGMENT_H

#include "formats/html/tree.h"

/* Gives the tree that HTML5 would, or returns false at the first thing that it is not sure of.
   The text has no NUL. The tree points into it, `nodes` and `arena`. */
bool mr_html_parse_fragment(mr_str text, size_t max_depth, mr_buf *nodes, mr_arena *arena,
                            mr_html_tree *tree);

#endif
