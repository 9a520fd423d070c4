/* CSV: the header and rows are the same at any split, and cells survive being quoted again.
   Input: a byte each for the dialect, the size of reads and the longest row, and the text. */
#include "fuzz.h"

#include "formats/csv_header.h"

static mr_str quote(const mr_csv_dialect *dialect, mr_str_list cells, mr_arena *arena)
{
    mr_buf row = {0};
    for (size_t i = 0; i < cells.count; i++) {
        mr_buf_append(&row, (mr_str){dialect->separator, i ? dialect->separator_len : 0});
        mr_buf_put(&row, '"');
        for (size_t j = 0; j < cells.items[i].len; j++) {
            char c = cells.items[i].ptr[j];
            if (c == '"' || (c == '\\' && dialect->escapes))
                mr_buf_put(&row, c);
            mr_buf_put(&row, c);
        }
        mr_buf_put(&row, '"');
    }
    return keep(&row, arena);
}

static void check_round_trip(const mr_csv_dialect *dialect, mr_str_list cells, mr_arena *arena)
{
    mr_str text = quote(dialect, cells, arena);
    mr_input *input = mr_input_from_bytes(&(mr_origin){"fuzz"}, text);
    mr_csv_row row = {.max_len = text.len};
    mr_str_list again;
    mr_error err;
    CHECK(mr_csv_find_row(input, dialect, &row, &err) == MR_OK);
    CHECK(row.kind == MR_CSV_ROW_WHOLE && row.len == text.len);
    CHECK(mr_csv_split_all(dialect, text, arena, &again, &err) == MR_OK);
    CHECK(again.count == cells.count);
    for (size_t i = 0; i < cells.count; i++)
        check_same(again.items[i], cells.items[i]);
    mr_input_close(input);
}

static void check_row(const mr_csv_dialect *dialect, mr_csv_row_kind kind, mr_str text,
                      mr_arena *arena)
{
    mr_str_list cells;
    mr_error err;
    if (mr_csv_split_all(dialect, text, arena, &cells, &err) != MR_OK) {
        check_error(&err, MR_ERR_DOCUMENT);
        CHECK(mr_csv_width(dialect, text) == 0);
        return;
    }
    CHECK(kind != MR_CSV_ROW_UNCLOSED && mr_csv_width(dialect, text) == cells.count);
    if (dialect->quotes)
        check_round_trip(dialect, cells, arena);
}

static void list_rows(mr_input *input, const void *settings, mr_arena *arena, mr_buf *out)
{
    const mr_csv_expectation *expected = settings;
    mr_csv_header header;
    mr_error err;
    if (mr_csv_read_header(input, expected, arena, &header, &err) != MR_OK) {
        check_error(&err, MR_ERR_DOCUMENT);
        mr_buf_append(out, mr_str_from(err.message));
        return;
    }
    mr_buf_append(out, quote(&header.dialect, header.names, arena));
    mr_buf_put(out, (char)('0' + header.next_line));
    while (header.names.count) {
        mr_csv_row row = {.max_len = (size_t)expected->limits.max_record_bytes};
        CHECK(mr_csv_find_row(input, &header.dialect, &row, &err) == MR_OK);
        if (row.kind == MR_CSV_ROW_NONE)
            return;
        mr_buf_put(out, (char)('0' + row.kind));
        mr_buf_put(out, (char)('0' + row.breaks));
        mr_buf_append(out, mr_csv_row_text(input, &row));
        if (row.kind != MR_CSV_ROW_TOO_LONG)
            check_row(&header.dialect, row.kind, mr_csv_row_text(input, &row), arena);
        CHECK(mr_csv_discard_row(input, &header.dialect, &row, &err) == MR_OK);
        mr_input_consume(input, row.next);
    }
}

FUZZ(data, arena)
{
    static const char *const separators[] = {NULL, ",", "\t", "¦"};
    size_t dialect = take_choice(&data, 16);
    size_t step = 1 + take_choice(&data, 70);
    mr_csv_expectation expected = {
        {.quotes = !(dialect & 8), .escapes = dialect & 4},
        &(mr_id_rule){.fields = {&MR_STR("id"), 1}},
        "utf-8",
        {.max_record_bytes = 8 + 4 * (int64_t)take_choice(&data, 100)},
    };
    if (separators[dialect & 3])
        mr_csv_set_separator(&expected.dialect, mr_str_from(separators[dialect & 3]));
    check_any_division(list_rows, &expected, data, step, arena);
}
