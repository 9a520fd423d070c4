#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unicode/ucasemap.h>

#include "millrace/text.h"
#include "unit.h"

/* GLib refuses NUL, so the samples hold none. */
static void assert_validity_agrees_with_glib(const char *bytes, size_t length)
{
    const char *end;
    g_utf8_validate_len(bytes, length, &end);
    assert_int_equal(mr_utf8_valid_prefix((mr_str){bytes, length}), end - bytes);
}

TEST(utf8_boundary_sequences_are_judged_at_every_position)
{
    static const uint8_t edges[] = {0x01, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF,
                                    0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xEC, 0xED,
                                    0xEF, 0xF0, 0xF1, 0xF4, 0xF5, 0xFF};
    const size_t count = sizeof edges;
    char text[80];
    for (size_t n = 0; n < count * count * count * count; n++) {
        size_t at = n % 67;
        memset(text, 'a', sizeof text);
        for (size_t i = 0, rest = n; i < 4; i++, rest /= count)
            text[at + i] = (char)edges[rest % count];
        assert_validity_agrees_with_glib(text, at + 4);
        assert_validity_agrees_with_glib(text, sizeof text);
    }
}

TEST(utf8_damage_in_long_text_is_found)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new("x");
        for (int i = g_rand_int_range(random, 0, 90); i > 0; i--)
            g_string_append_unichar(text, (gunichar)g_rand_int_range(
                                              random, 1, 0x40 << g_rand_int_range(random, 0, 15)));
        if (round % 2)
            text->str[g_rand_int_range(random, 0, (gint32)text->len)] =
                (char)g_rand_int_range(random, 1, 256);
        assert_validity_agrees_with_glib(text->str, text->len);
    }
}

TEST(text_that_ends_at_an_unmapped_page_is_not_overread)
{
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + 4096, 4096, PROT_NONE), 0);
    memset(pages, 'A', 4096);
    mr_arena *arena = mr_arena_new();
    for (size_t length = 1; length < 100; length++) {
        mr_str text = {pages + 4096 - length, length};
        assert_int_equal(mr_utf8_valid_prefix(text), length);
        assert_int_equal(mr_text_lower(arena, text).ptr[length - 1], 'a');
    }
    mr_arena_free(arena);
    munmap(pages, 8192);
}

TEST(case_mapping_is_full_unicode)
{
    mr_arena *arena = mr_arena_new();
    assert_text(mr_text_lower(arena, MR_STR("@AZ[`az{ THE QUICK BROWN FOX JUMPS OVER")),
                "@az[`az{ the quick brown fox jumps over");
    assert_text(mr_text_upper(arena, MR_STR("@AZ[`az{")), "@AZ[`AZ{");
    assert_text(mr_text_upper(arena, MR_STR("straße")), "STRASSE");
    assert_text(mr_text_lower(arena, MR_STR("ΟΔΟΣ İ")), "οδος i̇");
    assert_text(mr_text_upper(arena, MR_STR("ΐΐΐΐΐΐ")),
                "\u0399\u0308\u0301\u0399\u0308\u0301\u0399\u0308\u0301\u0399\u0308\u0301\u0399"
                "\u0308\u0301\u0399\u0308\u0301");
    assert_text(mr_text_lower(arena, MR_STR("")), "");
    mr_arena_free(arena);
}

TEST(every_character_is_lowered_as_icu_lowers_it)
{
    UErrorCode status = U_ZERO_ERROR;
    UCaseMap *icu = ucasemap_open("", 0, &status);
    mr_arena *arena = mr_arena_new();
    for (gunichar c = 1; c < 0x20000; c = c == 0xD7FF ? 0xE000 : c + 1) {
        char text[64];
        size_t length = 1 + c % 40; /* At every place in a block, and after a letter. */
        memset(text, 'A', length);
        length += (size_t)g_unichar_to_utf8(c, text + length);
        char expected[64];
        int32_t size =
            ucasemap_utf8ToLower(icu, expected, sizeof expected, text, (int32_t)length, &status);
        assert_true(mr_str_equal(mr_text_lower(arena, (mr_str){text, length}),
                                 (mr_str){expected, (size_t)size}));
        mr_arena_reset(arena);
    }
    mr_arena_free(arena);
    ucasemap_close(icu);
}

TEST(blank_and_trim_follow_java)
{
    assert_true(mr_text_is_blank(MR_STR(" \t\n\x1C\u2003\u2028")));
    assert_false(mr_text_is_blank(MR_STR("\u00A0")));
    assert_false(mr_text_is_blank(MR_STR("\xC2\x85")));
    assert_text(mr_text_trim(MR_STR("\x01 a b\u2003\n")), "a b\u2003");
}

TEST(doubles_are_written_as_java_writes_them)
{
    static const struct {
        double number;
        const char *text;
    } cases[] = {{0.0, "0.0"},
                 {-0.0, "-0.0"},
                 {5, "5.0"},
                 {150, "150.0"},
                 {0.001, "0.001"},
                 {0.00015, "1.5E-4"},
                 {9999999, "9999999.0"},
                 {1e7, "1.0E7"},
                 {-12345678.9, "-1.23456789E7"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {1e300, "1.0E300"},
                 {NAN, "NaN"},
                 {-INFINITY, "-Infinity"}};
    char out[MR_FORMAT_MAX];
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_text(((mr_str){out, mr_format_double(out, cases[i].number)}), cases[i].text);
    assert_text(((mr_str){out, mr_format_float(out, 0.1F)}), "0.1");
}

TEST(fractions_have_the_fewest_digits_that_read_back)
{
    for (int step = 0; step < 23000; step++) {
        float number = (float)(0.001 * pow(1.0003, step));
        char expected[MR_FORMAT_MAX] = "0";
        for (int places = 1; strtof(expected, NULL) != -number; places++)
            (void)snprintf(expected, sizeof expected, "%.*f", places, -number);
        char out[MR_FORMAT_MAX];
        assert_text(((mr_str){out, mr_format_float(out, -number)}), expected);
    }
}

TEST(instants_show_fractions_in_groups_of_three)
{
    char out[MR_FORMAT_MAX];
    assert_text(((mr_str){out, mr_format_instant(out, -1, 500000000)}), "1969-12-31T23:59:59.500Z");
    assert_text(((mr_str){out, mr_format_instant(out, 0, 1000)}), "1970-01-01T00:00:00.000001Z");
    assert_text(((mr_str){out, mr_format_instant(out, 253402300800, 1)}),
                "+10000-01-01T00:00:00.000000001Z");
}

TEST(the_calendar_agrees_with_the_c_library)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 20000; round++) {
        time_t second = (time_t)g_rand_double_range(random, -3e10, 2.5e11);
        struct tm parts;
        char expected[32];
        char out[MR_FORMAT_MAX];
        assert_true(strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%SZ",
                             gmtime_r(&second, &parts)) > 0);
        assert_text(((mr_str){out, mr_format_instant(out, second, 0)}), expected);
        int64_t days = mr_days_from_civil(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
        assert_int_equal(((days * 24 + parts.tm_hour) * 60 + parts.tm_min) * 60 + parts.tm_sec,
                         second);
    }
}

TEST(utf16_lengths_count_a_pair_as_two_at_every_position)
{
    g_autoptr(GString) text = g_string_new("é日😀");
    for (size_t units = 4; units < 100; units++) {
        mr_str whole = {text->str, text->len};
        assert_int_equal(mr_utf16_length(whole), units);
        assert_int_equal(mr_utf16_prefix(whole, units).len, whole.len);
        assert_int_equal(mr_utf16_prefix(whole, units - 1).len, whole.len - strlen("😀"));
        g_string_prepend_c(text, 'a');
    }
}

TEST(base64_is_strict)
{
    mr_arena *arena = mr_arena_new();
    mr_str bytes;
    assert_true(mr_base64_decode(arena, MR_STR("aGk="), &bytes));
    assert_text(bytes, "hi");
    assert_false(mr_base64_decode(arena, MR_STR("aGk"), &bytes));
    assert_false(mr_base64_decode(arena, MR_STR("a Gk"), &bytes));
    assert_false(mr_base64_decode(arena, MR_STR("a==="), &bytes));
    mr_arena_free(arena);
}

TEST(messages_stay_utf8_on_one_line)
{
    assert_string_equal(mr_text_excerpt(MR_STR("caf\xE9\né")).text, "caf\\xE9\\né");
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 1000; i++)
        g_string_append(text, "é");
    mr_error err;
    mr_fail(&err, MR_ERR_DOCUMENT, "%s", text->str);
    assert_int_equal(strlen(err.message), sizeof err.message - 2);
}

TEST(reads_fractions_as_strtof_does)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int i = 0; i < 200000; i++) {
        /* Halfway between two floats, where rounding twice would show. */
        float low = (float)g_rand_double_range(dice, -1, 1);
        g_autofree char *text =
            g_strdup_printf("%.*f", i % 21, ((double)low + nextafterf(low, 1)) / 2);
        float actual;
        float expected = strtof(text, NULL);
        assert_true(mr_text_to_float(mr_str_from(text), &actual));
        assert_memory_equal(&actual, &expected, sizeof actual);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_fractions_as_strtof_does),
        cmocka_unit_test(utf8_boundary_sequences_are_judged_at_every_position),
        cmocka_unit_test(utf8_damage_in_long_text_is_found),
        cmocka_unit_test(text_that_ends_at_an_unmapped_page_is_not_overread),
        cmocka_unit_test(case_mapping_is_full_unicode),
        cmocka_unit_test(every_character_is_lowered_as_icu_lowers_it),
        cmocka_unit_test(blank_and_trim_follow_java),
        cmocka_unit_test(doubles_are_written_as_java_writes_them),
        cmocka_unit_test(fractions_have_the_fewest_digits_that_read_back),
        cmocka_unit_test(instants_show_fractions_in_groups_of_three),
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(utf16_lengths_count_a_pair_as_two_at_every_position),
        cmocka_unit_test(base64_is_strict),
        cmocka_unit_test(messages_stay_utf8_on_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
