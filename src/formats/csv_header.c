/*
 * Finding a CSV file's header and separator. The first row that is not blank is the header, unless
 * it looks like a title and a row soon after is plainly the real one.
 */
#include "formats/csv_header.h"

#include <glib.h>
#include <inttypes.h>

#include "formats/encoding.h"
#include "millrace/text.h"

/* How far to look for the header below a doubtful first row. */
enum {
    SAMPLE_ROWS = 32,
    SAMPLE_BYTES = 256 * 1024,
};

typedef struct {
    mr_csv_dialect dialect;
    mr_str text;
    mr_str_list cells;
    size_t filled; /* The cells that are not blank. */
    uint64_t line;
    uint64_t next_line;
    size_t end; /* In the window. */
} sample_row;

typedef struct {
    mr_input *input;
    const mr_csv_expectation *expected;
    mr_csv_dialect dialect;
    mr_arena *scratch;
    size_t offset;
    uint64_t line;
    sample_row rows[SAMPLE_ROWS]; /* Blank ones are left out. */
    size_t count;
} sample;

size_t mr_csv_find_column(mr_str_list names, mr_str name, mr_arena *arena)
{
    for (size_t i = 0; i < names.count; i++)
        if (mr_str_equal(names.items[i], name))
            return i;
    mr_str loose = mr_text_lower(arena, mr_text_trim(name));
    for (size_t i = 0; i < names.count; i++)
        if (mr_str_equal(mr_text_lower(arena, mr_text_trim(names.items[i])), loose))
            return i;
    return names.count;
}

/* A comma wins, unless each is followed by a space, as in `name;price, net;stock`. */
static char guess_separator(mr_str row, bool quotes)
{
    static const char candidates[] = ",\t;|";
    size_t counts[sizeof candidates] = {0};
    bool quoted = false;
    bool may_open = true;
    for (size_t i = 0; i < row.len; i++) {
        char c = row.ptr[i];
        const char *candidate = quoted ? NULL : memchr(candidates, c, sizeof candidates - 1);
        if (candidate && c == ',' && (i + 1 == row.len || row.ptr[i + 1] != ' '))
            return ',';
        if (candidate && c != ',')
            counts[candidate - candidates]++;
        bool toggles = c == '"' && quotes && (quoted || may_open);
        quoted ^= toggles;
        may_open = candidate || toggles || (may_open && c == ' ');
    }
    size_t best = 0;
    for (size_t i = 1; candidates[i]; i++)
        if (counts[i] > counts[best])
            best = i;
    return candidates[best];
}

/* Finds the next row, by the separator that it shows when none is known. */
static mr_status find_row(const sample *self, mr_csv_dialect *dialect, mr_csv_row *row,
                          mr_error *err)
{
    const mr_csv_row fresh = {self->offset, (size_t)self->expected->limits.max_record_bytes};
    *dialect = self->dialect;
    if (!dialect->separator_len) {
        mr_csv_set_separator(dialect, MR_STR(","));
        *row = fresh;
        MR_TRY(mr_csv_find_row(self->input, dialect, row, err));
        dialect->separator[0] = guess_separator(mr_csv_row_text(self->input, row), dialect->quotes);
    }
    *row = fresh;
    return mr_csv_find_row(self->input, dialect, row, err);
}

static mr_status split_row(sample *self, const mr_csv_row *found, sample_row *row, mr_error *err)
{
    if (found->kind == MR_CSV_ROW_TOO_LONG)
        return mr_fail_too_long(&self->expected->limits, err);
    row->text = mr_arena_copy(self->scratch, mr_csv_row_text(self->input, found));
    MR_TRY(mr_encoding_check(self->expected->encoding, row->text, err));
    MR_TRY(mr_encoding_check_nul(row->text, err));
    MR_TRY(mr_csv_split_all(&row->dialect, row->text, self->scratch, &row->cells, err));
    for (size_t i = 0; i < row->cells.count; i++)
        row->filled += !mr_text_is_blank(row->cells.items[i]);
    return MR_OK;
}

/*
 * Adds the next row to the sample unless it is blank. `*more` is false at the end, and at a bad
 * row below the first, which is left to fail when it is read as data.
 */
static mr_status sample_next(sample *self, bool *more, mr_error *err)
{
    sample_row row = {.line = self->line};
    mr_csv_row found;
    MR_TRY(find_row(self, &row.dialect, &found, err));
    *more = found.kind != MR_CSV_ROW_NONE;
    if (!*more)
        return MR_OK;
    if (split_row(self, &found, &row, err) != MR_OK) {
        *more = false;
        return self->count ? MR_OK : mr_error_prefix(err, "the header on line %" PRIu64, row.line);
    }
    row.next_line = self->line += 1 + found.breaks;
    row.end = self->offset += found.next;
    if (row.filled)
        self->rows[self->count++] = row;
    return MR_OK;
}

/* The separator in Excel's `sep=;`, which may have been quoted or padded since; or absent. */
static mr_str declared_separator(mr_str row)
{
    size_t quotes = row.len > 2 && row.ptr[0] == '"' && row.ptr[row.len - 1] == '"';
    mr_str text = {row.ptr + quotes, row.len - 2 * quotes};
    mr_str key = MR_STR("sep=");
    if (text.len <= key.len || !mr_str_equal_nocase((mr_str){text.ptr, key.len}, key))
        return MR_STR_NONE;
    mr_str separator = {text.ptr + key.len, (size_t)g_utf8_skip[(uint8_t)text.ptr[key.len]]};
    for (size_t i = key.len + separator.len; i < text.len; i++)
        if (text.ptr[i] != separator.ptr[0])
            return MR_STR_NONE;
    return separator;
}

static mr_status sample_first(sample *self, mr_error *err)
{
    for (bool more = true; more && !self->count;) {
        mr_input_consume(self->input, self->offset);
        mr_arena_reset(self->scratch);
        self->offset = 0;
        MR_TRY(sample_next(self, &more, err));
        mr_str declared = self->count ? declared_separator(self->rows[0].text) : MR_STR_NONE;
        if (declared.ptr && !self->dialect.separator_len)
            mr_csv_set_separator(&self->dialect, declared);
        if (declared.ptr)
            self->count = 0;
    }
    return MR_OK;
}

static bool has_id_columns(const sample *self, const sample_row *row)
{
    mr_str_list wanted = self->expected->ids->fields;
    for (size_t i = 0; i < wanted.count; i++)
        if (mr_csv_find_column(row->cells, wanted.items[i], self->scratch) == row->cells.count)
            return false;
    return true;
}

static bool is_comment(const sample_row *row)
{
    return row->text.ptr[0] == '#' && row->filled <= 2;
}

static bool is_title(const sample_row *row)
{
    return row->filled == 1 || is_comment(row);
}

static bool is_sparse(const sample_row *row)
{
    return 2 * row->filled <= row->cells.count;
}

/* Whether the row has several cells, none like a number, and the row below it is as wide. */
static bool heads_a_table(const sample *self, size_t index)
{
    const sample_row *row = &self->rows[index];
    if (index + 1 >= self->count || row->filled < 2)
        return false;
    for (size_t i = 0; i < row->cells.count; i++) {
        mr_str cell = row->cells.items[i];
        char *end = NULL;
        g_ascii_strtod(mr_arena_copy(self->scratch, cell).ptr, &end);
        if (cell.len && !*end)
            return false;
    }
    return mr_csv_width(&row->dialect, row[1].text) == row->cells.count;
}

/* Whether the titles above the row could not be a table of one column. */
static bool is_set_apart(const sample *self, size_t index)
{
    const sample_row *row = &self->rows[index];
    const sample_row *above = row - 1;
    bool padded = above->cells.count == row->cells.count && row->filled > 2;
    /* Unlike `Smith, John`, which may be one cell that someone forgot to quote. */
    bool bare_commas = index == 1 && row->dialect.separator[0] == ',' && above->cells.count == 1 &&
                       row->cells.items[1].len && row->cells.items[1].ptr[0] != ' ';
    return above->next_line < row->line || is_comment(above) || padded || bare_commas;
}

static mr_status refuse_ambiguous(const sample *self, mr_error *err)
{
    const sample_row *first = &self->rows[0];
    const sample_row *second = first + 1;
    if (!heads_a_table(self, 1) || second->filled <= first->filled)
        return MR_OK;
    bool other_separator = first->dialect.separator[0] != second->dialect.separator[0];
    bool group_names = first->filled > 1 && is_sparse(first) && !is_sparse(second);
    if (!other_separator && !group_names)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "cannot tell whether the header is line %" PRIu64 " or line %" PRIu64
                   "; set idField to one of its columns, or remove the title above it",
                   first->line, second->line);
}

/* Chooses among the sample when the first row may not be the header. */
static mr_status choose_header(const sample *self, size_t *chosen, mr_error *err)
{
    bool ids_configured = self->expected->ids->configured;
    for (*chosen = 1; *chosen < self->count; ++*chosen) {
        const sample_row *row = &self->rows[*chosen];
        if ((ids_configured || row->filled > self->rows[0].filled) && has_id_columns(self, row))
            return MR_OK;
    }
    size_t titles = 0;
    size_t fullest = 0;
    for (; titles < self->count && is_title(&self->rows[titles]); titles++)
        fullest = MAX(fullest, self->rows[titles].filled);
    bool found = titles && heads_a_table(self, titles) && self->rows[titles].filled > fullest &&
                 is_set_apart(self, titles);
    *chosen = found ? titles : 0;
    return found || ids_configured ? MR_OK : refuse_ambiguous(self, err);
}

static bool is_doubtful(const sample *self, const sample_row *first)
{
    return !has_id_columns(self, first) &&
           (self->expected->ids->configured || first->filled <= 2 || is_sparse(first));
}

static mr_status read_header(sample *self, mr_arena *arena, mr_csv_header *header, mr_error *err)
{
    MR_TRY(sample_first(self, err));
    if (!self->count)
        return MR_OK;
    size_t chosen = 0;
    if (is_doubtful(self, &self->rows[0])) {
        for (bool more = true; more && self->count < SAMPLE_ROWS && self->offset < SAMPLE_BYTES;)
            MR_TRY(sample_next(self, &more, err));
        MR_TRY(choose_header(self, &chosen, err));
    }

    const sample_row *row = &self->rows[chosen];
    if (chosen)
        mr_log(MR_LOG_INFO, "CSVFileHandler",
               "%s: the header is on line %" PRIu64 "; the text above it is passed over",
               mr_input_name(self->input), row->line);
    *header = (mr_csv_header){row->dialect, .text = mr_arena_copy(arena, row->text),
                              .line = row->line, .next_line = row->next_line};
    mr_input_consume(self->input, row->end);
    return mr_csv_split_all(&row->dialect, header->text, arena, &header->names, err);
}

mr_status mr_csv_read_header(mr_input *input, const mr_csv_expectation *expected, mr_arena *arena,
                             mr_csv_header *header, mr_error *err)
{
    sample self = {input, expected, expected->dialect, mr_arena_new(), .line = 1};
    *header = (mr_csv_header){0};
    mr_status status = read_header(&self, arena, header, err);
    mr_arena_free(self.scratch);
    return status;
}
