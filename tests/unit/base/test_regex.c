/* Java's regular expressions. The expected matches are those of JDK 21. */
#include "millrace/regex.h"
#include "unit.h"

typedef struct {
    const char *pattern;
    const char *text;
    const char *expected; /* Each match or piece, in angle brackets. */
} example;

static mr_regex *compile(const char *pattern, unsigned flags)
{
    mr_regex *regex;
    mr_error err;
    if (mr_regex_compile(mr_str_from(pattern), flags, &regex, &err) != MR_OK)
        fail_msg("%s", err.message);
    return regex;
}

/* Returns the matches, or the error's message. */
static char *find_all(const char *pattern, const char *text)
{
    mr_regex *regex = compile(pattern, 0);
    mr_matcher *matcher = mr_matcher_new(regex);
    GString *out = g_string_new("");
    mr_matcher_reset(matcher, mr_str_from(text));
    mr_error err;
    for (bool found = true; found;) {
        if (mr_matcher_find(matcher, &found, &err) != MR_OK)
            g_string_assign(out, err.message);
        else if (found)
            g_string_append_printf(out, "<%.*s>", MR_STR_ARG(mr_matcher_group(matcher, 0)));
    }
    mr_matcher_free(matcher);
    mr_regex_free(regex);
    return g_string_free(out, false);
}

static void check(const example *examples)
{
    for (const example *e = examples; e->pattern; e++) {
        g_autofree char *actual = find_all(e->pattern, e->text);
        if (strcmp(actual, e->expected) != 0)
            fail_msg("%s gave %s, not %s", e->pattern, actual, e->expected);
    }
}

TEST(classes_are_ascii_unless_asked)
{
    static const example examples[] = {
        {"\\w+", "aé_1", "<a><_1>"},       {"\\d", "1٣", "<1>"},
        {"\\s", "\v\u00a0\u2003", "<\v>"}, {"\\h", "\v\u00a0", "<\u00a0>"},
        {"\\p{Alpha}+", "aéb", "<a><b>"},  {"\\b.", "éa b", "<a>< ><b>"},
        {"(?U)\\w+", "aé٣ b", "<aé٣><b>"}, {"(?U)\\b.", "éa b", "<é>< ><b>"},
        {"(?U)\\p{Punct}", "$«", "<«>"},   {0},
    };
    check(examples);
}

TEST(properties_take_javas_names)
{
    static const example examples[] = {
        {"\\p{L}+", "aé中1", "<aé中>"},
        {"\\PL", "a1😀", "<1><😀>"},
        {"\\p{IsLatin}", "éα", "<é>"},
        {"\\p{InGreek}", "éα", "<α>"},
        {"\\p{script=Han}", "a中", "<中>"},
        {"\\p{javaLowerCase}", "Éé", "<é>"},
        {"\\p{IsAlphabetic}", "é1", "<é>"},
        {"(?i)\\p{Lu}", "é1", "<é>"},
        {0},
    };
    check(examples);
}

TEST(classes_nest_and_intersect)
{
    static const example examples[] = {
        {"[a-z&&[^m]]+", "lmn", "<l><n>"},
        {"[a[x-z]]+", "ayb", "<ay>"},
        {"[^a[b]]", "abc", "<c>"},
        {"[\\p{L}&&[^\\p{Lu}]&&[^b]]", "aÉéb", "<a><é>"},
        {"[]a-]+", "]-a", "<]-a>"},
        {"[\\d-z]+", "1-zy", "<1-z>"},
        {"[[:alpha:]]+", "b:pal", "<:pal>"},
        {"[a&&b]", "ab", ""},
        {0},
    };
    check(examples);
}

TEST(escapes_name_characters)
{
    static const example examples[] = {
        {"\\u00e9\\0101\\x42\\x{1F600}\\cI", "éAB😀\t", "<éAB😀\t>"},
        {"\\uD83D\\uDE00", "😀", "<😀>"},
        {"\\N{DEGREE SIGN}", "5°", "<°>"},
        {"\\Qa.\\E+", "ab a..", "<a..>"},
        {"(a)\\11", "aa1", "<aa1>"},
        {"(?<x>.)\\k<x>", "abb", "<bb>"},
        {"(?x) a \\  b # comment\n [ c]", "a bc", "<a bc>"},
        {0},
    };
    check(examples);
}

TEST(case_is_ascii_unless_asked)
{
    static const example examples[] = {
        {"(?i)[k-sé]", "K\u212aſÉ", "<K>"}, {"(?iu)é|k", "É\u212a", "<É><\u212a>"},
        {"(?i)[^a]", "Ab", "<b>"},          {"(a(?i)b|c)d", "aBd Cd CD", "<aBd><Cd>"},
        {"(?i)a(?-i:b)", "AB Ab", "<Ab>"},  {0},
    };
    check(examples);
}

TEST(lines_end_as_in_java)
{
    static const example examples[] = {
        {".+", "a\rb\u2028c\vd", "<a><b><c\vd>"},
        {"(?d).+", "a\rb\nc", "<a\rb><c>"},
        {"\\w$", "a\nb\r\n", "<b>"},
        {"(?m)$", "a\r\nb", "<><>"},
        {"(?m)^", "a\r\nb\n", "<><>"},
        {"\\R{2}", "a\r\nb\n\n", "<\n\n>"},
        {0},
    };
    check(examples);
}

TEST(lookbehind_may_vary_in_length)
{
    static const example examples[] = {
        {"(?<=\\$\\s{0,3})\\d+", "1 $2 $  34", "<2><34>"},
        {"(?<!Mrs?)\\.", "Mr. Mrs. x.", "<.>"},
        {"(?<=(é|bc)-)\\1", "é-é bc-bc é-bc", "<é><bc>"},
        {"(?<=^a{1,2})a", "aaaa", "<a><a>"},
        {"(?<=(?<!x{1,2})ab?)c", "xac abc", "<c>"},
        {"\\Ga", "aaba", "<a><a>"},
        {0},
    };
    check(examples);
}

TEST(bad_patterns_say_why)
{
    static const char *const refused[][2] = {
        {"(a", "a ( is not closed"},
        {"a)", "a ) has no ("},
        {"[a", "a [ is not closed"},
        {"*.txt", "nothing to repeat before *"},
        {"a{,3}", "invalid repetition"},
        {"a{70000}", "over 65535"},
        {"[z-a]", "invalid character range"},
        {"a\\", "ends with a backslash"},
        {"\\K", "invalid escape \\K"},
        {"\\u12", "invalid escape \\u"},
        {"\\p{Klingon}", "unknown character property 'Klingon'"},
        {"(?P<x>a)", "unknown flag or kind of group"},
        {"(?<x_y>a)", "a group name is"},
        {"(a)\\2", "non-existent subpattern"},
        {"(?<=a+)b", "look-behind's length may vary by at most 255"},
        {"\\b{g}", "not supported"},
    };
    for (size_t i = 0; i < MR_COUNT(refused); i++) {
        mr_regex *regex;
        mr_error err;
        assert_int_equal(mr_regex_compile(mr_str_from(refused[i][0]), 0, &regex, &err),
                         MR_ERR_CONFIG);
        assert_contains(err.message, refused[i][1]);
    }
}

TEST(whole_matches_accept_bytes_that_are_not_utf8)
{
    mr_regex *regex = compile("x|caf.\\.txt", MR_REGEX_WHOLE);
    bool found;
    mr_error err;
    assert_int_equal(mr_regex_test(regex, MR_STR("caf\xE9.txt"), &found, &err), MR_OK);
    assert_true(found);
    assert_int_equal(mr_regex_test(regex, MR_STR("xy"), &found, &err), MR_OK);
    assert_false(found);
    mr_regex_free(regex);
}

static char *repeated(const char *unit, size_t bytes, const char *ending)
{
    GString *text = g_string_new("");
    while (text->len < bytes)
        g_string_append(text, unit);
    return g_string_free(g_string_append(text, ending), false);
}

TEST(a_long_ordinary_text_is_searched_to_its_end)
{
    g_autofree char *text = repeated("some words, é ", 10 << 20, "me@here!");
    const example examples[] = {
        {"\\w+@\\w+", text, "<me@here>"},
        {"(?<=\\A.)(?=(?:[^!]|xx)*!)", text, "<>"},
        {"(?s)\\A(?=.*?!).", text, "<s>"},
        {0},
    };
    check(examples);
}

TEST(runaway_searches_fail)
{
    g_autofree char *text = repeated("a", 300000, "!b");
    const example examples[] = {
        {"(a+)+b", text + 300000 - 60,
         "the regular expression backtracks too much on a text of 62 bytes"},
        {"(?:aa)*+b", text, "the regular expression backtracks too much on a text of 300002 bytes"},
        {0},
    };
    check(examples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classes_are_ascii_unless_asked),
        cmocka_unit_test(properties_take_javas_names),
        cmocka_unit_test(classes_nest_and_intersect),
        cmocka_unit_test(escapes_name_characters),
        cmocka_unit_test(case_is_ascii_unless_asked),
        cmocka_unit_test(lines_end_as_in_java),
        cmocka_unit_test(lookbehind_may_vary_in_length),
        cmocka_unit_test(bad_patterns_say_why),
        cmocka_unit_test(whole_matches_accept_bytes_that_are_not_utf8),
        cmocka_unit_test(a_long_ordinary_text_is_searched_to_its_end),
        cmocka_unit_test(runaway_searches_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
