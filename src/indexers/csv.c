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

static inline uint32_t quotes_in(mr_block block)
{
    return mr_block_equal(block, '"');
}

/* Room for the text, were it all quotes, and for what goes around it. */
static inline char *reserve_for(mr_buf *out, mr_str text)
{
    return mr_buf_reserve(out, 2 * text.len + 4 + MR_BLOCK_SIZE);
}

static MR_ALWAYS_INLINE char *write_doubling_quotes(char *to, mr_str text)
{
    for (const char *p = text.ptr; mr_copy_until(&to, &p, text.ptr + text.len, quotes_in); p++)
        to = mempcpy(to, "\"\"", 2);
    return to;
}

static MR_ALWAYS_INLINE void write_text(const csv_indexer *csv, mr_buf *out, mr_str text)
{
    char *to = reserve_for(out, text);
    *to++ = '"';
    if (is_formula(text) && csv->escape_formulas)
        *to++ = '\'';
    to = write_doubling_quotes(to, text);
    *to++ = '"';
    out->len = (size_t)(to - out->data);
}

static void write_list(mr_buf *out, const mr_value *list, mr_arena *arena)
{
    mr_buf_append(out, MR_STR("\"["));
    for (size_t i = 0; i < mr_value_count(list); i++) {
        mr_str text = mr_value_text(mr_value_at(list, i), arena);
        text = text.ptr ? text : MR_STR("null");
        char *to = reserve_for(out, text);
        to = write_doubling_quotes(i ? mempcpy(to, ", ", 2) : to, text);
        out->len = (size_t)(to - out->data);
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
    mr_status status = mr_output_file_open(&csv->file, run, mr_buf_str(&header), err);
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
