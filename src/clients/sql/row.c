/*
 * Rows as lines, in the text format of PostgreSQL's COPY, so that its rows need no work before they
 * reach a worker: tabs between cells, backslash escapes, and \N for NULL. A cell whose type is not
 * its column's starts with \T and a letter.
 */
#include "clients/sql/driver.h"
#include "millrace/simd.h"

static MR_ALWAYS_INLINE uint32_t needs_escape(mr_block block)
{
    return mr_block_equal(block, '\\') | mr_block_equal(block, '\t') | mr_block_equal(block, '\n');
}

static void put_escaped(mr_buf *row, mr_str text)
{
    char *out = mr_buf_reserve(row, 2 * text.len + MR_BLOCK_SIZE);
    for (const char *at = text.ptr; mr_copy_until(&out, &at, text.ptr + text.len, needs_escape);
         at++) {
        *out++ = '\\';
        *out++ = (char)(*at == '\t' ? 't' : *at == '\n' ? 'n' : *at);
    }
    row->len = (size_t)(out - row->data);
}

void mr_sql_put_cell(mr_sql_statement *statement, size_t index, mr_sql_cell cell)
{
    mr_buf *row = &statement->row;
    if (index)
        mr_buf_put(row, '\t');
    else
        row->len = 0;
    if (!cell.text.ptr) {
        mr_buf_append(row, MR_STR("\\N"));
        return;
    }
    if (cell.type != statement->columns[index].type) {
        mr_buf_append(row, MR_STR("\\T"));
        mr_buf_put(row, (char)('a' + cell.type));
    }
    put_escaped(row, cell.text);
}

mr_str mr_sql_built_row(const mr_sql_statement *statement)
{
    return mr_buf_str(&statement->row);
}

static char escaped_by(char letter)
{
    static const char letters[] = "bfnrtv";
    const char *found = memchr(letters, letter, sizeof letters - 1);
    return (char)(found ? "\b\f\n\r\t\v"[found - letters] : letter);
}

static mr_str unescape(mr_str text, mr_arena *arena)
{
    char *start = mr_arena_alloc(arena, text.len);
    char *out = start;
    const char *at = text.ptr;
    const char *end = at + text.len;
    for (const char *slash; (slash = memchr(at, '\\', (size_t)(end - at))) && slash + 1 < end;
         at = slash + 2) {
        out = mempcpy(out, at, (size_t)(slash - at));
        *out++ = escaped_by(slash[1]);
    }
    return mr_str_between(start, mempcpy(out, at, (size_t)(end - at)));
}

static mr_sql_cell read_escaped(mr_sql_cell cell, mr_arena *arena)
{
    if (mr_str_equal(cell.text, MR_STR("\\N")))
        return (mr_sql_cell){MR_STR_NONE, cell.type};
    if (cell.text.len > 2 && mr_str_starts_with(cell.text, MR_STR("\\T")))
        cell = (mr_sql_cell){{cell.text.ptr + 3, cell.text.len - 3}, cell.text.ptr[2] - 'a'};
    return (mr_sql_cell){unescape(cell.text, arena), cell.type};
}

static const char *find(const char *at, const char *end, char c)
{
    const char *found = memchr(at, c, (size_t)(end - at));
    return found ? found : end;
}

const mr_sql_cell *mr_sql_split(mr_sql_columns columns, mr_str row, mr_arena *arena)
{
    mr_sql_cell *cells = mr_arena_alloc(arena, columns.count * sizeof *cells);
    const char *at = row.ptr;
    const char *end = at + row.len;
    const char *slash = find(at, end, '\\');
    for (size_t i = 0; i < columns.count; i++) {
        const char *stop = find(at, end, '\t');
        cells[i] = (mr_sql_cell){mr_str_between(at, stop), columns.items[i].type};
        if (slash < stop) {
            cells[i] = read_escaped(cells[i], arena);
            slash = find(stop, end, '\\');
        }
        at = stop + (stop < end);
    }
    return cells;
}

size_t mr_sql_find_column(mr_sql_columns columns, mr_str label)
{
    for (size_t i = 0; i < columns.count; i++) {
        if (mr_str_equal_nocase(columns.items[i].label, label))
            return i;
    }
    g_autofree char *wanted = g_utf8_casefold(label.ptr, (gssize)label.len);
    for (size_t i = 0; i < columns.count; i++) {
        g_autofree char *folded = g_utf8_casefold(columns.items[i].label.ptr, -1);
        if (strcmp(folded, wanted) == 0)
            return i;
    }
    return columns.count;
}
