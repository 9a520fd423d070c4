/* The short cut for plain XML, against libxml2, on random and often broken documents. */
#include "formats/xml_plain.h"
#include "unit.h"

enum {
    MAX_DEPTH = 4
};

static const char *const names[] = {"a", "ab", "B_1", "a-b", "_", "xmlns", "xml"};
static const char *const texts[] = {"x",
                                    " ",
                                    "\n",
                                    "\t",
                                    "é",
                                    "日本",
                                    "\xEF\xBF\xBD",
                                    "&amp;",
                                    "&lt;",
                                    "&gt;",
                                    ">",
                                    "]",
                                    "]]",
                                    "&quot;",
                                    "&apos;",
                                    "'",
                                    "\x7F",
                                    "\xC2\x85",
                                    "0123456789012345678901234567890"};
static const char *const oddities[] = {"<",
                                       ">",
                                       "/",
                                       "&",
                                       "&#65;",
                                       "&x;",
                                       "\r",
                                       "\r\n",
                                       "\1",
                                       "]]>",
                                       "\"",
                                       "'",
                                       "=",
                                       " ",
                                       ":",
                                       "1",
                                       ".",
                                       "é",
                                       "-",
                                       "<!--c-->",
                                       "<?p q?>",
                                       "<![CDATA[<]]>",
                                       "\n",
                                       "a",
                                       "<a",
                                       "</a>",
                                       "<a/>",
                                       " a=''",
                                       "\xEF\xBF\xBE",
                                       "\xEF\xBF\xBF"};

#define ANY(dice, list) (list)[g_rand_int_range(dice, 0, MR_COUNT(list))]

static void add(GString *out, GRand *dice, const char *piece)
{
    if (g_rand_int_range(dice, 0, 40) == 0)
        g_string_append(out, ANY(dice, oddities));
    if (g_rand_int_range(dice, 0, 200) != 0)
        g_string_append(out, piece);
}

static void add_element(GString *out, GRand *dice, int depth)
{
    const char *name = ANY(dice, names);
    add(out, dice, "<");
    add(out, dice, name);
    while (g_rand_int_range(dice, 0, 3) == 0) {
        const char *quote = g_rand_boolean(dice) ? "'" : "\"";
        const char *pieces[] = {" ", ANY(dice, names), "=", quote, ANY(dice, texts), quote};
        for (size_t i = 0; i < MR_COUNT(pieces); i++)
            add(out, dice, pieces[i]);
    }
    bool is_empty = g_rand_int_range(dice, 0, 4) == 0;
    add(out, dice, is_empty ? "/>" : ">");
    for (int parts = g_rand_int_range(dice, 0, 4); !is_empty && parts--;) {
        if (depth <= MAX_DEPTH && g_rand_boolean(dice))
            add_element(out, dice, depth + 1);
        else
            add(out, dice, ANY(dice, texts));
    }
    const char *closing[] = {"</", name, ">"};
    for (size_t i = 0; !is_empty && i < MR_COUNT(closing); i++)
        add(out, dice, closing[i]);
}

static void describe(GString *out, const xmlNode *first)
{
    for (const xmlNode *node = first; node; node = node->next) {
        g_string_append_printf(out, "(%d %s %d", node->type, node->name, node->ns != NULL);
        if (node->type == XML_ELEMENT_NODE)
            describe(out, (const xmlNode *)node->properties);
        else if (node->type != XML_ATTRIBUTE_NODE)
            g_string_append_printf(out, " [%s]", node->content);
        describe(out, node->children);
        g_string_append_c(out, ')');
    }
}

static char *description_of(const char *text, const mr_xml_tree *tree)
{
    GString *out = g_string_new(text);
    describe(out, tree->document->children);
    return g_string_free(out, false);
}

TEST(gives_the_same_tree_or_declines)
{
    mr_error err;
    mr_xml_parser *parser;
    assert_int_equal(mr_xml_parser_new(MR_STR_NONE, MAX_DEPTH, &parser, &err), MR_OK);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    mr_xml_tree tree = {0};
    int accepted = 0;
    for (int i = 0; i < 100000; i++) {
        g_autoptr(GString) text =
            g_string_new(i % 8 ? "" : "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        add_element(text, dice, 1);
        add(text, dice, "");
        mr_xml_tree_reset(&tree);
        if (!mr_xml_read_plain(mr_str_from(text->str), MAX_DEPTH, &tree))
            continue;
        accepted++;
        g_autofree char *actual = description_of(text->str, &tree);
        mr_xml_tree_reset(&tree);
        if (mr_xml_parse_document(parser, mr_str_from(text->str), &mr_xml_tree_events, &tree,
                                  &err) != MR_OK)
            fail_msg("%s: %s", text->str, err.message);
        g_autofree char *expected = description_of(text->str, &tree);
        assert_string_equal(actual, expected);
    }
    assert_in_range(accepted, 30000, 70000);
    mr_xml_tree_clear(&tree);
    mr_xml_parser_free(parser);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_same_tree_or_declines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
