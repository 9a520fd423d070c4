/* The grammar of CSV. Finding rows and splitting them take each quote through one function. */
#include "formats/csv_syntax.h"

#include <glib.h>

#include "formats/quote_mask.h"
#include "millrace/simd.h"

bool mr_csv_set_separator(mr_csv_dialect *dialect, mr_str text)
{
    char first = text.ptr[0];
    if (first == '\n' || first == '\r' || (first == '"' && dialect->quotes) ||
        (first == '\\' && dialect->escapes))
        return false;
    dialect->separator_len = (size_t)g_utf8_skip[(uint8_t)first];
    memcpy(dialect->separator, text.ptr, dialect->separator_len);
    return true;
}

static MR_ALWAYS_INLINE uint32_t quoting_marks(const mr_csv_dialect *dialect, mr_block block)
{
    return (dialect->quotes ? mr_block_equal(block, '"') : 0) |
           (dialect->escapes ? mr_block_equal(block, '\\') : 0);
}

static MR_ALWAYS_INLINE bool is_escaped(const mr_csv_quoting *quoting, size_t at)
{
    return at == quoting->escaped && at;
}

static MR_ALWAYS_INLINE bool is_separator(const mr_csv_dialect *dialect,
                                          const mr_csv_quoting *quoting, mr_str row, size_t at)
{
    size_t len = dialect->separator_len;
    return row.ptr[at] == dialect->separator[0] && !is_escaped(quoting, at) &&
           (MR_LIKELY(len == 1) || mr_str_starts_with((mr_str){row.ptr + at, row.len - at},
                                                      (mr_str){dialect->separator, len}));
}

/* Whether nothing but spaces stands between the start of a cell and `at`. */
static MR_ALWAYS_INLINE bool starts_cell(const mr_csv_dialect *dialect,
                                         const mr_csv_quoting *quoting, mr_str row, size_t at)
{
    for (; at; at--) {
        if (at >= dialect->separator_len &&
            is_separator(dialect, quoting, row, at - dialect->separator_len))
            return true;
        if (row.ptr[at - 1] != ' ')
            return false;
    }
    return true;
}

/* Passes the quote or backslash at `at`. A doubled quote closes its cell and opens it again. */
static MR_ALWAYS_INLINE void pass_mark(const mr_csv_dialect *dialect, mr_csv_quoting *quoting,
                                       mr_str row, size_t at)
{
    if (is_escaped(quoting, at))
        return;
    if (row.ptr[at] == '\\') {
        quoting->escaped = at + 1;
    } else if (quoting->open) {
        quoting->open = false;
        quoting->after_close = at + 1;
    } else {
        quoting->open = at == quoting->after_close || starts_cell(dialect, quoting, row, at);
    }
}

/* Finding rows */

/* Moves `row->len` on through `text`, and returns true if it stopped at the row's line end. */
static MR_ALWAYS_INLINE bool scan_row(const mr_csv_dialect *dialect, mr_str text, mr_csv_row *row)
{
    for (size_t base = row->len; base < text.len; base += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(text.ptr + base, text.ptr + text.len);
        uint32_t marks = MR_BLOCK_WHERE(block, bytes, (bytes == '\n') | (bytes == '\r')) |
                         quoting_marks(dialect, block);
        for (; marks; marks &= marks - 1) {
            size_t at = base + mr_mask_first(marks);
            char mark = text.ptr[at];
            if (mark != '\n' && mark != '\r') {
                pass_mark(dialect, &row->quoting, text, at);
            } else if (!row->quoting.open || at < row->no_breaks_before) {
                row->len = at;
                return true;
            } else {
                row->breaks += mark == '\r' || text.ptr[at - 1] != '\r';
            }
        }
    }
    row->len = text.len;
    return false;
}

/* `row->len` is at a line end or at the end of the input. */
static mr_status end_row(mr_input *input, mr_csv_row *row, mr_error *err)
{
    size_t end = row->start + row->len;
    mr_str window = mr_input_window(input);
    row->next = row->len + (end < window.len);
    if (end < window.len && window.ptr[end] == '\r') {
        MR_TRY(mr_input_want(input, end + 2, err));
        window = mr_input_window(input);
        row->next += end + 1 < window.len && window.ptr[end + 1] == '\n';
    }
    row->kind = !row->next          ? MR_CSV_ROW_NONE
                : row->quoting.open ? MR_CSV_ROW_UNCLOSED
                                    : MR_CSV_ROW_WHOLE;
    return MR_OK;
}

mr_status mr_csv_find_row(mr_input *input, const mr_csv_dialect *dialect, mr_csv_row *row,
                          mr_error *err)
{
    for (;;) {
        mr_str window = mr_input_window(input);
        mr_str text = {window.ptr + row->start, MIN(window.len - row->start, row->max_len + 1)};
        if (scan_row(dialect, text, row))
            return end_row(input, row, err);
        if (row->len > row->max_len) {
            row->kind = MR_CSV_ROW_TOO_LONG;
            return MR_OK;
        }
        if (mr_input_ended(input))
            return end_row(input, row, err);
        MR_TRY(mr_input_fill(input, err));
    }
}

mr_status mr_csv_discard_row(mr_input *input, const mr_csv_dialect *dialect, mr_csv_row *row,
                             mr_error *err)
{
    const size_t look_back = 64; /* Enough to tell whether a quote starts its cell. */
    row->max_len = 1024 * look_back;
    row->no_breaks_before = 0;
    while (row->kind == MR_CSV_ROW_TOO_LONG) {
        size_t passed = row->len - MIN(row->len, look_back);
        mr_input_consume(input, passed);
        row->len -= passed;
        row->quoting.after_close -= MIN(passed, row->quoting.after_close);
        row->quoting.escaped -= MIN(passed, row->quoting.escaped);
        MR_TRY(mr_csv_find_row(input, dialect, row, err));
    }
    return MR_OK;
}

/* Splitting rows */

static mr_str unescape(const mr_csv_dialect *dialect, mr_str text, bool quoted, mr_arena *arena)
{
    char *start = mr_arena_alloc(arena, text.len + 1);
    char *out = start;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (((c == '"' && quoted) || (c == '\\' && dialect->escapes)) && ++i == text.len)
            break;
        *out++ = text.ptr[i];
    }
    return mr_str_between(start, out);
}

static bool has_line_break(mr_str text)
{
    return memchr(text.ptr, '\n', text.len) || memchr(text.ptr, '\r', text.len);
}

/* Takes the quotes off a cell whose closing quote is `tail` bytes from its end. One that only
   starts with a quotation, such as `"Weird" Al`, is left as it is. False if it is neither. */
static bool unquote(mr_str *cell, size_t tail, bool *quoted)
{
    const char *end = cell->ptr + cell->len;
    const char *close = end - tail - 1;
    const char *p = close + 1;
    while (p < end && *p == ' ')
        p++;
    *quoted = p == end;
    if (!*quoted)
        return !memchr(p, '"', (size_t)(end - p)) && !has_line_break(*cell);
    for (p = cell->ptr; *p != '"';)
        p++;
    *cell = mr_str_between(p + 1, close);
    return true;
}

typedef struct {
    size_t start;
    size_t marks; /* Its quotes and backslashes so far. */
} cell_scan;

static bool end_cell(const mr_csv_dialect *dialect, mr_str row, cell_scan scan, size_t end,
                     size_t after_close, mr_arena *arena, mr_csv_cells *cells)
{
    mr_str cell = {row.ptr + scan.start, end - scan.start};
    bool wanted = cells->count < cells->capacity;
    if (scan.marks) {
        bool quoted = false;
        if (after_close > scan.start && !unquote(&cell, end - after_close, &quoted))
            return false;
        if (wanted && (quoted ? scan.marks > 2 : dialect->escapes))
            cell = unescape(dialect, cell, quoted, arena);
    }
    if (wanted)
        cells->items[cells->count] = cell;
    cells->count++;
    return true;
}

static mr_status fail_quotes(const mr_csv_cells *cells, mr_error *err)
{
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "cell %zu has a stray quote: inside a quoted cell, write \"\" (for \\\", set "
                   "ignoreEscapeChar: false; if cells are never quoted, interpretQuotes: false)",
                   cells->count + 1);
}

static MR_NOINLINE mr_status split_any(const mr_csv_dialect *dialect, mr_str row, mr_arena *arena,
                                       mr_csv_cells *cells, mr_error *err)
{
    mr_csv_cells found = {cells->items, cells->capacity, 0};
    mr_csv_quoting quoting = {0};
    cell_scan cell = {0};
    for (size_t base = 0; base < row.len; base += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(row.ptr + base, row.ptr + row.len);
        uint32_t quotes = quoting_marks(dialect, block);
        uint32_t marks = quotes | mr_block_equal(block, dialect->separator[0]);
        for (; marks; marks &= marks - 1) {
            size_t at = base + mr_mask_first(marks);
            if (quotes & marks & -marks) {
                pass_mark(dialect, &quoting, row, at);
                cell.marks++;
            } else if (!quoting.open && is_separator(dialect, &quoting, row, at)) {
                if (!end_cell(dialect, row, cell, at, quoting.after_close, arena, &found))
                    return fail_quotes(&found, err);
                cell = (cell_scan){at + dialect->separator_len, 0};
            }
        }
    }
    if (quoting.open || !end_cell(dialect, row, cell, row.len, quoting.after_close, arena, &found))
        return fail_quotes(&found, err);
    cells->count = found.count;
    return MR_OK;
}

static MR_ALWAYS_INLINE uint64_t find_in_64(mr_str row, size_t base, char c)
{
    const char *end = row.ptr + row.len;
    uint64_t mask = mr_block_equal(mr_block_load(row.ptr + base, end), c);
    if (row.len - base > MR_BLOCK_SIZE)
        mask |= (uint64_t)mr_block_equal(mr_block_load(row.ptr + base + MR_BLOCK_SIZE, end), c)
                << MR_BLOCK_SIZE;
    return mask;
}

static MR_ALWAYS_INLINE mr_str plain_cell(mr_str row, size_t start, size_t end)
{
    size_t quoted = row.ptr[start] == '"';
    return (mr_str){row.ptr + start + quoted, end - start - 2 * quoted};
}

/*
 * What split_any would give, without a branch for each quote. It takes only rows that fit and keep
 * strictly to RFC 4180: a quote opens only after a separator or a closing quote, and the reverse.
 */
static bool split_strict(const mr_csv_dialect *dialect, mr_str row, mr_arena *arena,
                         mr_csv_cells *cells)
{
    mr_str *next = cells->items;
    const mr_str *last = next + cells->capacity - 1;
    uint64_t may_open = 1;
    uint64_t after_close = 0;
    uint64_t faults = 0;
    uint64_t doubled = 0;
    bool open = false;
    size_t start = 0;
    for (size_t base = 0; base < row.len; base += 64) {
        uint64_t quotes = find_in_64(row, base, '"');
        uint64_t inside = mr_quoted_mask(quotes, open);
        uint64_t separators = find_in_64(row, base, dialect->separator[0]) & ~inside;
        uint64_t closes = quotes & ~inside;
        uint64_t in_row = row.len - base < 64 ? ((uint64_t)1 << (row.len - base)) - 1 : UINT64_MAX;
        may_open |= (separators | closes) << 1;
        after_close |= closes << 1;
        faults |= (quotes & inside & ~may_open) | (after_close & in_row & ~(separators | quotes));
        doubled |= after_close & quotes;
        may_open = (separators | closes) >> 63;
        after_close = closes >> 63;
        open = inside >> 63;
        for (; separators; separators &= separators - 1) {
            if (next == last)
                return false;
            size_t end = base + (size_t)__builtin_ctzll(separators);
            *next++ = plain_cell(row, start, end);
            start = end + 1;
        }
    }
    if (faults || open)
        return false;
    *next++ = start < row.len ? plain_cell(row, start, row.len) : MR_STR("");
    cells->count = (size_t)(next - cells->items);
    for (mr_str *cell = cells->items; doubled && cell < next; cell++)
        if (memchr(cell->ptr, '"', cell->len))
            *cell = unescape(dialect, *cell, true, arena);
    return true;
}

mr_status mr_csv_split(const mr_csv_dialect *dialect, mr_str row, mr_arena *arena,
                       mr_csv_cells *cells, mr_error *err)
{
    bool usual = dialect->quotes && !dialect->escapes && dialect->separator_len == 1;
    if (MR_LIKELY(usual && cells->capacity && split_strict(dialect, row, arena, cells)))
        return MR_OK;
    return split_any(dialect, row, arena, cells, err);
}

size_t mr_csv_width(const mr_csv_dialect *dialect, mr_str row)
{
    mr_csv_cells cells = {0};
    mr_error ignored;
    return mr_csv_split(dialect, row, NULL, &cells, &ignored) == MR_OK ? cells.count : 0;
}

mr_status mr_csv_split_all(const mr_csv_dialect *dialect, mr_str row, mr_arena *arena,
                           mr_str_list *cells, mr_error *err)
{
    size_t width = mr_csv_width(dialect, row);
    mr_csv_cells found = {mr_arena_alloc(arena, (width + 1) * sizeof(mr_str)), width, 0};
    MR_TRY(mr_csv_split(dialect, row, arena, &found, err));
    *cells = (mr_str_list){found.items, found.count};
    return MR_OK;
}
