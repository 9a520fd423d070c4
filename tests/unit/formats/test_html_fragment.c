/* The short cut for plain fragments, against the HTML5 parser. */
#include "formats/html/fragment.h"
#include "unit.h"

#define PICK(dice, list) (list)[g_rand_int_range(dice, 0, MR_COUNT(list))]

enum {
    MAX_DEPTH = 9
};

/* clang-format off */
static const char *const names[] = {
    "p", "p", "a", "a", "li", "li", "ul", "ul", "ol", "b", "b", "b", "i", "em", "strong", "span",
    "br", "img", "code", "div", "h1", "h2", "h6", "u", "s", "sub", "sup", "small", "font", "abbr",
    "cite", "q", "mark", "time", "kbd", "del", "ins", "hr", "blockquote", "figure", "figcaption",
    "section", "article", "aside", "header", "footer", "nav", "pre", "body", "P", "x-y"};
static const char *const attributes[] = {
    "", "", "", "", "", "", "", "", "", "", " ", "/", " /", " a", " a=''", " a=\"x 'y' <>\"",
    " data-1='é&amp;'\n", " a='\r\n\r'", " b c", " a a='2'", " a=b", " a ='1'", " a='&amp=1'"};
static const char *const texts[] = {
    "x", "two words", " ", "\n", "\r\n", "\r", "\t\f", "é検😀", "a > b", "\1", "\uFEFF", "\uFFFE",
    "a line that is longer than one block of bytes", "&amp;", "&lt;&gt;", "&nbsp;", "&quot;&apos;",
    "&ndash;&mdash;&hellip;", "&lsquo;&rsquo;&ldquo;&rdquo;", "&#39;", "&#xe9;", "&#x2019;", "&#32;",
    "&#150;", "&#;", "&#x;", "&amp", "& ", "<", "</p>", "</b>", "<b>", "<li>", "<a href='"};
/* clang-format on */

static void add_markup(GString *out, GRand *dice, int depth)
{
    for (int count = g_rand_int_range(dice, 0, depth ? 3 : 2); count > 0; count--) {
        if (!depth || g_rand_int_range(dice, 0, 3) == 0) {
            g_string_append(out, PICK(dice, texts));
            continue;
        }
        const char *name = PICK(dice, names);
        g_string_append_printf(out, "<%s%s>", name, PICK(dice, attributes));
        add_markup(out, dice, depth - 1);
        if (!(mr_html_traits(MR_HTML_IN_HTML, mr_str_from(name)) & MR_TAG_VOID))
            g_string_append_printf(out, "</%s>", name);
    }
}

static char *describe(const char *markup, mr_html_tree tree)
{
    GString *out = g_string_new(markup);
    for (const mr_html_node *node = tree.nodes; node < tree.nodes + tree.count; node++) {
        g_string_append_printf(out, "\n%d %d [%.*s] %td %td %td", node->kind, node->traits,
                               MR_STR_ARG(node->text), node->end - node,
                               node->parent ? node - node->parent : 0,
                               node->previous ? node - node->previous : 0);
        for (size_t i = 0; i < node->attribute_count; i++) {
            mr_html_attribute attribute = node->attributes[i];
            g_string_append_printf(out, " %.*s", MR_STR_ARG(attribute.name));
            if (attribute.value.ptr)
                g_string_append_printf(out, "=[%.*s]", MR_STR_ARG(attribute.value));
        }
    }
    return g_string_free(out, false);
}

TEST(gives_the_same_tree_or_declines)
{
    mr_error err;
    mr_html_parser *parser;
    assert_int_equal(mr_html_parser_new(MAX_DEPTH, &parser, &err), MR_OK);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    mr_arena *arena = mr_arena_new();
    mr_buf nodes = {0};
    int with_elements = 0;
    for (int i = 0; i < 100000; i++, mr_arena_reset(arena)) {
        g_autoptr(GString) page = g_string_new("<html>"); /* The short cut declines this. */
        add_markup(page, dice, g_rand_int_range(dice, 1, MAX_DEPTH));
        const char *markup = page->str + strlen("<html>");
        mr_html_tree tree;
        if (!mr_html_parse_fragment(mr_str_from(markup), MAX_DEPTH, &nodes, arena, &tree))
            continue;
        with_elements += strchr(markup, '<') != NULL;
        g_autofree char *actual = describe(markup, tree);
        assert_int_equal(mr_html_parse(parser, mr_str_from(page->str), &tree, &err), MR_OK);
        g_autofree char *expected = describe(markup, tree);
        assert_string_equal(actual, expected);
    }
    assert_true(with_elements > 10000);
    mr_buf_free(&nodes);
    mr_arena_free(arena);
    mr_html_parser_free(parser);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_same_tree_or_declines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
