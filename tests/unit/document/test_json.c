#include <math.h>

#include "document/fixture.h"
#include "json_oracle.h"

TEST(untouched_fields_keep_their_spelling)
{
    const char *json = "{\"n\":9007199254740993,\"big\":123456789012345678901234567890,\"d\":1.50,"
                       "\"s\":\"\\u00e9\\/\"}";
    mr_doc *doc = doc_of(json);
    assert_text(mr_doc_text(doc, MR_STR("s")), "é/");
    assert_text(mr_doc_text(doc, MR_STR("big")), "123456789012345678901234567890");
    assert_int_equal(mr_value_as_int(mr_doc_get(doc, MR_STR("n"))), 9007199254740993);
    assert_text(doc_json(doc), json);
    assert_text(value_json(value_of("[1.50,1E2,-0]")), "[1.50,1E2,-0]");
}

TEST(white_space_goes_and_the_last_duplicate_wins)
{
    assert_text(doc_json(doc_of(
                    " {\n \"a\" : [ 1 ,\r\n\t\" x \\\" \" ] , \"b\":{ },\"\\u0061\":{\"k\": 2}}")),
                "{\"a\":{\"k\":2},\"b\":{}}");
    assert_text(value_json(value_of("{\"a\":1,\"b\":[ \" \\\" \" ],\"a\":3}")),
                "{\"a\":3,\"b\":[\" \\\" \"]}");
}

TEST(surrogates_pair_up_or_become_replacement_characters)
{
    assert_text(mr_value_text(value_of("\"\\ud83d\\uDE00 \\ud83d \\ude00\\ud83d\""), arena),
                "😀 \uFFFD \uFFFD\uFFFD");
}

TEST(values_are_written_as_lucille_writes_them)
{
    mr_builder items = {arena};
    mr_builder_add_text(&items, MR_STR("\"\\/\b\f\n\r\t\x01\x1F\x7Fé"));
    mr_builder_add(&items, mr_value_bytes(arena, MR_STR("\xFF\xFE")));
    mr_builder_add(&items, mr_value_double(arena, 1e10));
    mr_builder_add(&items, mr_value_float(arena, 0.1F));
    mr_builder_add(&items, mr_value_double(arena, NAN));
    mr_builder_add(&items, mr_value_int(arena, INT64_MIN));
    assert_text(value_json(mr_builder_array(&items)),
                "[\"\\\"\\\\/\\b\\f\\n\\r\\t\\u0001\\u001F\x7Fé\",\"//"
                "4=\",1.0E10,0.1,\"NaN\",-9223372036854775808]");
}

TEST(faults_are_named_with_their_place)
{
    static const char *const cases[][2] = {
        {"{\"a\":1,}", "at byte 8: expected a key in double quotes, found '}'"},
        {"{\"a\":01}", "at byte 6: expected a number without leading zeros"},
        {"{\"a\":1.}", "at byte 8: expected a digit"},
        {"{\"a\":\"C:\\x\"}", "at byte 9: expected a valid escape"},
        {"{\"a\":\"\\u12\"}", "expected four hex digits"},
        {"{\"a\":\"x\ty\"}",
         "at byte 8: expected a closing quote (control characters must be escaped)"},
        {"{\"a\":[1 2]}", "expected ',' or ']'"},
        {"{\"a\":NaN}", "expected a value, found 'NaN}'"},
        {"{\"a\":\"x", "expected a closing quote, but the text ends"},
        {"{\"a\":\"caf\xE9\"}", "byte 10 (0xE9) is not UTF-8; check the source's 'encoding'"},
        {"[1]", "expected an object"},
        {"{\"a\":[[[1]]]}", "nested more than 3 deep (limits.maxDepth)"},
    };
    mr_doc *doc;
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_fails(
            mr_json_parse_doc(arena, mr_str_from(cases[i][0]), &(mr_json_scan){3}, &doc, &err),
            cases[i][1]);
}

static const char *pick(GRand *random, const char *const *choices, size_t count)
{
    return choices[g_rand_int_range(random, 0, (gint32)count)];
}

/* Keys are too far apart to become equal by one change, since simdjson keeps duplicates. */
static void generate(GString *out, GRand *random, int depth)
{
    static const char *const scalars[] = {"true", "false", "null",    "0",           "-12",
                                          "3.25", "1e5",   "-0.5E-2", "123456789012"};
    static const char *const pieces[] = {"a",    "é",    "😀",       "\\n",
                                         "\\\"", "\\\\", "\\u00e9", " ",
                                         "{",    "]",    ",",       "abcfghijklmnopqrstuvwxyz"};
    static const char *const gaps[] = {"", "", "", " ", "\n\t"};
    int kind = depth == 0 ? 3 : g_rand_int_range(random, 0, depth < 4 ? 4 : 2);
    g_string_append(out, kind == 0 ? pick(random, scalars, MR_COUNT(scalars))
                                   : (const char *const[]){"\"", "[", "{"}[kind - 1]);
    for (int i = 0, count = kind ? g_rand_int_range(random, 0, 6) : 0; i < count; i++) {
        if (kind == 1) {
            g_string_append(out, pick(random, pieces, MR_COUNT(pieces)));
            continue;
        }
        g_string_append_printf(out, "%s%s", i ? "," : "", pick(random, gaps, MR_COUNT(gaps)));
        if (kind == 3)
            g_string_append_printf(out, "\"%d%d%d\"%s:", i, i, i,
                                   pick(random, gaps, MR_COUNT(gaps)));
        generate(out, random, depth + 1);
        g_string_append(out, pick(random, gaps, MR_COUNT(gaps)));
    }
    g_string_append(out, (const char *const[]){"", "\"", "]", "}"}[kind]);
}

/* Leaves out `d` and `e`: simdjson refuses lone surrogates and huge exponents, which JSON allows.
 */
static void damage(GString *text, GRand *random)
{
    static const char bytes[] = "\"\\{}[],:.-+019 \n\tux\x01\x80\xC3\xFF";
    gssize at = g_rand_int_range(random, 1, (gint32)text->len);
    char byte = bytes[g_rand_int_range(random, 0, sizeof bytes - 1)];
    int change = g_rand_int_range(random, 0, 4);
    if (change == 0)
        g_string_truncate(text, (gsize)at);
    if (change & 1)
        g_string_erase(text, at, 1);
    if (change & 2)
        g_string_insert_c(text, at, byte);
}

static void assert_means(mr_str json, const char *expected)
{
    g_autofree char *rewritten = json_oracle_rewrite(json.ptr, json.len);
    assert_non_null(rewritten);
    assert_string_equal(rewritten, expected);
}

/* Returns whether the text is JSON. */
static bool assert_agrees_with_simdjson(const GString *text)
{
    g_autofree char *expected = json_oracle_rewrite(text->str, text->len);
    g_autofree char *exact = g_memdup2(text->str, text->len); /* So that ASan sees an overread. */
    mr_json_scan scan = {100};
    mr_doc *doc;
    bool accepted =
        mr_json_parse_doc(arena, (mr_str){exact, text->len}, &scan, &doc, &err) == MR_OK &&
        scan.offset == text->len;
    if (accepted != (expected != NULL))
        fail_msg("%s %s", accepted ? "accepted" : "refused", text->str);
    if (accepted) {
        assert_means(doc_json(doc), expected);
        assert_means(value_json(mr_value_copy(arena, mr_doc_to_object(doc))), expected);
    }
    return accepted;
}

TEST(generated_and_damaged_texts_agree_with_simdjson)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int refused = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        generate(text, random, 0);
        assert_true(assert_agrees_with_simdjson(text));
        damage(text, random);
        refused += !assert_agrees_with_simdjson(text);
        mr_arena_reset(arena);
    }
    assert_in_range(refused, 10000, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untouched_fields_keep_their_spelling),
        cmocka_unit_test(white_space_goes_and_the_last_duplicate_wins),
        cmocka_unit_test(surrogates_pair_up_or_become_replacement_characters),
        cmocka_unit_test(values_are_written_as_lucille_writes_them),
        cmocka_unit_test(faults_are_named_with_their_place),
        cmocka_unit_test(generated_and_damaged_texts_agree_with_simdjson),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
