/* Reading a dictionary file. Its rows are packed over its own text, so they take no more memory. */
#include "stages/matching/dictionary_file.h"

#include <glib.h>
#include <xxhash.h>

#include "millrace/simd.h"
#include "millrace/text.h"

enum {
    END_OF_CELL = 0xFE,
    END_OF_ROW = 0xFF,
    SAMPLE_BYTES = 8192,
};

typedef struct {
    const char *in;
    const char *end;
    char *out; /* Never ahead of `in`. */
    size_t line;
} packer;

static bool next_is(const packer *p, char c)
{
    return p->in < p->end && *p->in == c;
}

/* Copies a cell's text and returns what ended it: a comma, '\n', or '"' for a quote left open. */
static char copy_cell(packer *p)
{
    while (next_is(p, ' ') || next_is(p, '\t'))
        p->in++;
    bool quoted = next_is(p, '"');
    p->in += quoted;
    while (p->in < p->end) {
        char c = *p->in++;
        if (c == '\r' || c == '\n') {
            p->in += c == '\r' && next_is(p, '\n');
            p->line++;
            c = '\n';
        }
        if (!quoted && (c == ',' || c == '\n'))
            return c;
        if ((c == '"' && next_is(p, '"')) ||
            (c == '\\' && (next_is(p, '"') || next_is(p, '\\') || next_is(p, ','))))
            *p->out++ = *p->in++;
        else if (c == '"' && quoted)
            quoted = false;
        else
            *p->out++ = c;
    }
    return quoted ? '"' : '\n';
}

/* Returns the number of cells, or 0 when a quote is left open. */
static size_t pack_row(packer *p)
{
    for (size_t cells = 1;; cells++) {
        char *start = p->out;
        char ending = copy_cell(p);
        if (ending == '"')
            return 0;
        mr_str cell = mr_text_trim(mr_str_between(start, p->out));
        p->out = (char *)memmove(start, cell.ptr, cell.len) + cell.len;
        *p->out++ = (char)(ending == ',' ? END_OF_CELL : END_OF_ROW);
        if (ending != ',')
            return cells;
    }
}

static bool pack_rows(mr_dictionary_file *file, mr_str text, mr_setup *setup, const char *key,
                      const char *name)
{
    packer p = {text.ptr, text.ptr + text.len, (char *)text.ptr, 1};
    bool has_bad_bytes = memmem(text.ptr, text.len, "\uFFFD", 3);
    size_t bad_rows = 0;
    size_t first_bad_line = 0;
    while (p.in < p.end) {
        char *row = p.out;
        size_t line = p.line;
        size_t cells = pack_row(&p);
        size_t length = (size_t)(p.out - row);
        if (cells == 0) {
            mr_setup_error(setup, key, "%s:%zu: a quote is never closed", name, line);
            return false;
        }
        bool bad = has_bad_bytes && memmem(row, length, "\uFFFD", 3);
        if (bad && bad_rows++ == 0)
            first_bad_line = line;
        if (bad || length == cells) { /* A blank row is only its cells' endings. */
            p.out = row;
            continue;
        }
        file->row_count++;
        if (cells > 1 && !file->first_payload_line)
            file->first_payload_line = line;
    }
    if (bad_rows)
        mr_setup_warn(setup, key, "%s:%zu: a row that is not UTF-8 is left out (%zu in all)", name,
                      first_bad_line, bad_rows);
    file->rows = mr_str_between(text.ptr, p.out);
    return true;
}

/* Whether the line is one unquoted cell, with a tab or semicolon in the middle. */
static bool has_other_separator(mr_str line)
{
    line = mr_text_trim(line);
    return line.len > 2 && line.ptr[0] != '"' && !memchr(line.ptr, ',', line.len) &&
           (memchr(line.ptr, '\t', line.len) || memchr(line.ptr, ';', line.len - 1));
}

/* Saved like that, each row would be one term that nothing matches. */
static bool check_separator(mr_str text, mr_setup *setup, const char *key, const char *name)
{
    g_autofree char *sample = g_strndup(text.ptr, MIN(text.len, SAMPLE_BYTES));
    g_auto(GStrv) lines = g_strsplit_set(sample, "\r\n", -1);
    size_t rows = 0;
    size_t others = 0;
    for (char **line = lines; *line; line++) {
        rows += **line != '\0';
        others += has_other_separator(mr_str_from(*line));
    }
    if (2 * others <= rows)
        return true;
    mr_setup_error(setup, key,
                   "%s: its cells are separated by tabs or semicolons; save it with commas, or "
                   "quote terms that hold those",
                   name);
    return false;
}

static mr_dictionary_file *read_file(mr_setup *setup, const char *key, mr_str location)
{
    mr_str text;
    if (!mr_setup_read_text(setup, key, location, &text) ||
        !check_separator(text, setup, key, location.ptr))
        return NULL;
    mr_dictionary_file *file = mr_arena_zero(mr_setup_arena(setup), sizeof *file);
    file->hash = XXH3_64bits(text.ptr, text.len);
    return pack_rows(file, text, setup, key, location.ptr) ? file : NULL;
}

const mr_dictionary_file *mr_dictionary_file_load(mr_setup *setup, const char *key, mr_str location)
{
    mr_str name = mr_arena_concat(mr_setup_arena(setup), MR_STR("dictionary "), location);
    void **slot = mr_setup_shared(setup, name.ptr);
    if (!*slot)
        *slot = read_file(setup, key, location);
    const mr_dictionary_file *file = *slot;
    if (file)
        mr_setup_fingerprint(setup, (mr_str){(const char *)&file->hash, sizeof file->hash});
    return file;
}

const mr_dictionary_file *mr_dictionary_file_of(mr_arena *arena, mr_str_list terms)
{
    mr_buf rows = {0};
    for (size_t i = 0; i < terms.count; i++) {
        mr_buf_append(&rows, terms.items[i]);
        mr_buf_put(&rows, (char)END_OF_ROW);
    }
    mr_dictionary_file *file = mr_arena_alloc(arena, sizeof *file);
    *file = (mr_dictionary_file){mr_arena_copy(arena, mr_buf_str(&rows)), terms.count};
    mr_buf_free(&rows);
    return file;
}

bool mr_dictionary_next_cell(const mr_dictionary_file *file, const char **at, mr_str *cell)
{
    const char *end = file->rows.ptr + file->rows.len;
    for (const char *p = *at;; p += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(p, end);
        uint32_t endings = MR_BLOCK_WHERE(block, bytes, bytes >= END_OF_CELL);
        if (endings) {
            p += mr_mask_first(endings);
            *cell = mr_str_between(*at, p);
            *at = p + 1;
            return (uint8_t)*p == END_OF_CELL;
        }
    }
}
