/*
 * Runs JSONata cases: those of jsonata_cases.jsonl, and the public test suite if it is there.
 * Given files of cases as arguments, it runs those instead.
 */
#include "formats/jsonata/jsonata.h"
#include "millrace/json.h"
#include "unit.h"

#define SUITE MR_SOURCE_DIR "/../shared/conformance/jsonata"

typedef struct {
    size_t passed, failed;
} tally;

static const mr_value *parse(mr_arena *arena, mr_str text)
{
    const mr_value *value;
    mr_error err;
    return mr_json_parse(arena, text, &(mr_json_scan){100}, &value, &err) == MR_OK ? value : NULL;
}

static const mr_value *member(const mr_value *object, const char *name)
{
    return mr_value_member(object, mr_str_from(name));
}

static const char *text_of(mr_arena *arena, const mr_value *object, const char *name)
{
    mr_str text = mr_value_text(member(object, name), arena);
    return text.ptr ? mr_arena_copy(arena, text).ptr : NULL;
}

static const mr_value *input_of(mr_arena *arena, const mr_value *test)
{
    const char *dataset = text_of(arena, test, "dataset");
    if (member(test, "data") || !dataset)
        return member(test, "data");
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(mr_arena_printf(arena, SUITE "/datasets/%s.json", dataset).ptr,
                                    &text, NULL, NULL));
    return parse(arena, mr_arena_copy(arena, mr_str_from(text)));
}

/* Bindings become assignments before the expression. */
static mr_str expression_of(mr_arena *arena, const mr_value *test)
{
    mr_str text = mr_value_text(member(test, "expr"), arena);
    const mr_value *bindings = member(test, "bindings");
    for (size_t i = 0; i < mr_value_member_count(bindings); i++) {
        mr_buf json = {0};
        mr_json_write_value(&json, mr_value_member_at(bindings, i));
        text = mr_arena_printf(arena, "($%.*s := %.*s; %.*s)",
                               MR_STR_ARG(mr_value_member_name(bindings, i)),
                               MR_STR_ARG(mr_buf_str(&json)), MR_STR_ARG(text));
        mr_buf_free(&json);
    }
    return text;
}

static bool same(const mr_value *a, const mr_value *b);

static size_t count_same(const mr_value *list, const mr_value *item)
{
    size_t count = 0;
    for (size_t i = 0; i < mr_value_count(list); i++)
        count += same(mr_value_at(list, i), item);
    return count;
}

/* By value, and not by the evaluator's own equality. */
static bool same(const mr_value *a, const mr_value *b)
{
    if (!a || !b)
        return a == b;
    mr_kind kind = mr_value_kind(a), other = mr_value_kind(b);
    if ((kind == MR_INT || kind == MR_DOUBLE) && (other == MR_INT || other == MR_DOUBLE))
        return mr_value_as_double(a) == mr_value_as_double(b) &&
               (kind != other || mr_value_as_int(a) == mr_value_as_int(b));
    bool equal = kind == other && mr_value_count(a) == mr_value_count(b) &&
                 mr_value_member_count(a) == mr_value_member_count(b);
    for (size_t i = 0; equal && kind == MR_ARRAY && i < mr_value_count(a); i++)
        equal = same(mr_value_at(a, i), mr_value_at(b, i));
    for (size_t i = 0; equal && i < mr_value_member_count(a); i++)
        equal = same(mr_value_member_at(a, i), mr_value_member(b, mr_value_member_name(a, i)));
    return equal && mr_str_equal(mr_value_text(a, NULL), mr_value_text(b, NULL));
}

static bool is_expected(const mr_value *test, const mr_value *result)
{
    const mr_value *expected = member(test, "result");
    if (!mr_value_as_bool(member(test, "unordered")))
        return same(expected, result);
    bool equal = mr_value_count(expected) == mr_value_count(result);
    for (size_t i = 0; i < mr_value_count(expected); i++)
        equal &= count_same(expected, mr_value_at(expected, i)) ==
                 count_same(result, mr_value_at(expected, i));
    return equal;
}

static mr_status evaluate(mr_arena *arena, const mr_value *test, const mr_value **result,
                          mr_error *err)
{
    const mr_value *depth = member(test, "depth");
    mr_jsonata_limits limits = {60000, depth ? mr_value_as_int(depth) : 10000, 200 << 20, 1000};
    mr_jsonata *expression;
    MR_TRY(mr_jsonata_compile(expression_of(arena, test), &expression, err));
    mr_jsonata_evaluator *evaluator = mr_jsonata_evaluator_new(expression, limits);
    mr_status status = mr_jsonata_evaluate(evaluator, arena, input_of(arena, test), result, err);
    if (status == MR_OK && *result)
        *result = mr_value_copy(arena, *result);
    mr_jsonata_evaluator_free(evaluator);
    mr_jsonata_free(expression);
    return status;
}

static bool passes(mr_arena *arena, const mr_value *test)
{
    const mr_value *error = member(test, "error");
    const char *code = text_of(arena, error ? error : test, "code");
    const char *message = text_of(arena, error, "message");
    const mr_value *result = NULL;
    mr_error err;
    bool failed = evaluate(arena, test, &result, &err) != MR_OK;
    if (failed ? code && g_str_has_prefix(err.message, code) && strstr(err.message, message ?: "")
               : !code && is_expected(test, result))
        return true;
    mr_buf json = {0};
    if (result)
        mr_json_write_value(&json, result);
    print_message("%s: %.*s\n", text_of(arena, test, "name") ?: text_of(arena, test, "expr"),
                  MR_STR_ARG(failed ? mr_str_from(err.message) : mr_buf_str(&json)));
    mr_buf_free(&json);
    return false;
}

static void run_file(tally *counts, const char *path)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    mr_arena *arena = mr_arena_new();
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        const mr_value *test = parse(arena, mr_str_between(line, end));
        ++*(test && passes(arena, test) ? &counts->passed : &counts->failed);
        mr_arena_reset(arena);
    }
    mr_arena_free(arena);
}

TEST(own_cases_all_pass)
{
    tally counts = {0};
    run_file(&counts, MR_SOURCE_DIR "/tests/unit/formats/jsonata_cases.jsonl");
    assert_int_equal(counts.failed, 0);
}

TEST(the_public_suite_passes)
{
    g_autoptr(GDir) groups = g_dir_open(SUITE "/groups", 0, NULL);
    if (!groups)
        skip();
    tally counts = {0};
    for (const char *name; (name = g_dir_read_name(groups));) {
        g_autofree char *path = g_build_filename(SUITE "/groups", name, NULL);
        run_file(&counts, path);
    }
    print_message("%zu of %zu pass\n", counts.passed, counts.passed + counts.failed);
    assert_true(counts.passed > 1200);
    assert_in_range(counts.failed, 0, 4); /* docs/jsonata.md lists them. */
}

int main(int count, char **arguments)
{
    tally counts = {0};
    for (int i = 1; i < count; i++)
        run_file(&counts, arguments[i]);
    if (count > 1)
        return counts.failed > 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_cases_all_pass),
        cmocka_unit_test(the_public_suite_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
