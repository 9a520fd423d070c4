/* CSVFileHandler: publishes each row as a record, and finds its way past a stray quote. */
#include "formats/csv_handler.h"

#include <glib.h>
#include <inttypes.h>

#include "formats/csv_table.h"
#include "formats/encoding.h"

/*
 * The lines after a stray quote are scanned again. Once this many rows of one stretch have needed
 * that, its other rows may not span lines, which keeps the time linear.
 */
enum {
    MAX_RESCANS = 8
};

typedef struct {
    const mr_limits *limits;
    mr_input *input;
    mr_publisher *publisher;
    mr_source *source;
    mr_csv_header header;
    mr_record record;
    size_t stretch; /* How much of the window has been scanned before. */
    size_t rescans;
    bool warned;
    bool has_repeated_header;
} reader;

const mr_option mr_table_options[] = {
    {.type = MR_OPT_GROUP, .options = mr_id_rule_options, .offset = offsetof(mr_csv_handler, ids)},
    {.name = "lowercaseFields",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Put column names in lower case.",
     .offset = offsetof(mr_csv_handler, lowercase_fields)},
    {.name = "ignoredTerms",
     .type = MR_OPT_STRING_LIST,
     .help = "Cells equal to one of these, such as \"N/A\", give no field.",
     .offset = offsetof(mr_csv_handler, ignored_terms)},
    {.name = "filePathField",
     .type = MR_OPT_FIELD,
     .default_value = "source",
     .help = "Field for the file's path.",
     .offset = offsetof(mr_csv_handler, path_field)},
    {.name = "filenameField",
     .type = MR_OPT_FIELD,
     .default_value = "filename",
     .help = "Field for the file's name.",
     .offset = offsetof(mr_csv_handler, file_name_field)},
    {.name = "lineNumberField",
     .type = MR_OPT_FIELD,
     .default_value = "csvLineNumber",
     .help = "Field for the row's number, counted from 1 below the header.",
     .offset = offsetof(mr_csv_handler, row_number_field)},
    {0},
};

const mr_option mr_csv_options[] = {
    {.type = MR_OPT_GROUP, .options = mr_table_options},
    {.name = "separatorChar",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "Character between cells. Without it, the header's: comma, tab, semicolon or `|`.",
     .offset = offsetof(mr_csv_handler, separator)},
    {.name = "useTabs",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Cells are separated by tabs, whatever separatorChar says.",
     .offset = offsetof(mr_csv_handler, use_tabs)},
    {.name = "interpretQuotes",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Whether cells may be quoted. If false, a quote is always text.",
     .offset = offsetof(mr_csv_handler, interpret_quotes)},
    {.name = "ignoreEscapeChar",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "If false, a backslash is dropped and makes a quote, separator or backslash after it "
             "text.",
     .offset = offsetof(mr_csv_handler, ignore_escapes)},
    MR_ENCODING_OPTION(offsetof(mr_csv_handler, encoding)),
    {0},
};

static void refuse_reserved(mr_setup *setup, const char *key, mr_str field)
{
    if (mr_field_is_reserved(field))
        mr_setup_error(setup, key, "%s cannot be '%s', which is reserved", key, field.ptr);
}

static void prepare(void *self, mr_setup *setup)
{
    mr_csv_handler *handler = self;
    handler->header_warnings = mr_arena_zero(mr_setup_arena(setup), sizeof(uint64_t));
    mr_id_rule_prepare(&handler->ids, setup);
    mr_setup_encoding(setup, handler->encoding.ptr);
    refuse_reserved(setup, "filePathField", handler->path_field);
    refuse_reserved(setup, "filenameField", handler->file_name_field);
    refuse_reserved(setup, "lineNumberField", handler->row_number_field);

    handler->expected = (mr_csv_expectation){
        .dialect = {.quotes = handler->interpret_quotes, .escapes = !handler->ignore_escapes},
        .ids = &handler->ids,
        .encoding = handler->encoding.ptr,
        .limits = *mr_setup_limits(setup),
    };
    mr_str separator = handler->use_tabs ? MR_STR("\t") : handler->separator;
    if (separator.ptr && !mr_csv_set_separator(&handler->expected.dialect, separator))
        mr_setup_error(setup, "separatorChar",
                       "separatorChar cannot be a line break, a quote or the escape character");
    else if (separator.len > handler->expected.dialect.separator_len)
        mr_setup_warn(setup, "separatorChar",
                      "only the first character of separatorChar is used; for tabs, set useTabs");
}

static mr_status find_row(reader *self, size_t no_breaks_before, mr_csv_row *row, mr_error *err)
{
    *row = (mr_csv_row){0, (size_t)self->limits->max_record_bytes, no_breaks_before};
    MR_TRY(mr_csv_find_row(self->input, &self->header.dialect, row, err));
    self->record.bytes = mr_csv_row_text(self->input, row);
    return MR_OK;
}

/* Takes the first line off `*text`, along with the blank lines after it. */
static mr_str take_line(mr_str *text)
{
    mr_str line = {text->ptr, 0};
    while (line.len < text->len && line.ptr[line.len] != '\n' && line.ptr[line.len] != '\r')
        line.len++;
    size_t next = line.len;
    while (next < text->len && (line.ptr[next] == '\n' || line.ptr[next] == '\r'))
        next++;
    *text = (mr_str){text->ptr + next, text->len - next};
    return line;
}

/* Whether at least half of the whole lines after the first would be good rows by themselves. */
static bool holds_rows(const reader *self, const mr_csv_row *row)
{
    mr_str text = self->record.bytes;
    size_t lines = 0;
    size_t rows = 0;
    for (take_line(&text); text.len; lines++) {
        mr_str line = take_line(&text);
        if (!text.len && row->kind == MR_CSV_ROW_TOO_LONG)
            break;
        rows += mr_csv_width(&self->header.dialect, line) == self->header.names.count;
    }
    return rows && 2 * rows >= lines;
}

/* Two stray quotes can make one valid row out of several. That must be read as it is written. */
static void warn_if_lines_are_rows(reader *self, const mr_csv_row *row)
{
    mr_csv_dialect unquoted = self->header.dialect;
    unquoted.quotes = false;
    size_t width = self->header.names.count;
    if (self->warned || width < 2)
        return;
    for (mr_str text = self->record.bytes; text.len;)
        if (mr_csv_width(&unquoted, take_line(&text)) != width)
            return;
    self->warned = true;
    mr_log(MR_LOG_WARN, "CSVFileHandler",
           "%s: quotes join lines %" PRIu64 " to %" PRIu64 " into one row, though each could be "
           "a row; if cells are never quoted, set interpretQuotes: false",
           mr_input_name(self->input), self->record.line, self->record.line + row->breaks);
}

/* Whether a quote in the row's first line is a mistake, so that its other lines are other rows. */
static bool has_stray_quote(reader *self, const mr_csv_row *row)
{
    if (row->kind == MR_CSV_ROW_UNCLOSED)
        return true;
    if (!row->breaks)
        return false;
    if (row->kind == MR_CSV_ROW_TOO_LONG)
        return holds_rows(self, row);
    size_t width = mr_csv_width(&self->header.dialect, self->record.bytes);
    if (width != self->header.names.count)
        return !width || holds_rows(self, row);
    warn_if_lines_are_rows(self, row);
    return false;
}

/* Files that were joined have a header each. In one column, such a row could well be data. */
static bool repeats_header(reader *self)
{
    mr_str text = self->record.bytes;
    if (MR_UNLIKELY(mr_str_starts_with(text, MR_BYTE_ORDER_MARK)))
        text = mr_str_between(text.ptr + MR_BYTE_ORDER_MARK.len, text.ptr + text.len);
    if (MR_LIKELY(!mr_str_equal(text, self->header.text)) || self->header.names.count < 2)
        return false;
    if (!self->has_repeated_header)
        mr_log(MR_LOG_INFO, "CSVFileHandler",
               "%s: line %" PRIu64 " repeats the header; such rows are passed over",
               mr_input_name(self->input), self->record.line);
    return self->has_repeated_header = true;
}

static mr_status fail_row(reader *self, mr_error *err)
{
    return mr_publish_failure(self->publisher, mr_input_name(self->input), &self->record, err, err);
}

/* Cuts the row to its first line. */
static mr_status fail_stray_quote(reader *self, mr_csv_row *row, mr_error *err)
{
    bool too_long = row->kind == MR_CSV_ROW_TOO_LONG;
    self->rescans = self->stretch ? self->rescans + 1 : 0;
    self->stretch = MAX(self->stretch, row->len);
    MR_TRY(find_row(self, SIZE_MAX, row, err));
    mr_fail(err, MR_ERR_DOCUMENT,
            "a quoted cell is not closed%s; if cells are never quoted, set interpretQuotes: false",
            too_long ? " within limits.maxRecordBytes" : "");
    return fail_row(self, err);
}

static mr_status fail_too_long(reader *self, mr_csv_row *row, mr_error *err)
{
    MR_TRY(mr_csv_discard_row(self->input, &self->header.dialect, row, err));
    self->record.bytes = MR_STR_NONE;
    self->stretch = 0;
    mr_fail_too_long(self->limits, err);
    if (row->breaks)
        mr_error_prefix(err, "lines %" PRIu64 " to %" PRIu64, self->record.line,
                        self->record.line + row->breaks);
    return fail_row(self, err);
}

static mr_status publish_rows(reader *self, mr_error *err)
{
    for (;;) {
        mr_csv_row row;
        MR_TRY(find_row(self, self->rescans < MAX_RESCANS ? 0 : self->stretch, &row, err));
        if (row.kind == MR_CSV_ROW_NONE)
            return MR_OK;
        self->record.number++;
        if (MR_UNLIKELY(has_stray_quote(self, &row)))
            MR_TRY(fail_stray_quote(self, &row, err));
        else if (MR_UNLIKELY(row.kind == MR_CSV_ROW_TOO_LONG))
            MR_TRY(fail_too_long(self, &row, err));
        else if (row.len && !repeats_header(self))
            MR_TRY(mr_publish_record(self->publisher, self->source, &self->record, err));
        mr_input_consume(self->input, row.next);
        self->record.line += 1 + row.breaks;
        self->stretch -= MIN(self->stretch, row.next);
    }
}

mr_status mr_csv_read(const mr_csv_handler *handler, mr_input *input, const mr_csv_sheet *sheet,
                      mr_publisher *publisher, mr_error *err)
{
    reader rows = {&handler->expected.limits, input, publisher};
    MR_TRY(mr_input_start_text(input, handler->encoding.ptr, err));
    MR_TRY(mr_csv_table_open(handler, input, sheet, publisher, &rows.header, &rows.source, err));
    if (!rows.source)
        return MR_OK;
    rows.record.line = rows.header.next_line;
    mr_status status = publish_rows(&rows, err);
    mr_source_close(rows.source);
    return status;
}

static mr_status read_csv(const void *self, mr_input *input, mr_publisher *publisher, mr_error *err)
{
    return mr_csv_read(self, input, NULL, publisher, err);
}

const mr_handler_def mr_handler_csv = {
    .component =
        {
            MR_HANDLER_ABI,
            .name = "CSVFileHandler",
            .summary = "Make a document from each row of a CSV file, with a field for each column.",
            .example = "idField: sku, ignoredTerms: [\"N/A\"]",
            .options = mr_csv_options,
            .size = sizeof(mr_csv_handler),
            .prepare = prepare,
        },
    .extensions = (const char *const[]){"csv", NULL},
    .read = read_csv,
};
