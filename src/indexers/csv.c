/* CSV: chosen fields of each document as one row. */
#include <glib.h>

#include "indexers/indexers.h"
#include "indexers/output_file.h"
#include "millrace/simd.h"

typedef struct {
    mr_output_file file;
    mr_str_list columns;
    bool include_header;
    bool escape_formulas;
} csv_indexer;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_output_file_options,
     .offset = offsetof(csv_indexer, file)},
    {.name = "columns",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "The fields to write. A list is written as [a, b], and an object as empty text.",
     .offset = offsetof(csv_indexer, columns)},
    {.name = "includeHeader",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Start an empty file with the names of the columns.",
     .offset = offsetof(csv_indexer, include_header)},
    {.name = "escapeFormulas",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Put ' before text that a spreadsheet would run: text that starts with =, +, -, @, a "
             "tab or a carriage return and is not a number.",
     .offset = offsetof(csv_indexer, escape_formulas)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    csv_indexer *csv = self;
    mr_output_file_prepare(&csv->file, setup);
    if (mr_str_list_has(csv->columns, MR_STR("run_id")))
        mr_setup_keep_run_id(setup);
}

static bool is_plain_number(mr_str text)
{
    g_autofree char *copy = g_strndup(text.ptr, text.len);
    char *end;
    g_ascii_strtod(copy, &end);
    return end == copy + text.len && strspn(copy, "+-0123456789.eE") == text.len;
}

static bool is_formula(mr_str text)
{
    static const bool starts_formula[256] = {
        ['='] = true, ['+'] = true, ['-'] = true, ['@'] = true, ['\t'] = true, ['\r'] = true};
    return text.len && starts_formula[(uint8_t)text.ptr[0]] && !is_plain_number(text);
}

static void write_doubling_quotes(mr_buf *out, mr_str text)
{
    char *to = mr_buf_reserve(out, 2 * text.len + MR_BLOCK_SIZE);
    for (size_t at = 0; at < text.len;) {
        mr_block block = mr_block_load(text.ptr + at, text.ptr + text.len);
        uint32_t quotes = mr_block_equal(block, '"');
        size_t plain = mr_block_count_before(block, quotes);
        mr_block_store(to, block);
        to += plain;
        at += plain;
        if (quotes) {
            to = mempcpy(to, "\"\"", 2);
            at++;
        }
    }
    out->len = (size_t)(to - out->data);
}

static void write_text(const csv_indexer *csv, mr_buf *out, mr_str text)
{
    mr_buf_put(out, '"');
    if (is_formula(text) && csv->escape_formulas)
        mr_buf_put(out, '\'');
    write_doubling_quotes(out, text);
    mr_buf_put(out, '"');
}

static void write_list(mr_buf *out, const mr_value *list, mr_arena *arena)
{
    mr_buf_append(out, MR_STR("\"["));
    for (size_t i = 0; i < mr_value_count(list); i++) {
        mr_str text = mr_value_text(mr_value_at(list, i), arena);
        if (i > 0)
            mr_buf_append(out, MR_STR(", "));
        write_doubling_quotes(out, text.ptr ? text : MR_STR("null"));
    }
    mr_buf_append(out, MR_STR("]\""));
}

static void end_cell(const csv_indexer *csv, mr_buf *out, size_t column)
{
    mr_buf_put(out, column + 1 < csv->columns.count ? ',' : '\n');
}

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    const csv_indexer *csv = self;
    for (size_t i = 0; i < csv->columns.count; i++) {
        const mr_value *value = mr_doc_get(doc, csv->columns.items[i]);
        if (value && mr_value_kind(value) == MR_ARRAY)
            write_list(out, value, mr_doc_arena(doc));
        else if (value && mr_value_kind(value) != MR_NULL)
            write_text(csv, out, mr_value_text(value, mr_doc_arena(doc)));
        end_cell(csv, out, i);
    }
    return MR_OK;
}

static mr_status open_file(void *self, mr_run *run, mr_error *err)
{
    csv_indexer *csv = self;
    mr_buf header = {0};
    for (size_t i = 0; csv->include_header && i < csv->columns.count; i++) {
        write_text(csv, &header, csv->columns.items[i]);
        end_cell(csv, &header, i);
    }
    mr_status status = mr_output_file_open(&csv->file, mr_buf_str(&header), err);
    mr_buf_free(&header);
    return status;
}

const mr_indexer_def mr_indexer_csv = {
    .component =
        {
            MR_INDEXER_ABI,
            .name = "CSV",
            .alias = "CSVIndexer",
            .summary = "Write chosen fields of each document as a row of CSV.",
            .example = "path: out/products.csv, columns: [id, title, price]",
            .options = options,
            .size = sizeof(csv_indexer),
            .prepare = prepare,
        },
    .block = "csv",
    .open = open_file,
    .close = mr_output_file_close,
    .encode = encode,
    .send = mr_output_file_send,
};
