/* HOCON's words: white space, comments, strings and paths. */
#ifndef MR_CONFIG_SCANNER_H
#define MR_CONFIG_SCANNER_H

#include "config/loader.h"

typedef struct {
    mr_loader *loader;
    const char *at;
    mr_place place;
    mr_buf text; /* Where strings are decoded. */
} mr_scanner;

/* Passes `word` if it comes next. */
bool mr_scan_word(mr_scanner *scanner, const char *word);
/* White space within the line. */
mr_str mr_scan_spaces(mr_scanner *scanner);
/* White space, comments and line ends; returns whether a line ended. */
bool mr_scan_blank(mr_scanner *scanner);
/* Empty when no unquoted text comes next. */
mr_str mr_scan_unquoted(mr_scanner *scanner);

/* These return false once they have reported an error. */

/* From its opening quote, appends a quoted or triple-quoted string to `text`. */
bool mr_scan_quoted(mr_scanner *scanner);
/* From its `u`, appends a \uXXXX escape, or a surrogate pair of them, to `text`. */
bool mr_scan_unicode_escape(mr_scanner *scanner);
/* `what` names the path in a message: "a key". */
bool mr_scan_path(mr_scanner *scanner, const char *what, mr_str_list *path);
/* Reports that `what` should have come next. */
bool mr_scan_expected(mr_scanner *scanner, const char *what);

#endif
