/* HTML: any text is a page, the same with and without the short cut for fragments, and any
   selector that compiles can be matched against it. Input: a line of selector, and the page. */
#include "fuzz.h"

#include "config/setup.h"
#include "formats/html/content.h"
#include "formats/html/fragment.h"
#include "formats/html/selector.h"

static bool takes_short_cut;
static bool took_short_cut;

/* The linker sends the parser's calls to the second, and calls of the first to the real one. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__typeof__(mr_html_parse_fragment) __real_mr_html_parse_fragment;

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
bool __wrap_mr_html_parse_fragment(mr_str text, size_t max_depth, mr_buf *nodes, mr_arena *arena,
                                   mr_html_tree *tree)
{
    return took_short_cut = takes_short_cut &&
                            __real_mr_html_parse_fragment(text, max_depth, nodes, arena, tree);
}

static void select_from(const mr_html_page *page, const char *text)
{
    mr_workspace workspace;
    mr_workspace_init(&workspace);
    const mr_selector *selector;
    const bool *matched;
    mr_error err;
    if (mr_selector_compile(&(mr_setup){&workspace}, text, &selector, &err) != MR_OK)
        check_error(&err, MR_ERR_CONFIG);
    else if (mr_selector_match(selector, page, &matched, &err) != MR_OK)
        check_error(&err, MR_ERR_DOCUMENT);
    mr_workspace_clear(&workspace);
}

FUZZ(data, arena)
{
    static mr_html_parser *parser;
    static mr_buf buffer;
    mr_error err;
    CHECK(parser || mr_html_parser_new(50, &parser, &err) == MR_OK);
    mr_str selector = take_line(&data, arena);
    if (!is_setting(selector) || !is_utf8(data))
        return;
    mr_html_page page = {.arena = arena, .buffer = &buffer};
    takes_short_cut = true;
    if (mr_html_parse(parser, data, &page.tree, &err) != MR_OK) {
        check_error(&err, MR_ERR_DOCUMENT);
        return;
    }
    CHECK(is_utf8(mr_html_text(page.tree.nodes, &buffer)));
    mr_str markup = mr_arena_copy(arena, mr_html_inner(page.tree.nodes, &buffer));
    CHECK(is_utf8(markup));
    page.base = mr_html_base(&page.tree);
    select_from(&page, selector.ptr);
    if (took_short_cut) {
        takes_short_cut = false;
        CHECK(mr_html_parse(parser, data, &page.tree, &err) == MR_OK);
        check_same(mr_html_inner(page.tree.nodes, &buffer), markup);
    }
}
