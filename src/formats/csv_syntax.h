/* The grammar of CSV: where a row ends, and what its cells are. */
#ifndef MR_FORMATS_CSV_SYNTAX_H
#define MR_FORMATS_CSV_SYNTAX_H

#include "millrace/input.h"

typedef struct {
    char separator[4]; /* One character in UTF-8. */
    size_t separator_len;
    bool quotes;
    bool escapes;
} mr_csv_dialect;

/* Takes the first character of `text`, which is valid UTF-8. False if it cannot separate cells. */
bool mr_csv_set_separator(mr_csv_dialect *dialect, mr_str text);

/* What has been passed of a row. Offsets are from its start. */
typedef struct {
    bool open;          /* Inside a quoted cell. */
    size_t after_close; /* Just past the last closing quote. */
    size_t escaped;     /* Just past the last backslash that escapes. */
} mr_csv_quoting;

typedef enum {
    MR_CSV_ROW_WHOLE,
    MR_CSV_ROW_UNCLOSED,
    MR_CSV_ROW_TOO_LONG,
    MR_CSV_ROW_NONE, /* The input has ended. */
} mr_csv_row_kind;

/* The search for the end of one row. Set the first members and leave the rest zero. */
typedef struct {
    size_t start; /* In the window. The other offsets are from here. */
    size_t max_len;
    size_t no_breaks_before; /* A quoted line break before this ends the row, as unclosed. */

    mr_csv_row_kind kind;
    size_t len;    /* Without the line end. */
    size_t next;   /* Where the next row starts. */
    size_t breaks; /* The line breaks inside it. */
    mr_csv_quoting quoting;
} mr_csv_row;

/* Fills the window as needed, and consumes nothing. */
mr_status mr_csv_find_row(mr_input *input, const mr_csv_dialect *dialect, mr_csv_row *row,
                          mr_error *err);
/* Goes on to the end of a row that was too long, consuming all of it but the last `next` bytes. */
mr_status mr_csv_discard_row(mr_input *input, const mr_csv_dialect *dialect, mr_csv_row *row,
                             mr_error *err);

static inline mr_str mr_csv_row_text(const mr_input *input, const mr_csv_row *row)
{
    return (mr_str){mr_input_window(input).ptr + row->start, row->len};
}

typedef struct {
    mr_str *items; /* Receives the first `capacity` cells, which borrow from the row if they can. */
    size_t capacity;
    size_t count; /* All of the row's cells. */
} mr_csv_cells;

/* Fails on quotes that make no sense. `arena` is used only for cells within the capacity. */
mr_status mr_csv_split(const mr_csv_dialect *dialect, mr_str row, mr_arena *arena,
                       mr_csv_cells *cells, mr_error *err);
/* The same, with room made for every cell. */
mr_status mr_csv_split_all(const mr_csv_dialect *dialect, mr_str row, mr_arena *arena,
                           mr_str_list *cells, mr_error *err);
/* The number of cells, or 0 if the row cannot be split. */
size_t mr_csv_width(const mr_csv_dialect *dialect, mr_str row);

#endif
