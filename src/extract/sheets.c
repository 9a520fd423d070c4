/* A workbook's sheets as CSV. Each is read twice: rows can be as wide as each other only once the
   columns in use are known. */
#include <math.h>

#include "extract/zip.h"
#include "formats/office/workbook.h"
#include "formats/xlsx_handler.h"

enum {
    MAX_ROWS = 1 << 20, /* Excel's own limits. */
    MAX_COLUMNS = 1 << 14,
    MESSAGE_SIZE = 64 << 10,
    /* Serial numbers below this are times of day and durations, not dates. */
    FIRST_DATE = 61,
};

typedef struct {
    mr_extraction *job;
    bool from_1904;
    uint16_t places[MAX_COLUMNS]; /* Of each column among those in use, from 1; or 0. */
    size_t width;
    size_t rows;
    size_t last_row;
    size_t bad_row;
    mr_buf out;
} writer;

static void tell(const mr_extraction *job, char kind, mr_str text)
{
    mr_buf message = {0};
    mr_buf_put(&message, kind);
    mr_buf_append(&message, text);
    /* Nobody listens any more. */
    if (!mr_extract_reply(job->replies, mr_buf_str(&message)) || fflush(job->replies) != 0)
        _Exit(1);
    mr_buf_free(&message);
}

static void conclude(const mr_extraction *job, mr_status status, const mr_error *err)
{
    g_autofree char *reason = g_utf8_make_valid(status == MR_OK ? "" : err->message, -1);
    tell(job, status == MR_OK ? MR_SHEETS_END : MR_SHEETS_FAULT, mr_str_from(reason));
}

static void survey_row(void *data, size_t number, const mr_cell *cells, size_t count)
{
    writer *self = data;
    bool is_sound = number > self->last_row && number <= MAX_ROWS;
    for (size_t i = 0; i < count && is_sound; i++) {
        is_sound = cells[i].column < MAX_COLUMNS && (!i || cells[i].column > cells[i - 1].column);
        if (is_sound)
            self->places[cells[i].column] = 1;
    }
    if (!is_sound && !self->bad_row)
        self->bad_row = MAX(number, 1);
    self->last_row = number;
    self->rows++;
}

/* The sheet has no time zone, so neither has the result. */
static mr_str write_date(double seconds, char *out)
{
    int64_t milliseconds = llround(seconds * 1000);
    int64_t fraction = (milliseconds % 1000 + 1000) % 1000;
    size_t length =
        mr_format_instant(out, (milliseconds - fraction) / 1000, (uint32_t)fraction * 1000000);
    bool is_midnight = milliseconds % (G_TIME_SPAN_DAY / 1000) == 0;
    return (mr_str){out, length - strlen(is_midnight ? "T00:00:00Z" : "Z")};
}

static bool has_leading_zeros(const mr_cell *cell)
{
    return *cell->text.ptr == '0' && strspn(cell->text.ptr, "0123456789") == cell->text.len &&
           cell->number == floor(cell->number);
}

/* `room` has MR_FORMAT_MAX bytes. */
static mr_str text_of(const writer *self, const mr_cell *cell, char *room)
{
    if (self->job->sheets.is_formatted)
        return cell->text;
    if (cell->kind == MR_CELL_DATE &&
        cell->number >= mr_serial_to_seconds(FIRST_DATE, self->from_1904) &&
        cell->number < (double)mr_days_from_civil(10000, 1, 1) * 86400)
        return write_date(cell->number, room);
    if (cell->kind != MR_CELL_NUMBER || has_leading_zeros(cell))
        return cell->text;
    /* Excel works to 15 digits, which hides the error in 0.1 + 0.2. */
    bool is_whole = cell->number == floor(cell->number) && fabs(cell->number) < 1e18;
    return mr_str_from(
        g_ascii_formatd(room, MR_FORMAT_MAX, is_whole ? "%.0f" : "%.15g", cell->number));
}

static void put_many(mr_buf *out, char c, size_t count)
{
    memset(mr_buf_reserve(out, count), c, count);
    out->len += count;
}

static void put_quoted(mr_buf *out, mr_str text)
{
    mr_buf_put(out, '"');
    for (size_t i = 0; i < text.len; i++)
        put_many(out, text.ptr[i], text.ptr[i] == '"' ? 2 : 1);
    mr_buf_put(out, '"');
}

static void write_row(void *data, size_t number, const mr_cell *cells, size_t count)
{
    writer *self = data;
    mr_buf *out = &self->out;
    put_many(out, '\n', number - self->last_row - 1);
    self->last_row = number;
    size_t place = 1;
    for (const mr_cell *cell = cells; cell < cells + count; cell++) {
        char room[MR_FORMAT_MAX];
        put_many(out, ',', self->places[cell->column] - place);
        place = self->places[cell->column];
        put_quoted(out, text_of(self, cell, room));
    }
    put_many(out, ',', self->width - place);
    mr_buf_put(out, '\n');
    if (out->len >= MESSAGE_SIZE) {
        tell(self->job, MR_SHEETS_ROWS, mr_buf_str(out));
        out->len = 0;
    }
}

static mr_status write_sheet(writer *self, const mr_workbook *workbook, const mr_sheet *sheet,
                             mr_error *err)
{
    mr_extraction *job = self->job;
    uint64_t budget = job->unpack_budget;
    MR_TRY(mr_workbook_read(workbook, sheet, &(mr_sheet_events){survey_row}, self, err));
    if (self->bad_row)
        return mr_fail(err, MR_ERR_DOCUMENT, "row %zu is out of order, or past Excel's limits",
                       self->bad_row);
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        if (self->places[i])
            self->places[i] = (uint16_t)++self->width;
    job->unpack_budget = budget;
    MR_TRY(mr_extract_unpack(job, self->rows * self->width, err));
    self->last_row = 0;
    MR_TRY(mr_workbook_read(workbook, sheet, &(mr_sheet_events){write_row}, self, err));
    tell(job, MR_SHEETS_ROWS, mr_buf_str(&self->out));
    return MR_OK;
}

static void send_sheet(mr_extraction *job, const mr_workbook *workbook, const mr_sheet *sheet)
{
    writer self = {job, workbook->from_1904};
    mr_error err;
    tell(job, MR_SHEETS_START, sheet->name);
    conclude(job, write_sheet(&self, workbook, sheet, &err), &err);
    mr_buf_free(&self.out);
}

static mr_status check_names(const mr_workbook *workbook, const char *const *names, mr_error *err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < workbook->sheet_count; i++)
        g_strv_builder_add(builder, mr_text_excerpt(workbook->sheets[i].name).text);
    g_auto(GStrv) present = g_strv_builder_end(builder);
    g_autofree char *list = g_strjoinv("', '", present);
    for (; *names; names++)
        if (!g_strv_contains((const char *const *)present, *names))
            return mr_fail(err, MR_ERR_DOCUMENT, "it has no sheet '%s', only '%s'", *names, list);
    return MR_OK;
}

static mr_status send_workbook(const mr_zip *zip, const mr_file *file, mr_error *err)
{
    mr_relations root = {0};
    mr_workbook workbook = {0};
    MR_TRY(mr_package_relations(&zip->package, "", &root, err));
    const char *part = mr_relations_by_type(root, "officeDocument");
    if (part)
        MR_TRY(mr_workbook_open(&zip->package, part, &workbook, err));
    if (!workbook.sheet_count)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is not an XLSX workbook: it has no sheets");
    const char *const *names = zip->job->sheets.names;
    for (size_t i = 0; i < workbook.sheet_count; i++) {
        const mr_sheet *sheet = &workbook.sheets[i];
        if (*names ? g_strv_contains(names, mr_text_excerpt(sheet->name).text) : !sheet->is_hidden)
            send_sheet(zip->job, &workbook, sheet);
    }
    return check_names(&workbook, names, err);
}

void mr_send_sheets(mr_extraction *job, const mr_file *file)
{
    mr_error err;
    conclude(job,
             mr_str_starts_with(file->bytes, MR_STR(MR_COMPOUND_MAGIC))
                 ? mr_fail(&err, MR_ERR_DOCUMENT, "it is encrypted, or in the older .xls format")
                 : mr_zip_use(job, file, send_workbook, &err),
             &err);
}
