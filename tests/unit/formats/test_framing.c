/* Inputs and framers give the same result however their bytes are divided among reads. */
#include <unistd.h>

#include "unit.h"

#include "formats/csv_syntax.h"
#include "formats/json_framer.h"

typedef struct {
    mr_str rest;
    size_t step;
} trickle;

static mr_status read_trickle(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                              mr_error *err)
{
    trickle *self = state;
    *count = MIN(MIN(self->step, capacity), self->rest.len);
    *ended = !*count;
    memcpy(bytes, self->rest.ptr, *count);
    self->rest = (mr_str){self->rest.ptr + *count, self->rest.len - *count};
    return MR_OK;
}

static mr_input *open_trickle(mr_str bytes, size_t step)
{
    trickle *state = g_memdup2(&(trickle){bytes, step}, sizeof *state);
    return mr_input_from_stream(&(mr_origin){"test"}, &(mr_stream){read_trickle, g_free, state});
}

TEST(text_is_converted_across_reads)
{
    const struct {
        const char *encoding;
        mr_str bytes;
        const char *text;
    } cases[] = {
        {"utf-8", MR_STR("\xEF\xBB\xBFx\xEF\xBB\xBF"), "x\xEF\xBB\xBF"},
        {"utf-8", MR_STR("\xEF"), "\xEF"},
        {"windows-1252", MR_STR("caf\xE9 \x81 \x80"), "café \xFF €"},
        {"utf-16", MR_STR("\xFF\xFEx\0\x3D\xD8\x00\xDE"), "x😀"},
        {"utf-16le", MR_STR("\xFF\xFEx\0\x3D\xD8y\0z"), "x\xFFy\xFF"},
        {"iso-2022-jp", MR_STR("x\x1B$B$\"\x1B(By"), "xあy"},
        {"windows-1258", MR_STR("xa"), "xa"},
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        for (size_t step = 1; step < 6; step++) {
            mr_error err;
            mr_input *input = open_trickle(cases[i].bytes, step);
            assert_int_equal(mr_input_start_text(input, cases[i].encoding, &err), MR_OK);
            assert_int_equal(mr_input_want(input, SIZE_MAX, &err), MR_OK);
            assert_text(mr_input_window(input), cases[i].text);
            mr_input_close(input);
        }
    }
}

TEST(a_file_that_shrinks_fails)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    assert_int_equal(ftruncate(fd, 300000), 0);
    mr_input *input;
    mr_error err;
    assert_int_equal(mr_input_open(&(mr_origin){path}, path, NULL, &input, NULL, &err), MR_OK);
    assert_int_equal(mr_input_fill(input, &err), MR_OK);
    assert_int_equal(ftruncate(fd, 200000), 0);
    assert_int_equal(mr_input_want(input, SIZE_MAX, &err), MR_ERR_DOCUMENT);
    assert_string_equal(err.message,
                        "the file shrank while it was read: it ended after 200000 of 300000 bytes");
    mr_input_close(input);
    close(fd);
    unlink(path);
}

static void list_csv_rows(mr_input *input, size_t max_len, GString *out)
{
    mr_csv_dialect dialect = {",", 1, .quotes = true, .escapes = max_len % 2};
    for (mr_error err;;) {
        mr_csv_row row = {.max_len = max_len};
        assert_int_equal(mr_csv_find_row(input, &dialect, &row, &err), MR_OK);
        if (row.kind == MR_CSV_ROW_NONE)
            return;
        mr_str text = mr_csv_row_text(input, &row);
        g_string_append_printf(out, "%d %zu <%.*s>", row.kind, row.breaks, MR_STR_ARG(text));
        if (row.kind == MR_CSV_ROW_UNCLOSED)
            assert_int_equal(mr_csv_width(&dialect, text), 0);
        assert_int_equal(mr_csv_discard_row(input, &dialect, &row, &err), MR_OK);
        mr_input_consume(input, row.next);
    }
}

static void list_json_records(mr_input *input, size_t max_len, GString *out)
{
    mr_json_framer framer = {input, max_len, .line = 1};
    for (mr_json_frame frame = MR_JSON_RECORD; frame != MR_JSON_END;) {
        mr_record record;
        mr_error err;
        assert_int_equal(mr_json_next_record(&framer, &frame, &record, &err), MR_OK);
        assert_true(record.bytes.len <= max_len);
        g_string_append_printf(out, "%d %d <%.*s>", frame, (int)record.line,
                               MR_STR_ARG(record.bytes));
    }
}

static void check_any_division(void (*list)(mr_input *, size_t, GString *), const char *alphabet)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 4000; round++) {
        char bytes[400];
        mr_str text = {bytes, (size_t)g_rand_int_range(random, 0, sizeof bytes)};
        for (size_t i = 0; i < text.len; i++)
            bytes[i] = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
        size_t max_len = (size_t)g_rand_int_range(random, 8, 200);
        mr_input *whole = mr_input_from_bytes(&(mr_origin){"test"}, text);
        mr_input *divided = open_trickle(text, (size_t)g_rand_int_range(random, 1, 40));
        g_autoptr(GString) expected = g_string_new(NULL);
        g_autoptr(GString) actual = g_string_new(NULL);
        list(whole, max_len, expected);
        list(divided, max_len, actual);
        assert_string_equal(actual->str, expected->str);
        mr_input_close(whole);
        mr_input_close(divided);
    }
}

TEST(csv_rows_do_not_depend_on_reads)
{
    check_any_division(list_csv_rows, "aaaaaaaaaaaa ,,,\"\"\\\r\n");
}

/* With escapes on and no backslash to act on, a row takes the general path to the same cells. */
TEST(both_ways_of_splitting_a_row_agree)
{
    const char *pieces[] = {",", ",", ",abcdefg", ",\"a,\n\"", ",\"\"\"b\"\"\"", ",\"\""};
    const char *faults[] = {"\"", " ", "x"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    mr_arena *arena = mr_arena_new();
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) row = g_string_new(",");
        for (int count = g_rand_int_range(random, 0, 40); count; count--)
            g_string_append(row, g_rand_int_range(random, 0, 30)
                                     ? pieces[g_rand_int(random) % MR_COUNT(pieces)]
                                     : faults[g_rand_int(random) % MR_COUNT(faults)]);
        size_t skip = row->len > 1 ? 1 + g_rand_int(random) % 2 : 1;
        mr_str items[2][32];
        mr_csv_cells cells[2] = {{items[0], 32}, {items[1], 32}};
        mr_status status[2];
        for (int way = 0; way < 2; way++)
            status[way] = mr_csv_split(&(mr_csv_dialect){",", 1, true, way},
                                       (mr_str){row->str + skip, row->len - skip}, arena,
                                       &cells[way], &(mr_error){0});
        assert_int_equal(status[0], status[1]);
        assert_int_equal(cells[0].count, cells[1].count);
        for (size_t i = 0; i < MIN(cells[0].count, 32); i++)
            assert_true(mr_str_equal(items[0][i], items[1][i]));
        mr_arena_reset(arena);
    }
    mr_arena_free(arena);
}

TEST(json_records_do_not_depend_on_reads)
{
    check_any_division(list_json_records, "aaaaaa {{{}}[],:\"\"\\\r\n\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_converted_across_reads),
        cmocka_unit_test(a_file_that_shrinks_fails),
        cmocka_unit_test(csv_rows_do_not_depend_on_reads),
        cmocka_unit_test(both_ways_of_splitting_a_row_agree),
        cmocka_unit_test(json_records_do_not_depend_on_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
