/* CSS selectors in jsoup's dialect. */
#ifndef MR_FORMATS_HTML_SELECTOR_H
#define MR_FORMATS_HTML_SELECTOR_H

#include "formats/html/tree.h"
#include "millrace/options.h"

typedef struct mr_selector mr_selector;

/* The selector lasts as long as the job, and threads may share it. Fails with MR_ERR_CONFIG. */
mr_status mr_selector_compile(mr_setup *setup, const char *text, const mr_selector **selector,
                              mr_error *err);

typedef struct {
    mr_html_tree tree;
    mr_str base; /* See mr_html_base. */
    mr_arena *arena;
    mr_buf *buffer;
} mr_html_page;

/* Gives a flag for each node, in the page's arena. Fails when a regex takes too long. */
mr_status mr_selector_match(const mr_selector *selector, const mr_html_page *page,
                            const bool **matched, mr_error *err);

#endif
