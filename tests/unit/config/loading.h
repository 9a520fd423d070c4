/* What the config tests share: a scratch folder, and tables of texts with what they load as. */
#ifndef MR_TESTS_CONFIG_LOADING_H
#define MR_TESTS_CONFIG_LOADING_H

#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "config/config.h"
#include "millrace/json.h"

typedef struct {
    const char *text;
    const char *json;     /* Compact, with ' for "; NULL if loading must fail. */
    const char *problems; /* All of them, exactly; NULL for none. */
} load_case;

static inline int enter_scratch_folder(void **state)
{
    *state = g_dir_make_tmp("millrace-config-XXXXXX", NULL);
    return chdir(*state);
}

static inline int remove_entry(const char *path, const struct stat *file, int type,
                               struct FTW *walk)
{
    return remove(path);
}

static inline int remove_scratch_folder(void **state)
{
    g_autofree char *folder = *state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define RUN_IN_SCRATCH_FOLDER(tests)                                                               \
    cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder)

static inline void write_file(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_not_equal(fputs(text, file), EOF);
    assert_int_equal(fclose(file), 0);
}

static inline const char *problem_text(mr_arena *arena, const mr_problems *problems)
{
    return g_strchomp((char *)mr_arena_copy(arena, mr_buf_str(&problems->text)).ptr);
}

/* The rendered config on one line, with ' for ". */
static inline const char *compact(mr_arena *arena, const mr_config *root, GHashTable *secrets)
{
    mr_buf rendered = {0};
    mr_config_render(&rendered, root, secrets);
    char *line = mr_arena_zero(arena, rendered.len + 1);
    bool in_string = false;
    for (size_t i = 0, length = 0; i < rendered.len; i++) {
        char c = rendered.data[i];
        in_string ^= c == '"';
        if (in_string || !g_ascii_isspace(c))
            line[length++] = c;
        if (c == '\\')
            line[length++] = rendered.data[++i];
    }
    mr_buf_free(&rendered);
    return g_strdelimit(line, "\"", '\'');
}

static inline void check_load_with(const char *path, load_case expected, mr_str_list overrides)
{
    mr_arena *arena = mr_arena_new();
    mr_problems problems = {0};
    write_file(path, expected.text);
    const mr_config *root = mr_config_load(arena, path, overrides, &problems);
    assert_string_equal(problem_text(arena, &problems), expected.problems ? expected.problems : "");
    assert_string_equal(root ? compact(arena, root, NULL) : "failure",
                        expected.json ? expected.json : "failure");
    mr_problems_free(&problems);
    mr_arena_free(arena);
}

static inline void check_load(const char *path, load_case expected)
{
    check_load_with(path, expected, (mr_str_list){0});
}

#define CHECK_LOADS(path, ...)                                                                     \
    do {                                                                                           \
        const load_case cases[] = {__VA_ARGS__};                                                   \
        for (size_t i = 0; i < MR_COUNT(cases); i++)                                               \
            check_load(path, cases[i]);                                                            \
    } while (0)

#endif
