/* The rows of a worksheet. */
#include <glib.h>
#include <math.h>

#include "formats/office/workbook.h"
#include "millrace/text.h"

typedef struct {
    const mr_workbook *workbook;
    const mr_sheet_events *events;
    void *data;
    mr_arena *arena; /* For one row. */
    mr_buf cells;
    mr_buf text;
    /* The depths of the open elements that matter; 0 for one that is not open. */
    size_t depth, row_depth, cell_depth, text_depth, phonetic_depth, margin_depth;
    size_t row;
    size_t next_column;
    size_t style;
    char type;      /* 's' shared, 'n' number, 'b', 'e', 'd' ISO date or 't' text. */
    size_t bad_row; /* The first that names a shared string which is not there. */
} reader;

static size_t column_of(mr_str reference, size_t otherwise)
{
    size_t column = 0;
    for (size_t i = 0; i < MIN(reference.len, 3) && g_ascii_isupper(reference.ptr[i]); i++)
        column = column * 26 + (size_t)(reference.ptr[i] - 'A' + 1);
    return column ? column - 1 : otherwise;
}

static void start_cell(reader *self, int count, const xmlChar **attributes)
{
    mr_str type = mr_xml_attribute(count, attributes, "t");
    self->type = (char)(type.len == 0 ? 'n' : type.len == 1 ? *type.ptr : 't');
    self->style = mr_workbook_index(mr_xml_attribute(count, attributes, "s"), 0);
    self->next_column = column_of(mr_xml_attribute(count, attributes, "r"), self->next_column) + 1;
    self->cell_depth = self->depth;
    self->text.len = 0;
}

static void on_start(void *data, const xmlChar *prefix, const xmlChar *element, int count,
                     const xmlChar **attributes)
{
    reader *self = data;
    const char *name = (const char *)element;
    self->depth++;
    if (self->cell_depth) {
        if (strcmp(name, "rPh") == 0)
            self->phonetic_depth = self->depth;
        else if (!self->phonetic_depth && (strcmp(name, "v") == 0 || strcmp(name, "t") == 0))
            self->text_depth = self->depth;
    } else if (self->row_depth) {
        if (strcmp(name, "c") == 0)
            start_cell(self, count, attributes);
    } else if (strcmp(name, "row") == 0) {
        self->row = mr_workbook_index(mr_xml_attribute(count, attributes, "r"), self->row + 1);
        self->row_depth = self->depth;
        self->next_column = 0;
    } else if (self->depth == 3 && self->events->margin &&
               (g_str_has_suffix(name, "Header") || g_str_has_suffix(name, "Footer"))) {
        self->margin_depth = self->text_depth = self->depth;
        self->text.len = 0;
    }
}

static void read_number(reader *self, mr_cell *cell)
{
    const mr_workbook *workbook = self->workbook;
    char *end;
    double number = g_ascii_strtod(cell->text.ptr, &end);
    if (*end || !isfinite(number))
        return;
    const mr_number_format *format =
        workbook->formats[self->style < workbook->format_count ? self->style : 0];
    bool is_date = mr_number_format_is_date(format);
    self->text.len = 0;
    mr_number_format_show(format, number, workbook->from_1904, &self->text);
    cell->kind = is_date ? MR_CELL_DATE : MR_CELL_NUMBER;
    cell->number = is_date ? mr_serial_to_seconds(number, workbook->from_1904) : number;
    cell->text = mr_arena_copy(self->arena, mr_text_trim(mr_buf_str(&self->text)));
}

static void read_iso_date(mr_cell *cell)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *full =
        g_strconcat(cell->text.ptr, strchr(cell->text.ptr, 'T') ? "" : "T00:00:00", NULL);
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(full, utc);
    if (!date)
        return;
    cell->kind = MR_CELL_DATE;
    cell->number = (double)g_date_time_to_unix(date) + g_date_time_get_microsecond(date) / 1e6;
}

static void end_cell(reader *self)
{
    mr_cell cell = {self->next_column - 1, self->type == 'e' ? MR_CELL_ERROR : MR_CELL_TEXT};
    mr_str written = mr_buf_str(&self->text);
    if (!written.len)
        return;
    if (self->type == 's') {
        size_t index = mr_workbook_index(written, SIZE_MAX);
        if (index < self->workbook->strings.count)
            cell.text = self->workbook->strings.items[index];
        else if (!self->bad_row)
            self->bad_row = MAX(self->row, 1);
    } else if (self->type == 'b') {
        bool truth = *written.ptr == '1' || *written.ptr == 't';
        cell =
            (mr_cell){cell.column, MR_CELL_BOOL, truth, truth ? MR_STR("TRUE") : MR_STR("FALSE")};
    } else {
        cell.text = mr_workbook_unescape(self->arena, written);
    }
    if (self->type == 'n')
        read_number(self, &cell);
    else if (self->type == 'd')
        read_iso_date(&cell);
    if (cell.text.len)
        MR_BUF_PUSH(&self->cells, cell);
}

static bool closes(const reader *self, size_t *depth)
{
    bool is_this = *depth == self->depth;
    if (is_this)
        *depth = 0;
    return is_this;
}

static void on_end(void *data)
{
    reader *self = data;
    closes(self, &self->text_depth);
    closes(self, &self->phonetic_depth);
    if (closes(self, &self->cell_depth))
        end_cell(self);
    if (closes(self, &self->margin_depth))
        self->events->margin(self->data, mr_buf_str(&self->text));
    if (closes(self, &self->row_depth) && self->cells.len) {
        self->events->row(self->data, self->row, (const mr_cell *)self->cells.data,
                          self->cells.len / sizeof(mr_cell));
        self->cells.len = 0;
        mr_arena_reset(self->arena);
    }
    self->depth--;
}

static void on_text(void *data, mr_str text)
{
    reader *self = data;
    if (self->text_depth)
        mr_buf_append(&self->text, text);
}

mr_status mr_workbook_read(const mr_workbook *workbook, const mr_sheet *sheet,
                           const mr_sheet_events *events, void *data, mr_error *err)
{
    static const mr_xml_events xml_events = {on_start, on_end, on_text};
    reader self = {workbook, events, data, mr_arena_new()};
    mr_status status =
        workbook->package->parse(workbook->package, sheet->part, &xml_events, &self, err);
    mr_arena_free(self.arena);
    mr_buf_free(&self.cells);
    mr_buf_free(&self.text);
    if (status == MR_OK && self.bad_row)
        return mr_fail(err, MR_ERR_DOCUMENT, "sheet '%.*s', row %zu: a shared string is missing",
                       MR_STR_ARG(sheet->name), self.bad_row);
    return status;
}
