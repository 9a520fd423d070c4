/* Turning the bytes of an HTML page into text. */
#ifndef MR_FORMATS_HTML_CHARSET_H
#define MR_FORMATS_HTML_CHARSET_H

#include "formats/html/tree.h"

bool mr_html_charset_is_known(const char *charset);
/* Sets `*charset`, which starts as NULL, if a <meta> tag declares one that is known. */
mr_status mr_html_declared_charset(mr_html_parser *parser, mr_arena *arena, mr_str bytes,
                                   const char **charset, mr_error *err);
/*
 * The encoding is that of a byte-order mark, else `charset` unless that is NULL, else what a <meta>
 * tag declares, else UTF-8. Bytes that are invalid in it become U+FFFD. It may use `parser`.
 */
mr_status mr_html_decode(mr_html_parser *parser, mr_arena *arena, mr_str bytes, const char *charset,
                         mr_str *text, mr_error *err);

#endif
