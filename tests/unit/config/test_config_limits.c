/* Configs that are huge, deep or damaged. */
#include "loading.h"

#define SIZE_LIMIT "size limit of 64 MiB"
#define DEPTH_LIMIT "nesting limit of 100 levels"

/* `first`, then `line` for each i from 1, with `@` standing for i and `#` for i - 1. */
static char *repeat(const char *first, const char *line, int count)
{
    GString *text = g_string_new(first);
    for (int i = 1; i <= count; i++) {
        for (const char *at = line; *at; at++) {
            if (*at == '@' || *at == '#')
                g_string_append_printf(text, "%d", i - (*at == '#'));
            else
                g_string_append_c(text, *at);
        }
    }
    return g_string_free(text, false);
}

static void check_refused(const char *path, const char *limit)
{
    mr_arena *arena = mr_arena_new();
    mr_problems problems = {0};
    assert_null(mr_config_load(arena, path, (mr_str_list){0}, &problems));
    assert_contains(problem_text(arena, &problems), limit);
    assert_int_equal(problems.errors, 1);
    mr_problems_free(&problems);
    mr_arena_free(arena);
}

TEST(growth_stops_at_a_stated_limit)
{
    static const struct {
        const char *path, *first, *line;
        int count;
        const char *limit;
    } cases[] = {
        {"a.conf", "a0=x\n", "a@=${a#}${a#}\n", 60, SIZE_LIMIT},
        {"a.conf", "a0=[x]\n", "a@=${a#} ${a#}\n", 60, SIZE_LIMIT},
        {"a.conf", "a0=x\n", "a@=[${a#}, ${a#}]\n", 60, SIZE_LIMIT},
        {"a.conf", "a0{}\n", "a@=${a#} {x=${a#}, y=${a#}}\n", 60, SIZE_LIMIT},
        {"a.yaml", "a0: &a0 x\n", "a@: &a@ [*a#, *a#]\n", 60, SIZE_LIMIT},
        {"a.conf", "a=", "[", 100000, DEPTH_LIMIT},
        {"a.conf", "", "a.b{", 100000, DEPTH_LIMIT},
        {"a.conf", "", "a.", 100000, DEPTH_LIMIT},
        {"a.properties", "", "a.", 100000, DEPTH_LIMIT},
        {"a.yaml", "a:\n", "- ", 100000, DEPTH_LIMIT},
        {"a.yaml", "a: ", "[", 100000, DEPTH_LIMIT},
        {"a.conf", "a0=x\n", "a@=[${a#}]\n", 200, DEPTH_LIMIT},
        {"a.yaml", "a0: &a0 x\n", "a@: &a@ [*a#]\n", 200, DEPTH_LIMIT},
        {"a.conf", "", "a#=${a@}\n", 10000, "limit of 2000 steps"},
        {"a.conf", "a=x\n", "a=${a}\n", 10000, "limit of 2000 steps"},
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        g_autofree char *text = repeat(cases[i].first, cases[i].line, cases[i].count);
        write_file(cases[i].path, text);
        check_refused(cases[i].path, cases[i].limit);
    }
}

TEST(includes_cannot_multiply_or_nest_without_end)
{
    for (int i = 0; i < 60; i++) {
        g_autofree char *path = g_strdup_printf("%d.conf", i);
        g_autofree char *text =
            g_strdup_printf("include \"%d.conf\"\ninclude \"%d.conf\"", i + 1, i + 1);
        write_file(path, text);
    }
    write_file("60.conf", "a=1");
    check_refused("0.conf", "nesting limit of 50 files");
    check_refused("20.conf", SIZE_LIMIT);
}

TEST(long_maps_and_long_runs_of_additions_load)
{
    mr_arena *arena = mr_arena_new();
    mr_problems problems = {0};
    g_autofree char *text = repeat("", "map.k@=@, map.gone@=${?none}, list+=@\n", 20000);
    const mr_config *root = mr_config_parse(arena, mr_str_from(text), "long", &problems);
    assert_int_equal(mr_config_count(mr_config_get(root, "map")), 20000);
    assert_text(mr_config_text(mr_config_get(mr_config_get(root, "map"), "k12345")), "12345");
    assert_text(mr_config_text(mr_config_at(mr_config_get(root, "list"), 19999)), "20000");
    mr_arena_free(arena);
}

static char *mutate(GRand *random, const char *sample)
{
    static const char symbols[] = "{}[]\"'$?.,:=+#\\\n -&*|<!ab01";
    GString *text = g_string_new(sample);
    for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
        int at = g_rand_int_range(random, 0, (int)text->len);
        if (g_rand_boolean(random))
            g_string_erase(text, at, 1);
        if (g_rand_boolean(random))
            g_string_insert_c(text, at, symbols[g_rand_int_range(random, 0, sizeof symbols - 1)]);
    }
    return g_string_free(text, false);
}

static void check_loads_back_or_is_refused(const char *path)
{
    mr_arena *arena = mr_arena_new();
    mr_problems problems = {0};
    const mr_config *root = mr_config_load(arena, path, (mr_str_list){0}, &problems);
    assert_int_equal(root == NULL, problems.errors > 0);
    if (root) {
        g_autoptr(GHashTable) secrets = g_hash_table_new(NULL, NULL);
        mr_buf json = {0};
        mr_config_render(&json, root, secrets);
        const mr_config *again = mr_config_parse(arena, mr_buf_str(&json), "again", &problems);
        assert_string_equal(compact(arena, again, NULL), compact(arena, root, secrets));
        mr_buf_free(&json);
    }
    mr_problems_free(&problems);
    mr_arena_free(arena);
}

TEST(a_damaged_config_is_refused_or_renders_as_json_that_loads_back)
{
    static const char *const samples[][2] = {
        {"a.conf", "a{a=[1], b=x}\nb=${a} {b=${?b.a} [0]}\na.a+=${b.b}\nb=${?b}${?a}\n"},
        {"a.conf", "a=\"x://u:p@h?key=\\u00e9\"${b}\nb=\"\"\"${A}\"\"\" 1e+5 # c\npw=${b}\n"},
        {"a.json", "{\"a\": [1.5, true, {\"b\": null}], \"b\": \"token='${A}\\n'\"}"},
        {"a.properties", "a.b = x\\\n y\n# c\nb:\\u00e9\n"},
        {"a.yaml", "a: &a\n  - b: ${?b}x\n    a: |\n      t\nb: {<<: *a, c: \"${?A}\"}\n"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 5000; i++) {
        const char *const *sample = samples[i % MR_COUNT(samples)];
        g_autofree char *text = mutate(random, sample[1]);
        write_file(sample[0], text);
        check_loads_back_or_is_refused(sample[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_stops_at_a_stated_limit),
        cmocka_unit_test(includes_cannot_multiply_or_nest_without_end),
        cmocka_unit_test(long_maps_and_long_runs_of_additions_load),
        cmocka_unit_test(a_damaged_config_is_refused_or_renders_as_json_that_loads_back),
    };
    return RUN_IN_SCRATCH_FOLDER(tests);
}
